import { posix } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import { isIgnored } from '../../judge/paths/ignored.ts';
import { type CiCommand, ciCommands } from './ci.ts';
import { ECOSYSTEMS } from './ecosystems.ts';
import { Folder } from './folder.ts';
import { inspect } from './inspect.ts';
import { Programs } from './programs.ts';
import { waysToRun, withoutRunner } from './python.ts';
import { membersOf, runnersIn } from './tasks.ts';
import { type Ecosystem, PURPOSES, type Purpose, purposeOfTask, TASK_NAMES, toolOf } from './tools.ts';

export interface FoundChecks {
  checks: Argv[];
  /** The project's own commands that could not be used, where nothing else does their job. */
  leftOut: { command: Argv; why: string }[];
}

interface Candidate {
  folder: Folder;
  argv: Argv;
  /** What a task's name says that it is for, and the ecosystem of its runner. */
  purpose?: Purpose;
  ecosystem?: Ecosystem;
}

/** One kind of check of one project, such as the tests of the Python project in `backend`. */
interface Job {
  purpose: Purpose;
  ecosystem: Ecosystem | undefined;
  dir: string;
}

const NOT_A_SUBPROJECT =
  /^[._]|^(?:node_modules|vendor|third[-_]?party|extern(?:al)?|deps|venv|dist|build|target|docs?|website|site|examples?|samples?|demos?|playgrounds?|templates?|fixtures?|testdata|e2e|bench(?:marks?)?|fuzz|scripts|tools|contrib|support|poc|prototypes?|experiments|archived?)$/i;
const SPECIAL_RUN =
  /e2e|integration|browser|bench|fuzz|smoke|playwright|cypress|storybook|miri|--(?:doc|no-run|target|shard|ignored|no-default-features|version|collect-only|package|filter)\b| -k |^cargo .* -p |\+nightly/i;
const FOLDER_FLAGS: Record<string, string> = {
  npm: '--prefix',
  pnpm: '--dir',
  make: '-C',
  uv: '--directory',
  composer: '--working-dir',
};
const DEEPEST = 2;
const MOST_FOLDERS = 300;
const MOST_CI_COMMANDS = 150;

/**
 * Takes, for each job, the first command that does it and is fit to be a check. CI is asked first, then the project's
 * tasks, then its ecosystem's conventions.
 */
export function findChecks(root: string, env: NodeJS.ProcessEnv): FoundChecks {
  const programs = new Programs(env);
  const projects = findProjects(new Folder(root));
  const folders = [
    ...new Map(
      [new Folder(root), ...projects.map(({ folder }) => folder)].map((folder) => [folder.dir, folder]),
    ).values(),
  ];
  const candidates = [
    ...ciCommands(new Folder(root)).slice(0, MOST_CI_COMMANDS).flatMap(fromCi),
    ...folders.flatMap(fromTasks),
    ...projects.flatMap(({ folder, ecosystem }) =>
      ECOSYSTEMS[ecosystem]
        .commands(folder)
        .flatMap((command): Candidate[] =>
          command ? [{ folder, argv: typeof command === 'string' ? command.split(' ') : command }] : [],
        ),
    ),
  ];

  const tried: { command: Argv; jobs: Job[]; why?: string }[] = [];
  const isDone = (job: Job): boolean =>
    tried.some(({ jobs, why }) => !why && jobs.some((done) => isSameJob(done, job)));
  /** A tool that runs inside a member of a workspace does that workspace's job. */
  const ownerOf = (dir: string, ecosystem?: Ecosystem): string | undefined =>
    new Folder(root, dir)
      .upward()
      .find((each) =>
        projects.some(
          (project) => project.folder.dir === each.dir && (ecosystem ?? project.ecosystem) === project.ecosystem,
        ),
      )?.dir;
  for (const { folder, argv, purpose, ecosystem } of candidates) {
    const command = fromRoot(folder, argv);
    if (
      !folders.some(({ dir }) => dir === folder.dir) ||
      tried.some((each) => each.command.join(' ') === command.join(' '))
    )
      continue;
    const { tools, fault } = inspect(folder, argv, programs);
    const reached = tools.map((tool): Job => ({ ...tool, dir: ownerOf(tool.dir, tool.ecosystem) ?? folder.dir }));
    const isByName = purpose && !reached.some((job) => job.purpose === purpose);
    const jobs = [
      ...(isByName ? [{ purpose, ecosystem: ecosystem ?? reached[0]?.ecosystem, dir: folder.dir }] : []),
      ...reached,
    ];
    const main = jobs.filter((job) => job.purpose === (purpose ?? job.purpose));
    if (!main.every(isDone)) tried.push({ command, jobs: [...main, ...jobs], why: fault });
  }

  const rank = ({ jobs }: (typeof tried)[number]): number => PURPOSES.indexOf(jobs[0]?.purpose ?? 'test');
  const failed = tried.filter(({ jobs: [job], why }) => why && job && !isDone(job));
  return {
    checks: tried
      .filter(({ why }) => !why)
      .sort((a, b) => rank(a) - rank(b))
      .map(({ command }) => command),
    leftOut: failed
      .filter(
        ({ jobs: [job] }, at) =>
          !failed.slice(0, at).some(({ jobs: [earlier] }) => job && earlier && isSameJob(earlier, job)),
      )
      .map(({ command, why = '' }) => ({ command, why })),
  };
}

/** A task that reaches no known tool is taken to do its job for every ecosystem in its folder. */
function isSameJob(a: Job, b: Job): boolean {
  return a.purpose === b.purpose && a.dir === b.dir && (a.ecosystem ?? b.ecosystem) === (b.ecosystem ?? a.ecosystem);
}

/** The root's projects, and those below it that are not part of one above them. */
function findProjects(root: Folder): { folder: Folder; ecosystem: Ecosystem }[] {
  const projects: { folder: Folder; ecosystem: Ecosystem }[] = [];
  const members = new Set<string>();
  const folders = [root];
  for (const folder of folders) {
    for (const [ecosystem, { isProject }] of Object.entries(ECOSYSTEMS) as [
      Ecosystem,
      (typeof ECOSYSTEMS)[Ecosystem],
    ][]) {
      const above = folder
        .upward()
        .some(({ dir }) => projects.some((each) => each.ecosystem === ecosystem && each.folder.dir === dir));
      // A package outside the workspace, a nested Go module and a Python project with its own tests stand alone.
      const standsAlone =
        ecosystem === 'go' ||
        (ecosystem === 'js' && !members.has(folder.dir)) ||
        (ecosystem === 'python' && folder.has('pyproject.toml') && folder.has('tests') && !root.has('tests'));
      const isTestFolder = /(?:^|[/_-])tests?(?:\/|$)/.test(folder.dir) && ecosystem !== 'dotnet';
      if (!isProject(folder) || (above && !standsAlone) || isTestFolder) continue;
      projects.push({ folder, ecosystem });
      if (ecosystem === 'js') for (const { dir } of membersOf(folder)) members.add(folder.at(dir).dir);
    }
    if (folder.upward().length > DEEPEST) continue;
    const isWanted = (each: Folder): boolean =>
      !NOT_A_SUBPROJECT.test(posix.basename(each.dir)) && !each.has('.git') && !isIgnored(root.root, each.dir, true);
    folders.push(
      ...folder
        .folders()
        .slice(0, MOST_FOLDERS - folders.length)
        .filter(isWanted),
    );
  }
  return projects;
}

function fromCi({ folder, argv, settings }: CiCommand): Candidate[] {
  if (SPECIAL_RUN.test(argv.join(' '))) return [];
  const withSettings = (command: Argv): Argv => (settings.length > 0 ? ['env', ...settings, ...command] : command);
  const python = withoutRunner(argv);
  if (python) return waysToRun(folder, python).map((way) => ({ folder, argv: withSettings(way) }));
  const [program = '', ...args] = argv;
  const runner = runnersIn(folder).find((each) => each.program === program);
  const task = args.find((arg) => runner?.tasks.has(arg));
  if (runner && task) {
    // The plain form, since CI's further arguments most often pick a part or a reporter.
    const purpose = purposeOfTask(task);
    return purpose ? [{ folder, argv: runner.command(task), purpose, ecosystem: runner.ecosystem }] : [];
  }
  const [name = '', ...rest] = /^(?:npx|bundle|php)$/.test(program) ? args.filter((arg) => arg !== 'exec') : argv;
  // CI builds in steps of its own before ctest, and most often runs Maven or Gradle on one module or profile.
  const tool = toolOf(posix.basename(name), rest);
  return tool && tool.ecosystem !== 'cmake' && tool.ecosystem !== 'jvm' ? [{ folder, argv: withSettings(argv) }] : [];
}

function fromTasks(folder: Folder): Candidate[] {
  return runnersIn(folder).flatMap(({ tasks, command, ecosystem }): Candidate[] => [
    ...PURPOSES.flatMap((purpose) =>
      TASK_NAMES[purpose]
        .filter((name) => tasks.has(name))
        .map((name) => ({ folder, argv: command(name), purpose, ecosystem })),
    ),
    // `check` means tests to some and types or lint to others, so only what it runs can tell.
    ...(tasks.has('check')
      ? [{ folder, argv: command('check'), purpose: ecosystem || tasks.has('test') ? undefined : ('test' as const) }]
      : []),
  ]);
}

/** Checks run in the project's root. */
function fromRoot({ dir }: Folder, argv: Argv): Argv {
  const [program = '', ...args] = argv;
  const flag = FOLDER_FLAGS[program];
  if (dir === '.') return argv;
  return flag
    ? [program, flag, dir, ...args]
    : [
        'sh',
        '-c',
        `${formatCommand(['env', dir]).replace('env', 'cd')} && ${program === 'sh' ? args[1] : formatCommand(argv)}`,
      ];
}
