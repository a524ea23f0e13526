import { setTimeout as sleep } from 'node:timers/promises';
import { type ProcessInfo, type ProcessTable, signal } from './table.ts';

export type ProcessId = Pick<ProcessInfo, 'pid' | 'startedAt'>;

/** What a session started: its known members, whatever carries its marker, and all their offspring. */
export interface Family {
  owner: ProcessId;
  marker: string;
  /** The environment variable that holds the marker, if not the session's. */
  variable?: string;
  /** Start times by process id. */
  known: Map<number, number>;
}

const GRACE_MS = 2000;
const GIVE_UP_MS = 4000;

/** Parents come before their children. Neither the owner nor the caller is ever a member. */
export function membersOf(family: Family, table: ProcessTable, isLikely?: (pid: number) => boolean): ProcessInfo[] {
  const { owner, marker, known } = family;
  const candidates = table
    .list(isLikely)
    .filter(({ pid }) => pid !== owner.pid && pid !== process.pid)
    .sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
  const isMarked = table.carrying(marker, family.variable);
  const members = new Map<number, ProcessInfo>();
  const admit = (belongs: (info: ProcessInfo) => boolean): void => {
    for (const info of candidates) if (!members.has(info.pid) && belongs(info)) members.set(info.pid, info);
  };
  const isOffspring = ({ parent, group }: ProcessInfo): boolean => members.has(parent) || members.has(group);

  admit(
    (info) =>
      known.get(info.pid) === info.startedAt ||
      isOffspring(info) ||
      (info.startedAt >= owner.startedAt && isMarked(info.pid)),
  );
  // Start times are coarse and ids wrap around, so a child may have been listed before its parent.
  for (let size = 0; size < members.size; admit(isOffspring)) size = members.size;
  return [...members.values()];
}

/**
 * Those that stand still. A shell that has called `vfork` shows as waiting, not stopped, for as long as its child is
 * stopped, and takes its own stop signal only once the child goes on.
 */
export function stoppedAmong(processes: ProcessInfo[]): number[] {
  const heldParents = new Set(processes.flatMap(({ state, parent }) => (state === 'T' ? parent : [])));
  return processes.flatMap(({ pid, state }) => (state === 'T' || (state === 'D' && heldParents.has(pid)) ? pid : []));
}

/** Asks every member to end, frozen or not, and kills those that outstay a short grace. */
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
