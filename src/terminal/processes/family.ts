import { setTimeout as sleep } from 'node:timers/promises';
import { type ProcessInfo, type ProcessTable, signal } from './table.ts';

export type ProcessId = Pick<ProcessInfo, 'pid' | 'startedAt'>;

/** What a session started: its known members, whatever carries its marker, and all their descendants. */
export interface Family {
  owner: ProcessId;
  marker: string;
  /** The environment variable that holds the marker, if not the session's. */
  variable?: string;
  /** Start times by process id. */
  known: Map<number, number>;
  /** Takes in some of the owner's children, whatever their environment shows. */
  isOwnChild?(info: ProcessInfo): boolean;
}

const GRACE_MS = 2000;
const GIVE_UP_MS = 4000;

interface Search {
  /** Lets a table that reads processes one by one leave out the rest. */
  isLikely?(pid: number): boolean;
  /** False finds only the known members and their descendants. */
  byMarker?: boolean;
}

/** Parents come before their children. Neither the owner nor the caller is ever a member. */
export function membersOf(
  family: Family,
  table: ProcessTable,
  { isLikely, byMarker = true }: Search = {},
): ProcessInfo[] {
  const { owner, marker, variable, known, isOwnChild } = family;
  const candidates = table
    .list(isLikely)
    .filter(({ pid }) => pid !== owner.pid && pid !== process.pid)
    .sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
  const members = new Map<number, ProcessInfo>();
  const others = (): ProcessInfo[] => candidates.filter(({ pid }) => !members.has(pid));
  const admit = (belongs: (info: ProcessInfo) => unknown): void => {
    // Start times are coarse and ids wrap around, so a child may be listed before its parent.
    for (let size = -1; size < members.size; ) {
      size = members.size;
      for (const info of others()) {
        if (belongs(info) || members.has(info.parent) || members.has(info.group)) members.set(info.pid, info);
      }
    }
  };

  admit((info) => known.get(info.pid) === info.startedAt || isOwnChild?.(info));
  if (byMarker) {
    const newer = others().flatMap(({ pid, startedAt }) => (startedAt >= owner.startedAt ? pid : []));
    const marked = new Set(table.marked(newer, marker, variable));
    admit(({ pid }) => marked.has(pid));
  }
  return [...members.values()];
}

/**
 * The ids of those that are stopped. A shell that has called `vfork` shows as waiting, not stopped, for as long as its child is
 * stopped, and takes its own stop signal only once the child goes on.
 */
export function stoppedAmong(processes: ProcessInfo[]): number[] {
  const heldParents = new Set(processes.flatMap(({ state, parent }) => (state === 'T' ? parent : [])));
  return processes.flatMap(({ pid, state }) => (state === 'T' || (state === 'D' && heldParents.has(pid)) ? pid : []));
}

/** Asks every member to end, frozen or not, and kills those that are still there after two seconds. */
export async function endFamily(family: Family, table: ProcessTable): Promise<void> {
  const asked = new Set<number>();
  const outOfReach = new Set<number>();
  const began = performance.now();
  for (let waited = 0; waited < GIVE_UP_MS; waited = performance.now() - began) {
    const members = membersOf(family, table).filter(({ pid }) => !outOfReach.has(pid));
    if (members.length === 0) return;
    const isOverdue = waited > GRACE_MS;
    const due = members.filter(({ pid }) => isOverdue || !asked.has(pid));
    for (const { pid, startedAt } of due) {
      family.known.set(pid, startedAt);
      asked.add(pid);
      if (!signal(pid, isOverdue ? 'SIGKILL' : 'SIGTERM')) outOfReach.add(pid);
    }
    for (const { pid } of due) signal(pid, 'SIGCONT');
    await sleep(15);
  }
}
