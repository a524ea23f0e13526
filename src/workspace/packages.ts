import { posix } from 'node:path';
import { splitCommand } from '../engine/argv.ts';
import type { Argv } from '../engine/manifest.ts';
import { isWithin } from '../engine/paths.ts';
import { findMembers, type Member, withDependents } from './members.ts';
import { readPackageJson } from './package-json.ts';

/** A command that runs one script in every package. */
interface Sweep {
  script: string;
  narrow(names: string[]): Argv | undefined;
}

/** Flags that say how to run and not where. With any other, we cannot tell what is selected. */
const HARMLESS =
  /^(?:--(?:if-present|parallel|stream|silent|sequential|no-bail|aggregate-output|topological(?:-dev)?|verbose|interlaced)|--(?:workspace-concurrency|reporter|jobs)=.+|-[sptvi]+)$/;
const PNPM_COMMANDS = /^(?:exec|install|i|add|remove|update|up|list|ls|outdated|publish|pack|rebuild|audit|why|dlx)$/;

/** Scopes each workspace-wide check to the changed packages and their dependents. The result lines up with `checks`. */
export async function narrowChecks(
  root: string,
  checks: readonly Argv[],
  changedPaths: readonly string[],
): Promise<Argv[]> {
  return checks.map((check) => {
    const argv = rootScriptOf(root, check) ?? check;
    const sweep = readSweep(argv);
    if (!sweep) return check;
    const members = findMembers(root, argv[0] ?? '');
    const affected = affectedBy(changedPaths, members);
    const names = affected.map(({ json }) => json.name ?? '');
    const runsSomething = affected.some(({ json }) => json.scripts[sweep.script]);
    if (!runsSomething || affected.length === members.length || !names.every((name) => /^[@\w][\w./-]*$/.test(name)))
      return check;
    return sweep.narrow(names) ?? check;
  });
}

/** None, where a change could reach packages in ways that their dependencies do not show. */
function affectedBy(paths: readonly string[], members: Member[]): Member[] {
  const owners = new Set<Member>();
  for (const path of paths) {
    const holders = members.filter(({ dir }) => dir !== '.' && isWithin(path, dir));
    if (holders.length === 0 || posix.basename(path) === 'package.json') return [];
    for (const holder of holders) owners.add(holder);
  }
  return withDependents(members, [...owners]);
}

/** The command behind `pnpm test`, where that is all that it runs. */
function rootScriptOf(root: string, [manager = '', ...args]: Argv): Argv | undefined {
  const [name, ...extra] = args[0] === 'run' ? args.slice(1) : args;
  if (!/^(?:pnpm|npm|yarn)$/.test(manager) || !name || extra.length > 0) return undefined;
  const scripts = readPackageJson(root)?.scripts ?? {};
  if (scripts[`pre${name}`] || scripts[`post${name}`]) return undefined;
  try {
    return splitCommand(scripts[name] ?? '');
  } catch {
    return undefined;
  }
}

function readSweep([manager, ...args]: Argv): Sweep | undefined {
  const each = (flag: string, names: string[]): string[] => names.map((name) => `${flag}=${name}`);
  if (manager === 'pnpm') {
    const { script, rest } = splitSweep(args, /^(?:-r|--recursive)$/) ?? {};
    const isOwnFlag = args.findIndex((arg) => /^(?:-r|--recursive)$/.test(arg)) < args.indexOf(script ?? '');
    if (!script || !rest || !isOwnFlag || (PNPM_COMMANDS.test(script) && !rest.includes('run'))) return undefined;
    return { script, narrow: (names) => ['pnpm', ...each('--filter', names), ...rest] };
  }
  if (manager === 'npm') {
    const { script, rest } = splitSweep(args, /^(?:-ws|--ws|--workspaces)$/) ?? {};
    if (!script || !rest?.some((arg) => /^(?:run|run-script|test)$/.test(arg))) return undefined;
    return { script, narrow: (names) => ['npm', ...each('--workspace', names), ...rest] };
  }
  if (manager !== 'yarn' || args[0] !== 'workspaces') return undefined;
  if (args[1] === 'run' && args[2]) {
    return {
      script: args[2],
      narrow: (names) => (names.length === 1 ? ['yarn', 'workspace', ...names, ...args.slice(1)] : undefined),
    };
  }
  const { script, rest } = (args[1] === 'foreach' && splitSweep(args.slice(2), /^(?:-A|--all)$/)) || {};
  if (!script || !rest) return undefined;
  return {
    script,
    narrow: (names) => ['yarn', 'workspaces', 'foreach', '--all', ...each('--include', names), ...rest],
  };
}

/** Takes out the flag that means "everywhere", if the rest is just a script and harmless flags. */
function splitSweep(args: string[], everywhere: RegExp): { script: string; rest: string[] } | undefined {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const flag = own.findIndex((arg) => everywhere.test(arg));
  const [script, ...unknown] = own.filter(
    (arg, at) => at !== flag && !HARMLESS.test(arg) && !/^run(?:-script)?$/.test(arg),
  );
  return flag < 0 || !script || unknown.length > 0 ? undefined : { script, rest: args.toSpliced(flag, 1) };
}
