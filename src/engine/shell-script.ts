import { forEachChild, parse, type SyntaxNode } from 'unbash';

/** One program and its arguments, without quotes. Variables and substitutions stay as they are written. */
export interface SimpleCommand {
  /** The `NAME=value` words before the program. */
  assignments: string[];
  words: string[];
  /** Files that it reads with `<`. */
  inputs: string[];
}

/** Every command in a shell script, in order: on every branch, and inside functions and substitutions too. */
export function commandsIn(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const pending: SyntaxNode[] = [parse(script.replaceAll('\r\n', '\n'))];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.type === 'Command') {
      commands.push({
        assignments: node.prefix.flatMap((item) => (item.type === 'Assignment' ? unquoted(item) : [])),
        words: [...(node.name ? [node.name] : []), ...node.args].map(unquoted),
        inputs: node.redirects.flatMap((item) => (item.operator === '<' && item.target ? item.target.value : [])),
      });
    } else if (node.type === 'For' && node.wordlist) {
      // A loop's variable is most often run or loaded, so each of its values counts as an assignment.
      const { name, wordlist } = node;
      commands.push({ assignments: wordlist.map(({ value }) => `${name.value}=${value}`), words: [], inputs: [] });
    }
    const children: SyntaxNode[] = [];
    forEachChild(node, (child) => children.push(child));
    for (const child of children.reverse()) pending.push(child);
  }
  return commands;
}

/** The script of `sh -c SCRIPT`. Undefined for any other command. */
export function inlineScriptOf([program = '', flag, script = '']: string[]): string | undefined {
  return /(?:^|\/)(?:ba|z)?sh$/.test(program) && flag === '-c' ? script : undefined;
}

function unquoted(item: Extract<SyntaxNode, { type: 'Word' | 'Assignment' }>): string {
  if (item.type === 'Word') return item.value;
  const { name, value } = item;
  return `${name}=${value.type === 'Word' ? value.value : value.elements.map((word) => word.value).join(' ')}`;
}
