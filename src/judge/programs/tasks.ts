import { posix } from 'node:path';
import { expandVariables, MAKEFILE_NAMES, parseMakefile, rulesFor } from '../../engine/makefile.ts';
import { shellQuote } from '../../engine/text.ts';
import { UNKNOWN } from '../marks.ts';
import { noteTaskName } from '../names.ts';
import { cachedReader, findUp } from '../paths/disk.ts';
import { choices, hasFlag, readArguments } from '../pattern.ts';
import { findRule } from '../shell/apply-rule.ts';
import type { Call, Program, Shell } from '../shell/shell.ts';
import { noteOutputFlags } from './outputs.ts';
import { noteJob } from './scripts.ts';

const FOLDER_FLAGS = '--prefix|-C|--dir|--cwd|--directory';
const MEMBER_FLAGS = '--workspace|--filter|-F';
const REPORT_FLAGS = '--export-json|--export-markdown|--export-csv';
const NPM_SHORTHANDS = /^(?:test|t|start|stop|restart)$/;
/** A package manager's own commands win over a script of the same name, which then needs `run`. */
const OWN_COMMANDS: Record<string, RegExp> = {
  bun: /^(?:build|test|pm|init|create|repl|patch|outdated|audit|info|why)$/,
  pnpm: /^(?:pack|prune|rebuild|store|fetch|import|dedupe|patch|doctor|licenses|create|init|setup)$/,
  yarn: /^(?:pack|cache|rebuild|create|init|patch|licenses|bin)$/,
};

const readScripts = cachedReader(
  (text) =>
    new Map(
      Object.entries((JSON.parse(text) as { scripts?: object }).scripts ?? {}).map(([name, body]) => [
        name,
        String(body),
      ]),
    ),
);
const readMakefile = cachedReader(parseMakefile);

/** Follows the project's own scripts and targets to the commands in them. */
export const TASK_RUNNERS: Record<string, Program> = {
  'npm|pnpm|yarn|bun': packageManager,
  'npm-run-all|run-s|run-p': ({ args, shell }) => {
    for (const name of readArguments(args).operands) runPackageScript(shell, name, []);
  },
  concurrently: ({ args, shell }) => {
    for (const command of readArguments(args, '-n|--names|-c|-p|-s').operands) {
      shell.fork().runText(command.replace(/^npm:/, 'npm run '));
    }
  },
  hyperfine: ({ args, shell }) => {
    // Its other operands are numbers and names, which do nothing as commands.
    const { operands, valuesOf } = readArguments(args, `${REPORT_FLAGS}|-n|--command-name`);
    for (const command of operands) shell.fork().runText(command);
    for (const path of valuesOf(REPORT_FLAGS)) shell.write(path);
  },
  'make|just': make,
};

function packageManager(call: Call): string | undefined {
  if (findRule(call)) return undefined;
  const { name, args } = call;
  const valued = `${FOLDER_FLAGS}|${MEMBER_FLAGS}${name === 'npm' ? '|-w' : ''}`;
  const { operands, valuesOf } = readArguments(args, valued);
  const shell = call.shell.fork({ cwd: call.shell.folderAt(valuesOf(FOLDER_FLAGS)[0] ?? '.') });
  const isExplicit = /^(?:run|run-script)$/.test(operands[0] ?? '');
  const script = operands[isExplicit ? 1 : 0];
  shell.effects.mayWrite = true;
  if (script === undefined || (name === 'npm' && !isExplicit && !NPM_SHORTHANDS.test(script))) return undefined;

  if (!isExplicit && OWN_COMMANDS[name]?.test(script)) {
    noteOutputFlags({ ...call, shell });
    return undefined;
  }

  const after = args.slice(args.indexOf(script) + 1);
  const passed = name === 'npm' ? operands.slice(isExplicit ? 2 : 1) : after.filter((arg) => arg !== '--');
  if (valuesOf(`${MEMBER_FLAGS}|-w`).length > 0) noteTaskName(shell.effects, script);
  else if (!runPackageScript(shell, script === 't' ? 'test' : script, passed) && name !== 'npm') {
    // With no such script, pnpm and yarn run a program of that name, and bun runs a file or inline code.
    const isForNode = name === 'bun' && (script.includes('.') || hasFlag(args, '-e|-p|--eval'));
    return shell.run(isForNode ? ['node', ...args.filter((arg) => arg !== 'run')] : [script, ...passed], call.stdin);
  }
  return undefined;
}

function runPackageScript(shell: Shell, pattern: string, args: string[]): boolean {
  const { effects } = shell;
  const file = shell.isElsewhere ? undefined : findUp('package.json', shell.cwd, effects.context.root);
  const scripts = file ? readScripts(file) : undefined;
  const names = [...(scripts?.keys() ?? [])].filter(choices(pattern));
  effects.mayWrite = true;
  if (!hasFlag(args, '--dry-run') && !/[./]/.test(pattern)) noteJob(shell, pattern, args);
  if (!file || names.length === 0) return false;

  const quoted = args.map((arg) => ` ${shellQuote(arg)}`).join('');
  for (const name of names.flatMap((main) => [`pre${main}`, main, `post${main}`])) {
    const body = scripts?.get(name);
    const inner = shell.fork({ cwd: posix.dirname(file), parameters: undefined });
    inner.isMadeToRewrite ||= !shell.isInScript && hasFlag(args, '--fix|--write');
    if (body) inner.runScript(`${file} ${name}`, names.includes(name) ? body + quoted : body);
  }
  return true;
}

function make({ name, args, shell: outer }: Call): string {
  const { operands, valuesOf } = readArguments(args, `${FOLDER_FLAGS}|-f|--file|--justfile`);
  if (hasFlag(args, '-n|--dry-run|--just-print|-q|--list|-l|--show|--summary')) return UNKNOWN;
  const shell = outer.fork({ cwd: outer.folderAt(valuesOf(FOLDER_FLAGS)[0] ?? '.'), parameters: undefined });
  const usual = name === 'just' ? ['justfile', 'Justfile', '.justfile'] : MAKEFILE_NAMES;
  const files = shell.isElsewhere ? [] : [...valuesOf('-f|--file|--justfile'), ...usual];
  const makefile = files.map((file) => readMakefile(shell.resolve(file))).find(Boolean);
  const settings = new Map(
    operands.filter((word) => word.includes('=')).map((word) => word.split('=', 2) as [string, string]),
  );
  const goals = operands.filter((word) => !/=|^\d+$/.test(word)).slice(0, name === 'just' ? 1 : undefined);

  shell.effects.mayWrite = true;
  for (const goal of goals) {
    if (!/[./]/.test(goal)) noteTaskName(shell.effects, goal);
  }
  if (!makefile) return UNKNOWN;
  const variables = new Map([...makefile.variables, ...settings]);
  for (const [index, line] of rulesFor(makefile, goals)
    .flatMap(({ recipe }) => recipe)
    .entries()) {
    shell.fork().runScript(
      `${shell.cwd} ${goals} ${index}`,
      expandVariables({ variables }, line, () => UNKNOWN),
    );
  }
  return UNKNOWN;
}
