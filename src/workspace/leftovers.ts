import { signal, systemTable } from '../terminal/processes/table.ts';

export function signalGroup(leader: number, name: NodeJS.Signals): void {
  signal(-leader, name);
}

/** Ends the processes that inherited a variable whose name and value are both `marker`, even outside their group. */
export function endMarked(marker: string): void {
  const pids = systemTable.list().map(({ pid }) => pid);
  for (const pid of systemTable.marked(pids, marker, marker)) signal(pid, 'SIGKILL');
}
