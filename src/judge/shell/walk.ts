import {
  type Case,
  type Command,
  forEachChild,
  type ParsedScript,
  type Redirection,
  type SyntaxNode,
  type While,
} from 'unbash';
import { nestedTooDeep, withinSize } from '../effects.ts';
import { isKnown, UNKNOWN } from '../marks.ts';
import { choices } from '../pattern.ts';
import type { Shell } from './shell.ts';
import { assign, expandParts, expandText, expandWord } from './words.ts';

const MOST_LINES = 100;

/** Visits every command that could run, on every branch, and returns what would be printed. */
export function walk(shell: Shell, node: SyntaxNode, stdin: string | undefined): string {
  switch (node.type) {
    case 'Script':
      noteErrors(shell, node);
      return walkChildren(shell, node, stdin);
    case 'Command':
      return runCommand(shell, node, stdin);
    case 'Pipeline':
      if (node.commands.length === 1) return walkChildren(shell, node, stdin);
      return node.commands.reduce<string | undefined>((input, part) => walk(shell.fork(), part, input), stdin) ?? '';
    case 'Subshell':
      return shell.fork().runNode(node.body, stdin);
    case 'Redirected':
      return redirected(shell, node.redirects, stdin, (input) => walk(shell, node.command, input));
    case 'For':
    case 'Select': {
      const values = node.wordlist?.flatMap((word) => expandWord(shell, word)) ?? shell.parameters?.slice(1) ?? [];
      return joined(values.length > 0 ? values : [UNKNOWN], (value) => {
        shell.effects.countCommand();
        shell.variables.set(node.name.value, value);
        return shell.runNode(node.body, stdin);
      });
    }
    case 'While':
      return joined(inputsOf(node, stdin), (input) => walkChildren(shell, node, input));
    case 'Case':
      return joined(reachableItems(shell, node), (item) => shell.runNode(item.body, stdin));
    case 'Function':
      shell.functions.set(node.name.value, node.body);
      return '';
    case 'Word':
      expandText(shell, node);
      return '';
    case 'ArithmeticCommandExpansion':
    case 'CommandExpansion':
      if (node.script) shell.fork().runNode(node.script);
      return '';
    case 'CompoundList':
      return shell.effects.nested(() => walkChildren(shell, node, stdin));
    default:
      return walkChildren(shell, node, stdin);
  }
}

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

function walkChildren(shell: Shell, node: SyntaxNode, stdin: string | undefined): string {
  return joined(childrenOf(node), (child) => walk(shell, child, stdin));
}

/** `while read` takes its input a line at a time. */
function inputsOf({ clause }: While, stdin: string | undefined): (string | undefined)[] {
  const lines = stdin?.split('\n').filter((line) => line.trim()) ?? [];
  return lines.length > 1 && lines.length <= MOST_LINES && startsWithRead(clause) ? lines : [stdin];
}

function startsWithRead(node: SyntaxNode): boolean {
  if (node.type === 'Command') return node.name?.value === 'read';
  const [first] = childrenOf(node);
  return first !== undefined && startsWithRead(first);
}

function joined<T>(items: readonly T[], run: (item: T) => string): string {
  return items.reduce((output, item) => withinSize(output + run(item)), '');
}

function noteErrors(shell: Shell, { errors }: ParsedScript): void {
  const error = errors?.[0];
  if (!error) return;
  shell.effects.mayWrite = true;
  if (shell.isInScript) return;
  if (/nesting/i.test(error.message)) throw nestedTooDeep();
  const reason = `This is not valid bash (${error.message}), so it cannot be checked. Correct it and send it again.`;
  shell.effects.note({ rule: 'shell.syntax', class: 'high_risk', verdict: 'revise', reason });
}

/** In a script, only the branch that `case "$1"` picks is judged, since `test` should not be stopped for `deploy`. */
function reachableItems(shell: Shell, node: Case): Case['items'] {
  const word = expandText(shell, node.word);
  const patterns = node.items.map((item) => item.pattern.map((pattern) => expandText(shell, pattern)).join('|'));
  const isPlain = node.items.every((item) => (item.terminator ?? ';;') === ';;') && !/[[?(]/.test(patterns.join(''));
  if (!shell.isInScript || !isPlain || !isKnown(word + patterns.join(''))) return node.items;
  return node.items.filter((_, index) => choices(patterns[index] ?? '')(word)).slice(0, 1);
}

function runCommand(shell: Shell, node: Command, stdin: string | undefined): string {
  shell.effects.countCommand();
  const argv = node.name ? expandWord(shell, node.name) : [];
  for (const arg of node.args) {
    if (arg.type === 'Word') argv.push(...expandWord(shell, arg));
    else argv.push(`${arg.name}=${assign(shell, arg)}`);
  }
  const assignments = node.prefix.filter((item) => item.type === 'Assignment');
  const own = assignments.length > 0 && argv.length > 0 ? shell.fork() : shell;
  for (const assignment of assignments) assign(own, assignment);
  const output = redirected(shell, node.redirects, stdin, (input) =>
    argv.length > 0 ? own.run(argv, input) : (input ?? ''),
  );
  // `IFS= read x` has to set x in this shell.
  for (const name of argv[0] === 'read' ? [...argv, 'REPLY'] : []) {
    const value = own.variables.get(name);
    if (value !== undefined) shell.variables.set(name, value);
  }
  return output;
}

function redirected(
  shell: Shell,
  redirects: readonly Redirection[],
  stdin: string | undefined,
  run: (stdin: string | undefined) => string,
): string {
  let input = stdin;
  let goesToStderr = false;
  const outputs: [path: string, replaces: boolean][] = [];
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      input = redirect.body.parts ? expandParts(shell, redirect.body.parts) : redirect.body.text;
      shell.effects.countText(input.length);
      continue;
    }
    const target = redirect.target ? expandText(shell, redirect.target) : '';
    const isOtherStream = redirect.descriptor?.type === 'FileDescriptor' && redirect.descriptor.value > 1;
    if (redirect.type === 'HereString') input = target;
    else if (/^\/dev\/(?:tcp|udp)\//.test(target)) noteSocket(shell, target);
    else if (redirect.operator === '<') input = fileInput(shell, target, redirect.target?.text);
    else if (redirect.operator.endsWith('&') && /^(?:\d+-?|-|\W)$/.test(target))
      goesToStderr ||= !isOtherStream && /^[2-9]/.test(target);
    else if (isOtherStream) shell.write(target);
    else outputs.push([shell.resolve(target), !redirect.operator.endsWith('>>')]);
  }
  const output = run(input);
  if (goesToStderr) shell.noteShown(output);
  for (const [path, replaces] of outputs) shell.save(path, output, replaces);
  return outputs.length > 0 ? '' : output;
}

/** A process substitution expands to what it prints. */
function fileInput(shell: Shell, target: string, source = ''): string {
  if (source.startsWith('<(')) return target;
  return target === '/dev/null' ? '' : shell.stream(target);
}

function noteSocket(shell: Shell, target: string): void {
  if (/^\/dev\/\w+\/(?:localhost|127\.0\.0\.1)\//.test(target)) return;
  shell.effects.highRisk('network.socket', 'Opens a raw connection to another machine.');
}
