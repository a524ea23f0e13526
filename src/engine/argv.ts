import { Refusal } from './errors.ts';
import type { Argv } from './manifest.ts';
import { clip, oneLine } from './text.ts';

const LONGEST_COMMAND = 20_000;
const PIECE = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(\r\n|.)|(&&|\|\||\d?>[>&]?|\$\(|\$\{?\w*\}?|.)/gsu;
const EXPANSION = /^(?:`|\$[({\w])/;
const SHELL_BUILTINS = new Set(['cd', 'export', 'source', '.']);

/** Splits a command as a shell would split quotes, and refuses whatever else would need a shell. */
export function splitCommand(text: string): Argv {
  if (text.length > LONGEST_COMMAND) {
    throw new Refusal(`A command may have at most ${LONGEST_COMMAND} characters. Put it in a script.`);
  }
  const line = text.trim();
  const refuse = (cause: string, wayOut = 'Put it in a script, or wrap it: sh -c "…".'): never => {
    throw new Refusal(`Cannot run \`${clip(oneLine(line), 120)}\`: ${cause}. ${wayOut}`);
  };
  const needsShell = (what: string, wayOut?: string): never =>
    refuse(`${what} needs a shell, and commands run without one`, wayOut);
  if (/^[A-Za-z_]\w*=/.test(line)) needsShell('a leading NAME=value', 'Write `env NAME=value program` instead.');

  const argv: Argv = [];
  let word: string | undefined;
  for (const { 1: space, 2: single, 3: double, 4: escaped, 5: bare, index } of line.matchAll(PIECE)) {
    if (escaped?.endsWith('\n')) continue;
    if (space !== undefined) {
      if (space.includes('\n')) needsShell('a second line');
      if (word !== undefined) argv.push(word);
      word = undefined;
      continue;
    }
    if (bare !== undefined) {
      if (bare === '#' && word === undefined && !line.includes('\n', index)) break;
      if (bare === '"' || bare === "'") refuse(`the quote ${bare} is never closed`, 'Close it, or put \\ before it.');
      if (/^[“‘]$/.test(bare) && word === undefined) refuse(`${bare} is a curly quote`, 'Use straight quotes.');
      if (/[&|;<>]/.test(bare) || EXPANSION.test(bare)) needsShell(`"${bare}"`);
    }
    const unquoted = double?.replace(/\\(?:(["\\$`])|\n)/g, '$1');
    word = (word ?? '') + (single ?? unquoted ?? escaped ?? bare);
  }
  if (word !== undefined) argv.push(word);

  if (!argv[0]) throw new Refusal('The command is empty. Name a program to run, such as `npm test`.');
  if (SHELL_BUILTINS.has(line.split(/\s/, 1)[0] ?? '')) needsShell(`"${argv[0]}"`);
  if (line.includes('\0')) refuse('it holds a NUL character', 'Remove it.');
  return argv;
}

/** One line that `splitCommand` and a shell both read back as `argv`. */
export function formatCommand(argv: Argv): string {
  return argv
    .map((word, index) => {
      const isSpecial = index === 0 && (word.includes('=') || SHELL_BUILTINS.has(word));
      if (!isSpecial && /^[\p{L}\p{N}_@%+=:,./^-]+$/u.test(word)) return word;
      return word.includes("'") && !/["\\$`!]/.test(word) ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
    })
    .join(' ');
}

const ALWAYS_SUCCEED = new Set(['true', ':', 'echo', 'printf', 'pwd', 'date', 'whoami', 'sleep', 'tee']);
const SHELLS = new Set(['sh', 'bash', 'zsh', 'dash', 'ksh']);
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"|\\./gs;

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
  const script = args[flag + 1]?.replace(QUOTED, '_').trim().replace(/;$/, '');
  if (flag < 0 || script === undefined) return undefined;
  if (script === '') return 'its script is empty';
  // Commands at even places, and the operators between them at odd ones.
  const parts = script.split(/(&&|\|\|?|[;\n])/).map((part) => part.trim());
  const commands = parts.filter((_, index) => index % 2 === 0).map((command) => command.split(/\s+/));
  const reasons = commands.map(([name = '', ...rest], index) => {
    const isFilter = parts[index * 2 - 1] === '|' && /^(?:tail|head|cat|sort|wc)$/.test(name);
    return isFilter ? `\`${name}\` always succeeds` : whyCannotFail([name, ...rest]);
  });
  const [operator, last] = [parts.at(-2), reasons.at(-1)];
  if (!last || reasons.every(Boolean)) return last;
  if (/\bexit\s+(?!0\b)/.test(script) || operator === '&&') return undefined;
  const stopsEarly = /(?:^|\s)-[a-z]*e|errexit/.test(
    [...args.slice(0, flag + 1), /\bset [^;\n]*/.exec(script)].join(' '),
  );
  if (operator === '|' ? args.join(' ').includes('pipefail') : stopsEarly && operator !== '||') return undefined;
  return stopsEarly && parts.length > 3 ? undefined : `only its last command counts, and ${last}`;
}
