import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { listSome } from '../../engine/text.ts';
import { followLinks } from '../../judge/paths/disk.ts';
import { namesIn } from '../../store/files.ts';
import { DiskCache } from '../disk-cache.ts';
import { type Mount, type Needs, type Plan, planMounts } from './mounts.ts';
import {
  accessAt,
  ancestorsOf,
  defaultRules,
  homeOf,
  openWhole,
  pathsIn,
  placesOfCheckout,
  type Rules,
} from './places.ts';
import type { FenceSupport } from './probe.ts';
import { pathToOpen, refusedPaths } from './refusals.ts';

/** What a command may change, beyond the defaults of `places.ts`. All paths are absolute. */
export interface Fence {
  support: FenceSupport;
  /** The project. */
  root: string;
  env: NodeJS.ProcessEnv;
  /** Further folders to work in, such as added folders and `target_repos`. */
  workFolders?: string[];
  /** What no snapshot could bring back, though it lies in an open folder. */
  closed?: string[];
  /** steplamp's journals, snapshots and key. */
  state?: string[];
  /** What the person has opened. It outranks `closed`, but not `state`. */
  opened?: string[];
  /** What earlier commands made in closed folders, and so may change again. Each command adds to it. */
  made?: Set<string>;
  /** Refuses new entries in closed folders too, as Claude's own sandbox does. */
  isStrict?: boolean;
  /** Protects git's folder, which has to stay open. It needs no fence program. */
  guardGit?: GitGuard;
}

/**
 * Call this before a command to back up `.git`. The returned function repairs any damage, and gives a message if it
 * did.
 */
export type GitGuard = () => Promise<() => string | undefined>;

export interface FencedCommand {
  /** The words to put before the command. */
  prefix: string[];
  /** The read-only paths inside the project and the other folders to work in. */
  closed: string[];
  /** Call once it has ended. Says what its output shows to have been refused. */
  finish(output: string, cwd: string): Refused | undefined;
}

export interface Refused {
  /** What would have to be opened. Empty where the output names no path. */
  paths: string[];
  /** One sentence that names them and gives the reason. */
  why: string;
}

/** About 10 ms of bubblewrap's time. */
const MOST_MOUNTS = 45;
const MOST_ENTRIES_IN_HOME = 40;
const MOST_CLOSED = 30;
const MOST_ENTRIES = 300;
/** ssh makes its control sockets here, and gpg its lock files. */
const GROWING_IN_HOME = ['.ssh', '.gnupg'];

const plans = new DiskCache<Plan>();

/** Plans one command's fence from the disk as it is now. Undefined where there is no fence. */
export function fenceCommand(fence: Fence): FencedCommand | undefined {
  const { program } = fence.support;
  if (!program) return undefined;
  const { mounts, growable } = planFor(fence);
  return {
    prefix: program.prefix(mounts),
    closed: closedInWorkFolders(fence, mounts),
    finish(output, cwd) {
      for (const [dir, before] of growable) {
        const entries = namesIn(dir).map((name) => join(dir, name));
        for (const path of entries) if (!before.includes(path) && followLinks(path) === path) fence.made?.add(path);
      }
      const paths = refusedPaths(output, cwd, mounts)?.map((path) => pathToOpen(path, homeOf(fence.env)));
      // Nobody can open steplamp's own state, so there is nothing to ask about.
      if (!paths || paths.some((path) => fence.state?.some((dir) => isWithin(path, dir)))) return undefined;
      return { paths: [...new Set(paths)], why: explain(fence, [...new Set(paths)]) };
    },
  };
}

/** Why no command may run, where the config requires a fence that this machine cannot give. */
export function whyFenceIsMissing({ mode, status }: FenceSupport): string | undefined {
  return mode === 'required' && status.state !== 'on'
    ? `The config says "fence: required", but ${status.detail}. See: steplamp doctor`
    : undefined;
}

/** A list of closed paths can have no exceptions, so one that holds the project or its git folder is left out. */
function closedInWorkFolders({ root, workFolders = [], opened = [] }: Fence, mounts: Mount[]): string[] {
  const needed = mounts.filter(({ path, isWritable }) => isWritable && !opened.includes(path));
  const dirs = [root, ...workFolders].map((dir) => followLinks(dir));
  const isWorkedIn = (path: string): boolean => dirs.some((dir) => isWithin(path, dir));
  return mounts.flatMap(({ path, isWritable }) =>
    !isWritable && isWorkedIn(path) && !needed.some((open) => isWithin(open.path, path)) ? path : [],
  );
}

function planFor(fence: Fence): Plan {
  const { root, env, workFolders = [], closed = [], state = [], opened = [], made = [], isStrict } = fence;
  const given = [[root], workFolders, closed, state, opened, [...made], pathsIn(env)];
  const key = JSON.stringify([given, isStrict]);
  const known = plans.get(key);
  if (known) return known;
  const since = Date.now();
  const [rules, needs] = [rulesOf(fence), needsOf(fence)];
  const plan = planMounts(rules, needs);
  // The files of these folders decide some rules: git's own folder, dependencies and lockfiles.
  const looksInto = [root, ...workFolders].map((dir) => join(dir, '.git'));
  const paths = [...given.flat(), ...looksInto, ...rules.keys(), ...needs.growable.keys()];
  plans.set(key, plan, [...plan.growable.keys(), ...paths.flatMap(ancestorsOf)], since);
  return plan;
}

function rulesOf({
  root,
  env,
  workFolders = [],
  closed = [],
  state = [],
  opened = [],
  made = new Set(),
}: Fence): Rules {
  const rules = defaultRules(root, env);
  for (const path of workFolders.flatMap(placesOfCheckout)) rules.set(followLinks(path), 'open');
  for (const path of made) if (accessAt(rules, path) === 'closed') rules.set(path, 'open');
  for (const path of fewerPaths(closed, root)) rules.set(followLinks(path), 'closed');
  for (const path of opened) openWhole(rules, followLinks(path));
  for (const path of state) rules.set(followLinks(path), 'closed');
  return rules;
}

/** Each closed path needs a mount. When there are too many, whole folders are closed instead of their files. */
function fewerPaths(paths: string[], root: string): string[] {
  if (paths.length <= MOST_CLOSED) return paths;
  const topOf = (path: string): string => relative(root, path).replace(/^((?:\.\.\/)*[^/]+).*/s, '$1');
  const counts = new Map<string, number>();
  const liftable = paths.filter((path) => join(root, topOf(path)) !== path);
  for (const path of liftable) counts.set(topOf(path), (counts.get(topOf(path)) ?? 0) + 1);
  const [[fullest, count] = ['', 0]] = [...counts].sort(([, first], [, second]) => second - first);
  if (count < 2) return paths;
  const inFullest = liftable.filter((path) => topOf(path) === fullest);
  const deepest = inFullest.reduce((most, path) => Math.max(most, path.split('/').length), 0);
  const lifted = new Set(inFullest.filter((path) => path.split('/').length === deepest));
  return fewerPaths([...new Set(paths.map((path) => (lifted.has(path) ? dirname(path) : path)))], root);
}

function needsOf({ root, env, opened = [], isStrict }: Fence): Needs {
  const home = homeOf(env);
  // An opened file may be new, or be saved by renaming another over it.
  const besideOpened = opened
    .map((path) => followLinks(path))
    .filter((path) => !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .flatMap((path) => ancestorsOf(path).findLast(existsSync) ?? []);
  // pnpm links from its store into the project, and makes a second store if the two are on different mounts.
  const onOneMount = existsSync(join(root, 'pnpm-lock.yaml'))
    ? [followLinks(root), join(home, '.local/share/pnpm')].flatMap(ancestorsOf)
    : [];
  const needed = [
    ...besideOpened,
    ...(isStrict ? [] : [...onOneMount, ...GROWING_IN_HOME.map((name) => join(home, name))]),
  ];
  const growable = new Map(needed.map((dir) => [dir, MOST_ENTRIES]));
  if (!isStrict && !growable.has(home)) growable.set(home, MOST_ENTRIES_IN_HOME);
  return { growable, mostMounts: isStrict ? 0 : MOST_MOUNTS };
}

function explain({ root }: Fence, paths: string[]): string {
  if (paths.length === 0)
    return "steplamp's fence stopped this command. Inside it, files outside the project are read-only, and sudo does not work.";
  const isInProject = paths.every((path) => isWithin(path, root));
  const kind = isInProject ? 'a part of the project that steplamp has no copy of' : 'files outside the project';
  return `steplamp's fence refused a write to ${listSome(paths)}, because a change to ${kind} could not be taken back.`;
}
