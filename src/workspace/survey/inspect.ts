import { posix } from 'node:path';
import { formatCommand, whyCannotFail } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { TracedCommand } from '../../judge/effects.ts';
import { traceCommand } from '../../judge/trace.ts';
import { readPackageJson } from '../package-json.ts';
import { Folder } from './folder.ts';
import type { Programs } from './programs.ts';
import { membersOf, runnersIn } from './tasks.ts';
import { type Ecosystem, type Purpose, toolOf } from './tools.ts';

export interface Inspection {
  /** The well-known checking tools that the command reaches, and where each of them runs. */
  tools: { ecosystem: Ecosystem; purpose: Purpose; dir: string }[];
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
const MOST_LINES = 300;

/** Follows a command through scripts, tasks and members of a workspace, to see what it checks and what else it does. */
export function inspect(folder: Folder, argv: Argv, programs: Programs): Inspection {
  const commands: TracedCommand[] = [];
  const faults = new Set<string>();
  // A map also visits what is added to it during the loop, and each key once.
  const pending = new Map([['', { folder, line: formatCommand(argv) }]]);
  for (const each of pending.values()) {
    const trace = traceCommand(each.line, each.folder.path, folder.root);
    commands.push(...trace.commands);
    if (trace.formats || trace.writes.some((path) => new Folder(folder.root).has(path)))
      faults.add('it rewrites files');
    if (trace.isRisky) faults.add('it acts outside the project');
    for (const next of trace.commands.flatMap((command) => linesBehind(folderOf(folder, command), command)))
      if (pending.size < MOST_LINES) pending.set(`${next.folder.dir}\0${next.line}`, next);
  }

  for (const command of commands) {
    const line = [command.name, ...command.args].join(' ');
    if (REWRITES.test(line) || isFixingRuff(folderOf(folder, command), line)) faults.add('it rewrites files');
    if (WATCHES.test(line)) faults.add('it watches for changes and never ends');
  }
  const tools = commands.flatMap((command) => {
    const tool = toolOf(command.name, command.args);
    return tool ? { ecosystem: tool.ecosystem, purpose: tool.purpose, dir: folderOf(folder, command).dir } : [];
  });
  const usesBrowser = commands.some(({ name }) => name === 'playwright' || name === 'cypress');
  if (usesBrowser && !tools.some(({ purpose }) => purpose === 'test'))
    faults.add('it needs a browser and a running app');
  const missing = missingProgram(folder, commands, programs);
  return { tools, fault: [...faults][0] ?? whyHollow(folder, commands) ?? (missing && `${missing} is not installed`) };
}

function folderOf({ root }: Folder, { cwd }: TracedCommand): Folder {
  return new Folder(root, posix.relative(root, cwd) || '.');
}

/**
 * What a command runs that the judge does not follow: a script in each member of a workspace, or another
 * runner's task.
 */
function linesBehind(folder: Folder, { name, args }: TracedCommand): { folder: Folder; line: string }[] {
  const words = args.flatMap((arg) => arg.split(/[=,#]/));
  if (WORKSPACE_WIDE.test([name, ...args].join(' '))) {
    return membersOf(folder).flatMap(({ dir, json }) =>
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

/** A task with nothing behind it, or a script that passes whatever happens. */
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
  // Before the first `npm install`, the tools of a package's scripts are all still to come.
  const isBeforeInstall = !folder.upward().some((each) => each.has('node_modules'));
  return commands.flatMap((command, at) => {
    const { program, name, args } = command;
    const [here, before] = [folderOf(folder, command), commands[at - 1]];
    const tool = toolOf(name, args);
    const isWrapped = (inner?: TracedCommand, outer?: TracedCommand): boolean =>
      inner !== undefined &&
      outer !== undefined &&
      !/^(?:env|sh)$/.test(outer.name) &&
      outer.args.includes(inner.program) &&
      !/^(?:npm|pnpm|yarn|bun|make|just|task|composer)$/.test(outer.name);
    if (!tool && !RUNNERS.test(name)) return [];
    if (before?.name === 'python' && before.args.includes('-m') && !isWrapped(before, commands[at - 2]))
      return programs.hasModule(here, before.program, program) ? [] : program;
    const comesWithPackages = tool?.ecosystem === 'js' && isBeforeInstall;
    const isFound =
      programs.has(here, program) ||
      (first?.name === 'composer' && (here.has(`vendor/bin/${name}`) || !here.has('vendor')));
    return isWrapped(command, before) || comesWithPackages || isFound || /[\ufdd0-\ufddf]/.test(program) ? [] : program;
  })[0];
}
