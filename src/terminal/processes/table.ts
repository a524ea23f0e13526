// Not execa: the halt key and the quickest verbs load this file, and execa would double their start-up.
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { isScriptOf, MARK_DESCRIPTOR } from './shell-mark.ts';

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
  /** Those of `pids` that have the marker in their environment, or hold its shell script open. */
  marked(pids: number[], marker: string, variable?: string): number[];
  /** Each look-up starts a program and reads one snapshot, so a halt makes as few as it can. */
  isSlow: boolean;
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
  marked: (pids, marker, variable = MARKER_VARIABLE) =>
    pids.filter(
      (pid) =>
        unlessGone(() => readFileSync(`/proc/${pid}/environ`).includes(`${variable}=${marker}\0`)) ||
        unlessGone(() => isScriptOf(readlinkSync(`/proc/${pid}/fd/${MARK_DESCRIPTOR}`), marker)),
    ),
  isSlow: false,
};

/** The table as macOS gives it, through the `ps` and `lsof` that are found in `path`. */
export function macTable(path = '/bin:/usr/bin:/usr/sbin'): ProcessTable {
  function run(program: string, args: string[]): string[] {
    const env = { PATH: path, LC_ALL: 'C', TZ: 'UTC' };
    const { stdout, error } = spawnSync(program, args, { env, encoding: 'latin1', maxBuffer: Infinity });
    if (error) throw error;
    return stdout.split('\n').filter(Boolean);
  }
  const describe = (...selection: string[]): ProcessInfo[] =>
    run('ps', [...selection, '-o', 'pid=,state=,ppid=,pgid=,lstart=']).flatMap((line) => {
      const [pid, ...fields] = line.trim().split(/\s+/);
      return living(Number(pid), fields, Date.parse(`${fields.slice(3).join(' ')} UTC`)) ?? [];
    });
  return {
    ids: () => [],
    list: () => describe('-A'),
    get: (pid) => describe('-p', String(pid))[0],
    marked(pids, marker, variable = MARKER_VARIABLE) {
      if (pids.length === 0) return [];
      const found = run('ps', ['-ww', '-E', '-p', pids.join(), '-o', 'pid=,command='])
        .filter((line) => `${line} `.includes(` ${variable}=${marker} `))
        .map((line) => Number.parseInt(line, 10));
      let holder = 0;
      // Each process is a line `p<pid>`, followed by `n<path>` for its open file.
      for (const line of run('lsof', ['-nPw', '-Fpn', '-a', '-p', pids.join(), '-d', String(MARK_DESCRIPTOR)])) {
        if (line.startsWith('p')) holder = Number(line.slice(1));
        else if (isScriptOf(line, marker)) found.push(holder);
      }
      return found;
    },
    isSlow: true,
  };
}

export const systemTable: ProcessTable = process.platform === 'linux' ? procTable : macTable();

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
