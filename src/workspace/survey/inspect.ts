import { formatCommand, whyCannotFail } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { TracedCommand } from '../../judge/effects.ts';
import { isKnown } from '../../judge/marks.ts';
import { traceCommand } from '../../judge/trace.ts';
import { readPackageJson } from '../package-json.ts';
import type { Folder } from './folder.ts';
import type { Programs } from './programs.ts';
import { membersOf, runnersIn } from './tasks.ts';
import { type Ecosystem, type Purpose, toolOf } from './tools.ts';

export interface Inspection {
  /** The well-known checking tools that the command reaches, and where each of them runs. */
  tools: { ecosystem: Ecosystem; purpose: Purpose; folder: Folder }[];
  /** Why it cannot serve as a check. */
  fault?: string;
}

const REWRITES =
  /(?:^| )--(?:fix|write|apply|update-?snapshots?|snapshot-update)(?:[= ](?!false)|$)|^(?:jest|vitest) (?:.* )?(?:-u|--update)\b|^(?:(?:pre-commit|prek|lefthook) run|lint-staged|(?:gts|ultracite) (?:fix|format)|go (?:generate|mod tidy(?!.*-diff))|vue-cli-service lint(?!.*--no-fix))\b|^rector(?!.*(?:--dry-run| -n))\b/i;
const WATCHES =
  /(?:^| )--(?:watch(?:All)?|ui)(?:=true| (?!false)|$)|^(?:tsc|mocha|ava|vitest) (?:.* )?-w(?: |$)|^(?:vitest (?:watch|dev)|cypress open|nodemon|watchexec|ptw|cargo watch)\b|^ng test(?!.*(?:--no-watch|--watch[= ]false))/;
const WORKSPACE_WIDE =
  /^(?:turbo|nx|lerna) |^(?:npm|pnpm|yarn|bun) (?:.* )?(?:-r|--recursive|-F|--filter|-ws|--workspaces?|workspaces?)\b/;
const RUNNERS =
  /^(?:uv|poetry|pdm|pipenv|hatch|npm|pnpm|yarn|bun|deno|go|cargo|composer|mix|bundle|dotnet|cmake|docker|tox|nox)$/;
const MOST_LINES = 1000;

/** Follows a command through scripts, tasks and members of a workspace, to see what it checks and what else it does. */
export function inspect(folder: Folder, argv: Argv, programs: Programs): Inspection {
  const commands: TracedCommand[] = [];
  const faults = new Set<string>();
  // A map also visits what is added to it during the loop, and each key once.
  const pending = new Map([['', { folder, line: formatCommand(argv) }]]);
  for (const each of pending.values()) {
    const trace = traceCommand(each.line, each.folder.path, folder.root);
    commands.push(...trace.commands);
    if (trace.formats || trace.writes.some((path) => folder.atAbsolute(folder.root).has(path)))
      faults.add('it rewrites files');
    if (trace.isRisky) faults.add('it acts outside the project');
    for (const next of trace.commands.flatMap((command) => linesBehind(folder.atAbsolute(command.cwd), command)))
      if (pending.size < MOST_LINES) pending.set(`${next.folder.dir}\0${next.line}`, next);
  }

  if (pending.size >= MOST_LINES) faults.add('it runs too many scripts to look through');
  for (const command of commands) {
    const line = [command.name, ...command.args].join(' ');
    if (REWRITES.test(line) || isFixingRuff(folder.atAbsolute(command.cwd), line)) faults.add('it rewrites files');
    if (WATCHES.test(line)) faults.add('it watches for changes and never ends');
  }
  const tools = commands.flatMap((command) => {
    const tool = toolOf(command.name, command.args);
    return tool ? { ecosystem: tool.ecosystem, purpose: tool.purpose, folder: folder.atAbsolute(command.cwd) } : [];
  });
  const usesBrowser = commands.some(({ name }) => name === 'playwright' || name === 'cypress');
  if (usesBrowser && !tools.some(({ purpose }) => purpose === 'test'))
    faults.add('it needs a browser and a running app');
  const missing = missingProgram(folder, commands, programs);
  return { tools, fault: [...faults][0] ?? whyHollow(folder, commands) ?? (missing && `${missing} is not installed`) };
}

/**
 * What a command runs that the judge does not follow: a script in each member of a workspace, or another
 * runner's task.
 */
function linesBehind(folder: Folder, { name, args }: TracedCommand): { folder: Folder; line: string }[] {
  const words = args.flatMap((arg) => arg.split(/[=,#]/));
  if (WORKSPACE_WIDE.test([name, ...args].join(' '))) {
    // Members with the same scripts do the same, so one stands for them all.
    const distinct = new Map(membersOf(folder).map((member) => [JSON.stringify(member.json.scripts), member]));
    return [...distinct.values()].flatMap(({ dir, json }) =>
      Object.keys(json.scripts).flatMap((script) =>
        words.includes(script) ? { folder: folder.at(dir), line: formatCommand(['npm', 'run', script]) } : [],
      ),
    );
  }
  if (!/^(?:task|deno|pdm|poe|composer)$/.test(name)) return [];
  const tasks = runnersIn(folder).find(({ program }) => program === name)?.tasks;
  return words
    .flatMap((word) => tasks?.get(word) ?? [])
    .map((line) => ({ folder, line: line.replace(/\{\{.*?\}\}/g, '') }));
}

/** With `fix = true` in its settings, a plain `ruff check` rewrites files. */
function isFixingRuff(folder: Folder, line: string): boolean {
  return /^ruff (?!format|.*--(?:no-fix|diff))/.test(line) && fixesByDefault(folder);
}

export function fixesByDefault(folder: Folder): boolean {
  return folder.upward().some((each) => /^fix *= *true/m.test(each.text('pyproject.toml', 'ruff.toml', '.ruff.toml')));
}

/** Why a command checks nothing, if so: its task is empty, or its script always succeeds. */
function whyHollow(folder: Folder, [first, ...rest]: TracedCommand[]): string | undefined {
  if (!first || !/^(?:npm|pnpm|yarn|bun|make|just|task|composer)$/.test(first.name) || toolOf(first.name, first.args))
    return undefined;
  const script = /^(?:npm|pnpm|yarn|bun)$/.test(first.name)
    ? readPackageJson(folder.path)?.scripts[first.args.at(-1) ?? '']
    : undefined;
  const doesNothing = rest.every(({ name }) => /^(?:echo|printf|exit|true|npm|cd)$/.test(name));
  return doesNothing || (script && whyCannotFail(['sh', '-c', script]))
    ? 'it checks nothing, or cannot fail'
    : undefined;
}

function missingProgram(folder: Folder, commands: TracedCommand[], programs: Programs): string | undefined {
  const [first] = commands;
  if (first && !programs.has(folder, first.program)) return first.program;
  // A task may install its own tools, or switch to an environment that has them.
  if (commands.some(({ name, args }) => args.includes('install') || name === 'source' || name === '.'))
    return undefined;

  const isMissing = (command: TracedCommand, at: number): boolean => {
    const { program, name, args, cwd } = command;
    const [here, before, tool] = [folder.atAbsolute(cwd), commands[at - 1], toolOf(name, args)];
    if ((!tool && !RUNNERS.test(name)) || !isKnown(program)) return false;
    if (before?.name === 'python' && before.args.includes('-m') && !providesProgram(commands[at - 2], before))
      return !programs.hasModule(here, before.program, program);
    if (providesProgram(before, command) || programs.has(here, program)) return false;
    // Until its packages are first installed, a script's tools are all still to come.
    if (first?.name === 'composer') return here.has('vendor') && !here.has(`vendor/bin/${name}`);
    return tool?.ecosystem !== 'js' || here.upward().some((each) => each.has('node_modules'));
  };
  return commands.find(isMissing)?.program;
}

/** True where a wrapper such as `uv run` or `npx` starts a program from an environment of its own. */
function providesProgram(wrapper: TracedCommand | undefined, { program }: TracedCommand): boolean {
  return (
    wrapper?.args.includes(program) === true &&
    !/^(?:env|sh|npm|pnpm|yarn|bun|make|just|task|composer)$/.test(wrapper.name)
  );
}
