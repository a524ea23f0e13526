import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { posix } from 'node:path';
import { withinSize } from '../effects.ts';
import { holdsFetchedSecret, isKnown, reworked, SETTINGS, SPLIT, UNKNOWN } from '../marks.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import type { Call, Program } from '../shell/shell.ts';

/** Shell builtins that change the shell's state, and small programs whose output is often used in a path. */
export const BUILTINS: Record<string, Program> = {
  'cd|pushd': ({ args, shell }) =>
    changeFolder({ shell }, readArguments(args).operands[0] ?? shell.effects.context.home),
  popd: (call) => changeFolder(call, '-'),
  pwd: ({ shell }) => `${shell.cwd}\n`,
  echo: ({ args }) => {
    const text = args.filter((arg, index) => index > 0 || !/^-[neE]+$/.test(arg)).join(' ');
    return `${args[0]?.includes('e') && args[0].startsWith('-') ? text.replaceAll('\\n', '\n') : text}\n`;
  },
  printf,
  'true|false|:|test|[|exit|return|break|continue|wait|sleep|shopt|umask|ulimit|hash|alias|unalias|local|readonly':
    () => '',
  'export|declare|typeset|set': ({ name, args, shell }) => {
    if (name === 'set' && (hasFlag(args, '-x') || args.includes('xtrace'))) shell.effects.isTracing = true;
    if (name === 'set' && args[0] === '--') shell.parameters = [shell.parameters?.[0] ?? 'bash', ...args.slice(1)];
    if (args[0] === '-p' && args.length > 1) return args.map((variable) => shell.lookUp(variable) ?? '').join('\n');
    return args.every((arg) => arg === '-p' || (arg === '-x' && name !== 'set')) ? shell.environment() : '';
  },
  printenv: ({ args, shell }) =>
    args.length > 0 ? args.map((name) => shell.lookUp(name) ?? UNKNOWN).join('\n') : shell.environment(),
  unset: ({ args, shell }) => {
    for (const name of args) shell.variables.set(name, '');
    return '';
  },
  shift: ({ args, shell }) => {
    shell.parameters = shell.parameters?.toSpliced(1, Number(args[0] ?? 1));
    return '';
  },
  'read|mapfile|readarray': ({ args, name: builtin, stdin = UNKNOWN, shell }) => {
    const { operands } = readArguments(args, '-p|-d|-n|-u');
    const names = operands.length > 0 ? operands : [builtin === 'read' ? 'REPLY' : 'MAPFILE'];
    // With several lines, the variable gets them all as separate arguments, so that each one is judged.
    const lines = stdin.trim().replaceAll('\n', SPLIT);
    const fields = names.length === 1 ? [lines] : fieldsOf(lines, shell.lookUp('IFS') ?? ' \t', names.length);
    for (const [place, name] of names.entries()) shell.variables.set(name, fields[place] ?? reworked(stdin));
    return '';
  },
  // Evaluating the lines of a `.env` file loads them, as `source` does.
  eval: ({ args, stdin, shell }) =>
    shell.runText(holdsFetchedSecret(args.join('')) ? args.join(' ').replace(/^\W+$/, '') : args.join(' '), stdin),
  trap: ({ args, shell }) => {
    const [code = ''] = readArguments(args).operands;
    if (code !== '-') shell.fork().runText(code);
    return '';
  },
  mktemp: ({ args, shell }) => {
    const { operands, valuesOf } = readArguments(args, '-p|--suffix');
    const isInTemp = operands.length === 0 || hasFlag(args, '-t|--tmpdir');
    const folder = valuesOf('-p|--tmpdir')[0] ?? (isInTemp ? tmpdir() : shell.cwd);
    return `${posix.resolve(shell.resolve(folder), operands[0] ?? 'tmp.XXXXXX')}${randomUUID()}\n`;
  },
  dirname: ({ args }) => (isKnown(args.at(-1)?.charAt(0) ?? '') ? `${posix.dirname(args.at(-1) ?? '')}\n` : UNKNOWN),
  basename: ({ args }) => `${posix.basename(args[0] ?? '', args[1])}\n`,
  which: ({ args }) => `/usr/bin/${args.at(-1)}\n`,
  'realpath|readlink': ({ args, shell }) => `${shell.folderAt(args.at(-1) ?? '.')}\n`,
};

/** Splits a line as `read a b` does. Gives nothing unless it is one known line with enough fields. */
function fieldsOf(line: string, separators: string, count: number): string[] {
  const [separator] = separators;
  if (separator === '=' && line === SETTINGS) return [UNKNOWN];
  if (!separator || !isKnown(line) || line.includes(SPLIT)) return [];
  const fields = line.split(separator === ' ' ? /\s+/ : separator);
  return fields.length < count ? [] : [...fields.slice(0, count - 1), fields.slice(count - 1).join(separator)];
}

function changeFolder({ shell }: Pick<Call, 'shell'>, folder: string): string {
  const target = folder === '-' ? (shell.lookUp('OLDPWD') ?? UNKNOWN) : folder;
  shell.variables.set('OLDPWD', shell.cwd);
  shell.cwd = shell.folderAt(target);
  return '';
}

function printf(call: Call): string {
  const { args, shell } = call;
  if (args[0] === '-v') {
    shell.variables.set(
      args[1] ?? '',
      printf({ ...call, args: args.slice(2).map((arg) => (arg === '-v' ? '' : arg)) }),
    );
    return '';
  }
  const [format = '', ...values] = args[0] === '--' ? args.slice(1) : args;
  let output = '';
  let next = 0;
  do {
    const filled = format
      .replaceAll('\\n', '\n')
      .replaceAll('\\t', '\t')
      .replace(/%[-\d.]{0,9}[a-z]/g, () => values[next++] ?? '');
    output = withinSize(output + filled);
  } while (next > 0 && next < values.length);
  return output.replaceAll('\\0', '\n');
}
