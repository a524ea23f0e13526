import { posix } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import { oneLine } from '../../engine/text.ts';
import { type CiCommand, ciCommands } from './ci.ts';
import { ECOSYSTEMS } from './ecosystems.ts';
import { Folder } from './folder.ts';
import { type Inspection, inspect } from './inspect.ts';
import { Programs } from './programs.ts';
import { findProjects, type Project, projectAround } from './projects.ts';
import { waysToRun, withoutRunner } from './python.ts';
import { runnersIn } from './tasks.ts';
import { type Ecosystem, PURPOSES, type Purpose, purposeOfTask, TASK_NAMES, toolOf } from './tools.ts';

export interface FoundChecks {
  checks: Argv[];
  /** The project's own commands that could not be used, where nothing else does their job. */
  leftOut: { command: Argv; why: string }[];
  /** Malformed files, in which no check could be looked for. */
  unreadable: { path: string; why: string }[];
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

/** A candidate that was looked into. Its first job is the one that it was tried for. */
interface Attempt {
  command: Argv;
  jobs: [Job, ...Job[]];
  fault: string | undefined;
}

const SPECIAL_RUN =
  /e2e|integration|browser|bench|fuzz|smoke|playwright|cypress|storybook|miri|--(?:doc|no-run|target|shard|ignored|no-default-features|version|collect-only|package|filter)\b| -k |^cargo .* -p |\+nightly/i;
const FOLDER_FLAGS: Record<string, string> = {
  npm: '--prefix',
  pnpm: '--dir',
  make: '-C',
  uv: '--directory',
  composer: '--working-dir',
};
const MOST_CI_COMMANDS = 150;

/**
 * Takes, for each job, the first command that does it and is fit to be a check. CI is asked first, then the project's
 * tasks, then its ecosystem's conventions.
 */
export function findChecks(root: string, env: NodeJS.ProcessEnv): FoundChecks {
  const top = new Folder(root);
  const [programs, projects] = [new Programs(env), findProjects(top)];
  const attempts: Attempt[] = [];
  const isDone = (job: Job): boolean =>
    attempts.some(({ jobs, fault }) => !fault && jobs.some((done) => isSameJob(done, job)));

  for (const candidate of candidatesIn(top, projects)) {
    const { tools, fault } = inspect(candidate.folder, candidate.argv, programs);
    const jobs = jobsOf(candidate, tools, projects);
    const open = jobs.find((job) => job.purpose === (candidate.purpose ?? job.purpose) && !isDone(job));
    if (open) attempts.push({ command: fromRoot(candidate.folder, candidate.argv), jobs: [open, ...jobs], fault });
  }

  const rank = ({ jobs }: Attempt): number => PURPOSES.indexOf(jobs[0].purpose);
  const firstFor = (job: Job): Attempt | undefined => attempts.find(({ jobs }) => isSameJob(jobs[0], job));
  return {
    checks: attempts
      .filter(({ fault }) => !fault)
      .sort((a, b) => rank(a) - rank(b))
      .map(({ command }) => command),
    leftOut: attempts.flatMap((attempt) => {
      const { command, jobs, fault } = attempt;
      return fault && !isDone(jobs[0]) && firstFor(jobs[0]) === attempt ? { command, why: fault } : [];
    }),
    unreadable: [...top.unreadable].map(([path, why]) => ({ path, why })),
  };
}

export function describeUnreadable({ path, why }: FoundChecks['unreadable'][number]): string {
  return oneLine(`No checks were taken from ${path}: ${why}.`);
}

/** Best first, and each command once. */
function candidatesIn(top: Folder, projects: Project[]): Candidate[] {
  const folders = new Map([top, ...projects.map(({ folder }) => folder)].map((folder) => [folder.dir, folder]));
  const all = [
    ...ciCommands(top)
      .filter(({ folder }) => folders.has(folder.dir))
      .slice(0, MOST_CI_COMMANDS)
      .flatMap(fromCi),
    ...[...folders.values()].flatMap(fromTasks),
    ...projects.flatMap(fromConventions),
  ];
  return [
    ...new Map(all.map((candidate) => [[candidate.folder.dir, ...candidate.argv].join(' '), candidate])).values(),
  ];
}

/**
 * The jobs (such as lint or test) that a candidate command does: those of its tools, or else the one that its name
 * suggests.
 */
function jobsOf({ folder, purpose, ecosystem }: Candidate, tools: Inspection['tools'], projects: Project[]): Job[] {
  // A tool that runs inside a member of a workspace does that workspace's job.
  const reached = tools.map((tool) => ({
    ...tool,
    dir: projectAround(projects, tool.folder, tool.ecosystem)?.folder.dir ?? folder.dir,
  }));
  if (!purpose || reached.some((job) => job.purpose === purpose)) return reached;
  return [{ purpose, ecosystem: ecosystem ?? reached[0]?.ecosystem, dir: folder.dir }, ...reached];
}

/** A task that reaches no known tool is taken to do its job for every ecosystem in its folder. */
function isSameJob(a: Job, b: Job): boolean {
  return a.purpose === b.purpose && a.dir === b.dir && (a.ecosystem ?? b.ecosystem) === (b.ecosystem ?? a.ecosystem);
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

function fromConventions({ folder, ecosystem }: Project): Candidate[] {
  const commands = ECOSYSTEMS[ecosystem].commands(folder).flatMap((command) => (command ? [command] : []));
  return commands.map((command) => ({ folder, argv: typeof command === 'string' ? command.split(' ') : command }));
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
