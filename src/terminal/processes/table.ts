// Not execa: the halt key and the quickest verbs load this file, and execa would double their start-up.
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';

export const MARKER_VARIABLE = 'STEPLAMP_SESSION';
export const PANE_VARIABLE = 'STEPLAMP_PANE';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** The first letter of what `ps` shows: `T` is stopped, `R` is running. */
  state: string;
  /** Tells a process from a later one with the same id. Comparable only within one table. */
  startedAt: number;
}

/** The living processes. Zombies are left out. */
export interface ProcessTable {
  /** `isLikely` lets a table that reads processes one by one leave out the rest. */
  list(isLikely?: (pid: number) => boolean): ProcessInfo[];
  get(pid: number): ProcessInfo | undefined;
  /** Returns a test for whether a process has the marker in its environment. */
  carrying(marker: string, variable?: string): (pid: number) => boolean;
  /** The ids in use, where that is cheap to tell. */
  ids(): number[];
}

const statBuffer = Buffer.alloc(1024);

export const procTable: ProcessTable = {
  ids: () => readdirSync('/proc').map(Number).filter(Boolean),
  list: (isLikely = () => true) => procTable.ids().flatMap((pid) => (isLikely(pid) && procTable.get(pid)) || []),
  get: (pid) =>
    unlessGone(() => {
      const fd = openSync(`/proc/${pid}/stat`, 'r');
      try {
        const stat = statBuffer.toString('latin1', 0, readSync(fd, statBuffer));
        const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
        return living(pid, fields, Number(fields[19]));
      } finally {
        closeSync(fd);
      }
    }),
  carrying:
    (marker, variable = MARKER_VARIABLE) =>
    (pid) =>
      unlessGone(() => readFileSync(`/proc/${pid}/environ`).includes(`${variable}=${marker}\0`)) ?? false,
};

export const psTable: ProcessTable = {
  ids: () => [],
  list: () => describeWithPs(['-A']),
  get: (pid) => describeWithPs(['-p', String(pid)])[0],
  carrying(marker, variable = MARKER_VARIABLE) {
    const showEnvironment = process.platform === 'darwin' ? '-E' : 'e';
    const lines = ps(['-A', '-ww', showEnvironment, '-o', 'pid=,command=']);
    const marked = lines.filter((line) => `${line} `.includes(` ${variable}=${marker} `));
    const pids = new Set(marked.map((line) => Number.parseInt(line, 10)));
    return (pid) => pids.has(pid);
  },
};

export const systemTable: ProcessTable = process.platform === 'linux' ? procTable : psTable;

export function isAlive(pid: number): boolean {
  return systemTable.get(pid) !== undefined;
}

/** The parent, its parent and so on. */
export function ancestorsOf(pid: number, table = systemTable): number[] {
  const parent = table.get(pid)?.parent;
  return parent ? [parent, ...ancestorsOf(parent, table)] : [];
}

/** False if the process has gone or is not ours to signal. */
export function signal(pid: number, name: NodeJS.Signals): boolean {
  return unlessGone(() => process.kill(pid, name)) ?? false;
}

function describeWithPs(selection: string[]): ProcessInfo[] {
  return ps([...selection, '-o', 'pid=,state=,ppid=,pgid=,lstart=']).flatMap((line) => {
    const [pid, ...fields] = line.trim().split(/\s+/);
    return living(Number(pid), fields, Date.parse(`${fields.slice(3).join(' ')} UTC`)) ?? [];
  });
}

function ps(args: string[]): string[] {
  const env = { PATH: '/bin:/usr/bin', LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error } = spawnSync('ps', args, { env, encoding: 'latin1', maxBuffer: Number.POSITIVE_INFINITY });
  if (error) throw error;
  return stdout.split('\n').filter(Boolean);
}

function living(pid: number, [state = 'Z', parent, group]: string[], startedAt: number): ProcessInfo | undefined {
  if (/^[ZX]/.test(state)) return undefined;
  return { pid, state: state.charAt(0), parent: Number(parent), group: Number(group), startedAt };
}

function unlessGone<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
