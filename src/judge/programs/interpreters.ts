import { holdsFetchedSecret, isKnown, UNKNOWN, UNREAD } from '../marks.ts';
import { noteTaskName } from '../names.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import { findRule } from '../shell/apply-rule.ts';
import type { Call, Program } from '../shell/shell.ts';
import { inspectCode } from './inline-code.ts';
import { followScript, isOwnScript, noteScriptName } from './scripts.ts';

interface Language {
  /** Flags whose value is the program. */
  code: string;
  valued: string;
}

const NODE: Language = {
  code: '-e|--eval|-p|--print|-pe',
  valued: '-r|--require|--import|--loader|--env-file|-C|--conditions',
};
/** Scripts that have rules of their own, as if they were programs. */
const KNOWN_SCRIPTS =
  /(?:^|\/)(?:manage\.py|setup\.py|artisan|console|rails|rake|steplamp(?:\.js)?|composer\.phar)$|node_modules\/\.bin\//;

export const INTERPRETERS: Record<string, Program> = {
  'sh|bash|zsh|dash|ksh|ash|fish': shellProgram,
  'source|.': ({ args: [path = '', ...args], stdin, shell }) => {
    if (path === '/dev/stdin') return shell.runText(stdin ?? '');
    if (holdsFetchedSecret(path)) return '';
    // Loading settings shows nothing, and what an activation script does is well known.
    if (/(?:^|\/)(?:activate|\.?env(?:\.\w+)?|nvm\.sh|\.\w*(?:rc|profile))$/.test(path)) return '';
    return followScript(shell, path, args, true);
  },
  'python|pypy|py|ipython': (call) => interpret(call, { code: '-c', valued: '-m|-W|-X' }),
  'node|tsx|ts-node|vite-node|zx': (call) => interpret(call, NODE),
  deno: (call) => {
    const [verb = '', ...rest] = call.args;
    if (verb === 'eval' || verb === 'run')
      return interpret({ ...call, args: verb === 'eval' ? ['-e', ...rest] : rest }, NODE);
    call.shell.effects.mayWrite = true;
    return undefined;
  },
  'ruby|perl': (call) => interpret(call, { code: '-e|-E', valued: '-I|-r|-M' }),
  php: (call) => interpret(call, { code: '-r', valued: '-d|-S|-t' }),
  // A framework's console runs its last argument, or its input, with the application loaded.
  'manage.py|django-admin|rails|artisan|flask': (call) => {
    const [verb = '', ...rest] = call.args;
    if (/^(?:dbshell|dbconsole|db)$/.test(verb) && rest.length === 0) call.shell.run(['psql'], call.stdin);
    if (/^(?:shell|shell_plus|runner|r|console|c|tinker)$/.test(verb))
      inspectCode(call, call.stdin ?? rest.at(-1) ?? '');
    if (!findRule(call)) noteTaskName(call.shell.effects, verb);
    call.shell.effects.mayWrite = true;
  },
  'Rscript|lua|julia|elixir|osascript': (call) => interpret(call, { code: '-e', valued: '' }),
};

function shellProgram({ args, stdin, shell }: Call): string | undefined {
  const start = readArguments(args, '-o|-O|--rcfile').firstOperand;
  const [own, [first, ...rest]] = [args.slice(0, start), args.slice(start)];
  if (hasFlag(own, '-n')) return '';
  if (hasFlag(own, '-x')) shell.effects.isTracing = true;
  if (hasFlag(own, '-c'))
    return shell.fork({ parameters: rest.length > 0 ? rest : ['sh'] }).runText(first ?? '', stdin);
  if (first !== undefined && first !== '-' && first !== '/dev/stdin' && !hasFlag(own, '-s')) {
    // In `bash <(…)`, the argument has already been replaced by the text that it prints, which is the script.
    return /\s/.test(first) && !shell.textOf(first)
      ? shell.fork().runText(first)
      : followScript(shell, first, rest, true);
  }
  if (stdin && !isKnown(stdin.trim().charAt(0))) shell.noteUnreadCode();
  return shell.fork().runText(stdin ?? '');
}

function interpret(call: Call, language: Language): string | undefined {
  const { name, stdin, shell } = call;
  const takesInPlace = name === 'perl' || name === 'ruby';
  const isInPlace = takesInPlace && call.args.some((arg) => /^-[\dplnaw]*i/.test(arg));
  // In `-pi.bak`, what follows the i is a suffix and no more flags.
  const args = takesInPlace ? call.args.map((arg) => arg.replace(/^(-[\dplnaw]*i)[.~].*/, '$1')) : call.args;
  const valued = `${language.code}|${language.valued}`;
  const start = readArguments(args, valued).firstOperand;
  const moduleAt = name.includes('py') ? args.slice(0, start).indexOf('-m') : -1;
  if (moduleAt >= 0) return shell.run(args.slice(moduleAt + 1), stdin);

  const code = readArguments(args.slice(0, start), valued).valuesOf(language.code);
  const operands = args.slice(start);
  if (code.length > 0) {
    if (takesInPlace) for (const file of operands) isInPlace ? shell.write(file) : shell.read(file);
    if (!takesInPlace || !/^\s?s\W/.test(code.join(''))) inspectCode(call, code.join('\n'));
    return UNKNOWN;
  }

  const [script = '-', ...rest] = operands;
  if (KNOWN_SCRIPTS.test(script)) return shell.run([script.replace(/.*\//, ''), ...rest], stdin);
  const text = script === '-' ? stdin : isOwnScript(shell, script) ? shell.textOf(script) : undefined;
  if (script.includes(UNREAD) || /^https?:/.test(script)) shell.noteUnreadCode();
  else if (text !== undefined) inspectCode(call, text);
  else if (!hasFlag(args.slice(0, start), '--check|-c|-l|--test')) noteScriptName(shell, script, rest);
  if (script !== '-' || hasFlag(args, '--test')) shell.effects.mayWrite = true;
  return UNKNOWN;
}
