import * as z from 'zod';
import { MAKEFILE_NAMES, parseMakefile } from '../../engine/makefile.ts';
import type { Argv } from '../../engine/manifest.ts';
import { findMembers, type Member } from '../members.ts';
import { packageJsonFault, readPackageJson } from '../package-json.ts';
import { type Folder, sectionOf } from './folder.ts';
import type { Ecosystem } from './tools.ts';

/** A program that runs a project's named tasks. */
export interface TaskRunner {
  program: string;
  /** None for a runner that serves any language. */
  ecosystem?: Ecosystem;
  /** Each task's commands. They are left empty where the judge follows them itself. */
  tasks: ReadonlyMap<string, string[]>;
  command(task: string): Argv;
}

const LOCKFILES = {
  pnpm: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
};
const TASKFILES = ['Taskfile.yml', 'Taskfile.yaml', 'taskfile.yml', 'Taskfile.dist.yml'];

const lines = z.union([z.string().transform((line) => [line]), z.array(z.string())]).catch([]);
const taskStep = z
  .union([
    z.string(),
    z.object({ cmd: z.string() }).transform(({ cmd }) => cmd),
    z.object({ task: z.string() }).transform(({ task }) => `task ${task}`),
  ])
  .catch('');
const steps = z.array(taskStep).catch([]);
const taskfileSchema = z.object({
  tasks: z.record(
    z.string(),
    z.union([
      z
        .object({ cmd: taskStep, cmds: steps, deps: steps, dir: z.string().catch('.') })
        .transform(({ cmd, cmds, deps, dir }) => [
          ...deps.map((dep) => dep.replace(/^(?:task )?/, 'task ')),
          ...[cmd, ...cmds].filter(Boolean).map((line) => (line.startsWith('task ') ? line : `cd ${dir}; ${line}`)),
        ]),
      lines,
    ]),
  ),
});

/** The runners that a folder has tasks for, those that serve any language first. */
export function runnersIn(folder: Folder): TaskRunner[] {
  return folder.once('runners', () => readRunners(folder));
}

function readRunners(folder: Folder): TaskRunner[] {
  const runner = (prefix: string, tasks: Record<string, string[]> | undefined, ecosystem?: Ecosystem): TaskRunner => ({
    program: prefix.split(' ')[0] ?? '',
    ecosystem,
    tasks: new Map(Object.entries(tasks ?? {})),
    command: (task) => [...prefix.split(' '), task],
  });
  const pyproject = folder.text('pyproject.toml');
  const composer = z.object({ scripts: z.record(z.string(), lines) }).safeParse(folder.data('composer.json')).data;
  const deno = z.object({ tasks: z.record(z.string(), lines) }).safeParse(folder.data('deno.json')).data;
  return [
    runner('make', targetsIn(folder.recipes(...MAKEFILE_NAMES))),
    runner('just', targetsIn(folder.recipes('justfile', 'Justfile', '.justfile').replace(/^@/gm, ''), 1)),
    runner('task', taskfileSchema.safeParse(folder.data(...TASKFILES)).data?.tasks),
    packageScripts(folder),
    runner('deno task', deno?.tasks, 'js'),
    runner('pdm run', tomlTasks(pyproject, 'tool.pdm.scripts'), 'python'),
    runner('poe', tomlTasks(pyproject, 'tool.poe.tasks'), 'python'),
    runner(
      'composer',
      composer &&
        mapLines(composer.scripts, (line) =>
          line.replace(/^@(?:(php|composer) )?/, (_, program = 'composer') => `${program} `),
        ),
      'php',
    ),
  ].filter(({ tasks }) => tasks.size > 0);
}

function packageManagerOf(folder: Folder): string {
  for (const each of folder.upward()) {
    const named = /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(readPackageJson(each.path)?.packageManager ?? '')?.[0];
    const locked = Object.entries(LOCKFILES).find(([, names]) => each.has(...names))?.[0];
    if (named ?? locked) return named ?? locked ?? '';
    if (each.has('package-lock.json')) break;
  }
  return 'npm';
}

export function membersOf(folder: Folder): Member[] {
  return folder.once('members', () => findMembers(folder.path, packageManagerOf(folder)));
}

/** The package's own scripts, and those that only members of its workspace have. */
function packageScripts(folder: Folder): TaskRunner {
  const fault = packageJsonFault(folder.path);
  if (fault) folder.reject('package.json', fault);
  // Parsed here only so that a malformed one is named.
  folder.data('pnpm-workspace.yaml');
  const own = readPackageJson(folder.path)?.scripts ?? {};
  const manager = packageManagerOf(folder);
  const names = [own, ...membersOf(folder).map(({ json }) => json.scripts)].flatMap((scripts) => Object.keys(scripts));
  const command = (name: string): Argv => {
    // `bun test` is bun's own runner, and not the script.
    const run = name === 'test' && manager !== 'bun' ? [name] : ['run', name];
    if (own[name] && !own[name].includes('no test specified')) return [manager, ...run];
    if (manager === 'pnpm') return ['pnpm', '-r', ...run];
    if (manager === 'npm') return ['npm', ...run, '--workspaces', '--if-present'];
    if (manager === 'bun') return ['bun', 'run', '--filter=*', name];
    return ['yarn', 'workspaces', ...(folder.has('.yarnrc.yml') ? ['foreach', '--all'] : []), 'run', name];
  };
  return { program: manager, ecosystem: 'js', tasks: new Map(names.map((name) => [name, []])), command };
}

/** In a justfile, the words after a recipe's name are its parameters. One that needs an argument is no check. */
function targetsIn(text: string, namesInHeading?: number): Record<string, string[]> {
  const { rules } = parseMakefile(text);
  const callable = rules.filter(
    ({ targets }) => !namesInHeading || targets.slice(1).every((parameter) => /^\*|=/.test(parameter)),
  );
  return Object.fromEntries(
    callable.flatMap(({ targets }) => targets.slice(0, namesInHeading).map((name) => [name, []])),
  );
}

/** Tasks that are one string, or a table whose first string is the command. */
function tomlTasks(text: string, section: string): Record<string, string[]> {
  const tasks = (sectionOf(text, section) ?? '').matchAll(
    /^([\w-]+)(?:\.(?:cmd|shell))? *= *(?:\{ *(?:cmd|shell) *= *)?(["'])(.+?)\2/gm,
  );
  return Object.fromEntries([...tasks].map(([, name, , line = '']) => [name, [line]]));
}

function mapLines(tasks: Record<string, string[]>, change: (line: string) => string): Record<string, string[]> {
  return Object.fromEntries(Object.entries(tasks).map(([name, body]) => [name, body.map(change)]));
}
