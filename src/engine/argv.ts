import { type Command, type ParsedScript, parse, type Statement, type SyntaxNode, type Word } from 'unbash';
import { Refusal } from './errors.ts';
import type { Argv } from './manifest.ts';
import { clip, oneLine, shellQuote } from './text.ts';

const LONGEST_COMMAND = 20_000;
const MOST_SUBSTITUTIONS = 100;
const SHELL_BUILTINS = new Set(['cd', 'export', 'source', '.']);
const EXPANSION = /^(?:Simple|Parameter|Command|Arithmetic)Expansion$|^ProcessSubstitution$/;
/** Stand-ins for `(` and `)`, which a shell refuses in a path such as `app/(auth)/page.ts`. */
const [OPEN, CLOSE] = ['\ufde0', '\ufde1'];

/** Splits a command as a shell would split quotes, and refuses whatever else would need a shell. */
export function splitCommand(text: string): Argv {
  if (text.length > LONGEST_COMMAND || text.split(/\$[({]/).length > MOST_SUBSTITUTIONS) {
    throw new Refusal(
      `A command may have at most ${LONGEST_COMMAND} characters and ${MOST_SUBSTITUTIONS} substitutions. Put it in a script.`,
    );
  }
  const line = text.trim();
  const refuse = (cause: string, wayOut = 'Put it in a script, or wrap it: sh -c "…".'): never => {
    throw new Refusal(`Cannot run \`${clip(oneLine(line), 120)}\`: ${cause}. ${wayOut}`);
  };
  const needsShell = (what: string, wayOut?: string): never =>
    refuse(`${what} needs a shell, and commands run without one`, wayOut);
  if (/^[A-Za-z_]\w*=/.test(line)) needsShell('a leading NAME=value', 'Write `env NAME=value program` instead.');
  if (line.includes('\0')) refuse('it holds a NUL character', 'Remove it.');

  // The command is parsed as arguments of `:`, so that a program named like a shell keyword (`time`) is a plain word.
  let source = `: ${line}`;
  let script = parse(source);
  if (script.errors) {
    source = source.replace(/(?<![$<>])\(/g, OPEN).replaceAll(')', CLOSE);
    script = parse(source);
  }
  const command = script.commands[0]?.command;
  const syntax = shellSyntaxIn(script, source);
  if (syntax || command?.type !== 'Command') return needsShell(syntax ?? 'its syntax');
  const error = script.errors?.[0]?.message;
  if (error?.includes('quote')) refuse('a quote is never closed', 'Close it, or put \\ before it.');
  if (error) refuse(error);

  const words = command.args.filter((arg) => arg.type === 'Word');
  const curly = words.find((word) => /^[“‘]/.test(word.text));
  if (curly) refuse(`${curly.text.charAt(0)} is a curly quote`, 'Use straight quotes.');
  const argv = words.flatMap(valuesOf).map((value) => value.replaceAll(OPEN, '(').replaceAll(CLOSE, ')'));
  if (!argv[0]) throw new Refusal('The command is empty. Name a program to run, such as `npm test`.');
  if (SHELL_BUILTINS.has(words[0]?.text ?? '')) needsShell(`"${argv[0]}"`);
  return argv;
}

/** The first thing in a script that makes it more than a program and its arguments. */
function shellSyntaxIn({ commands: [first, second] }: ParsedScript, source: string): string | undefined {
  const command = first?.command;
  if (command?.type === 'AndOr' || command?.type === 'Pipeline') return `"${command.operators[0]}"`;
  if (command?.type !== 'Command') return undefined;
  const [redirect] = command.redirects;
  if (redirect) return `"${/^\S*?[<>]+&?/.exec(source.slice(redirect.pos))?.[0]}"`;
  const parts = command.args.flatMap((arg) => (arg.type === 'Word' && arg.parts) || []);
  const expansion = parts.find(({ type }) => EXPANSION.test(type));
  if (expansion) return `"${/^[$<>]\(|^`/.exec(expansion.text)?.[0] ?? expansion.text}"`;
  const separator = /^\s*([;&|])/.exec(source.slice(command.end))?.[1];
  return separator ? `"${separator}"` : second && 'a second line';
}

/** A no-break space, as pasted from a web page, separates unquoted words too. */
function valuesOf({ text, value }: Word): string[] {
  return text === value ? value.split(/\s+/).filter(Boolean) : [value];
}

/** One line that `splitCommand` and a shell both read back as `argv`. */
export function formatCommand(argv: Argv): string {
  return argv
    .map((word, index) => {
      const isSpecial = index === 0 && (word.includes('=') || SHELL_BUILTINS.has(word));
      if (!isSpecial && /^[\p{L}\p{N}_@%+=:,./^-]+$/u.test(word)) return word;
      return word.includes("'") && !/["\\$`!]/.test(word) ? `"${word}"` : shellQuote(word);
    })
    .join(' ');
}

const ALWAYS_SUCCEED = new Set(['true', ':', 'echo', 'printf', 'pwd', 'date', 'whoami', 'sleep', 'tee']);
const SHELLS = new Set(['sh', 'bash', 'zsh', 'dash', 'ksh']);
const FILTERS = new Set(['tail', 'head', 'cat', 'sort', 'wc']);

/** Why a command would pass whatever the state of the project, if it would. */
export function whyCannotFail(argv: Argv): string | undefined {
  const [path = '', ...args] = argv;
  const program = path.slice(path.lastIndexOf('/') + 1);
  if (ALWAYS_SUCCEED.has(program)) return `\`${program}\` always succeeds`;
  if (program === 'exit' && args[0] === '0') return '`exit 0` always succeeds';
  if (program === 'ls' && args.every((arg) => arg.startsWith('-'))) return '`ls` with no path always succeeds';
  if (program === 'git' && /^(?:status|log|diff)$/.test(args[0] ?? '')) {
    const checks = args.some((arg) => /^--(?:exit-code|quiet|check)$/.test(arg));
    return checks ? undefined : `\`git ${args[0]}\` succeeds whatever it prints`;
  }
  if (program === 'env') return whyCannotFail(args.filter((arg) => !/^\w+=/.test(arg)));
  const forgiving = args.find((arg) => /^--(?:exit-zero|help|version)$/.test(arg));
  if (forgiving === '--exit-zero') return '`--exit-zero` hides failures';
  if (forgiving && args.length === 1 && !path.includes('/')) return `\`${forgiving}\` does not look at the project`;
  if (SHELLS.has(program)) return whyScriptCannotFail(args);
  const isEmptyProgram = /^\s*(?:0|1|true|pass|(?:process\.|sys\.)?exit\(0?\))?;?\s*$/.test(args[1] ?? '-');
  if (/^(?:node|python[\d.]*|ruby|perl)$/.test(program) && /^-[ec]$/.test(args[0] ?? '') && isEmptyProgram) {
    return 'its program checks nothing';
  }
  return undefined;
}

function whyScriptCannotFail(args: string[]): string | undefined {
  const flag = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
  const source = args[flag + 1];
  if (flag < 0 || source === undefined) return undefined;
  const { commands, errors } = parse(source);
  if (errors || /\bexit\s+(?!0\b)/.test(source)) return undefined;
  if (commands.length === 0) return 'its script is empty';
  const sets = commands.flatMap(({ command }) =>
    command.type === 'Command' && command.name?.value === 'set' ? wordsOf(command) : [],
  );
  const options = [...args.slice(0, flag + 1), ...sets];
  const stopsEarly = options.some((option) => /^-[a-z]*e|^errexit$/.test(option));

  /** Why a list or pipeline cannot fail. Only its last part sets the exit code, unless `all` (`set -e`, `pipefail`). */
  function ofParts(reasons: (string | undefined)[], all: boolean): string | undefined {
    const last = reasons.at(-1);
    if (!last || reasons.every(Boolean)) return last;
    return all
      ? undefined
      : last.replace(/^(?:only its last command counts, and )?/, 'only its last command counts, and ');
  }
  const ofList = (list: readonly Statement[]): string | undefined =>
    ofParts(
      list.map(({ command }) => why(command)),
      stopsEarly,
    );

  function why(node: SyntaxNode, isPipedTo = false): string | undefined {
    switch (node.type) {
      case 'Command': {
        const [name = '', ...rest] = wordsOf(node);
        return name === 'set' || (isPipedTo && FILTERS.has(name))
          ? `\`${name}\` always succeeds`
          : whyCannotFail([name, ...rest]);
      }
      case 'Pipeline':
        if (node.prefixes.some(({ type }) => type === 'Negation')) return undefined;
        return ofParts(
          node.commands.map((part, at) => why(part, at > 0)),
          options.includes('pipefail'),
        );
      case 'AndOr':
        return node.commands
          .map((part) => why(part))
          .reduce((before, next, at) =>
            node.operators[at - 1] === '&&' ? before && next : (before ?? ofParts([before, next], false)),
          );
      case 'Subshell':
      case 'BraceGroup':
        return ofList(node.body.commands);
      default:
        return undefined;
    }
  }
  return ofList(commands);
}

function wordsOf({ name, args }: Command): string[] {
  return [name?.value ?? '', ...args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text))];
}
