import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Family, membersOf, type ProcessId, stoppedAmong } from './family.ts';
import { scriptsDir } from './shell-mark.ts';
import { signal, systemTable } from './table.ts';

// A ledger is named `<marker>.pids`. Each line is `<pid> <start time>`, and the first is the owner.
const SUFFIX = '.pids';

/** The processes that a steplamp which no longer runs has left stopped. */
export function findLeftFrozen(ledgerDir: string): number[] {
  return orphanedLedgers(ledgerDir).flatMap(({ family }) => stoppedAmong(membersOf(family, systemTable)));
}

/** Lets those processes go on, and returns their ids. */
export function releaseLeftFrozen(ledgerDir: string): number[] {
  return orphanedLedgers(ledgerDir).flatMap(({ file, family }) => {
    const members = membersOf(family, systemTable);
    // All of them, since one that has yet to take its stop signal still shows as running.
    for (const { pid } of members.toReversed()) signal(pid, 'SIGCONT');
    removeLedger(file, family.marker);
    return stoppedAmong(members);
  });
}

export function ledgerFile(ledgerDir: string, marker: string): string {
  return join(ledgerDir, encodeURIComponent(marker) + SUFFIX);
}

export function recordInLedger(file: string, processes: ProcessId[]): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, processes.map(({ pid, startedAt }) => `${pid} ${startedAt}\n`).join(''));
  } catch {
    // A full or read-only disk must not stand in the way of a halt. The watchdog still has the marker.
  }
}

export function removeLedger(file: string, marker: string): void {
  for (const path of [file, scriptsDir(dirname(file), marker)]) if (existsSync(path)) rmSync(path, { recursive: true });
}

/** The owner first. */
export function readLedger(file: string): [pid: number, startedAt: number][] {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return [...text.matchAll(/^(\d+) (\d+)\n/gm)].map(([, pid, startedAt]) => [Number(pid), Number(startedAt)]);
}

function orphanedLedgers(ledgerDir: string): { file: string; family: Family }[] {
  const names = existsSync(ledgerDir) ? readdirSync(ledgerDir).filter((name) => name.endsWith(SUFFIX)) : [];
  return names.flatMap((name) => {
    const file = join(ledgerDir, name);
    const [[pid, startedAt] = [0, 0], ...known] = readLedger(file);
    if (systemTable.get(pid)?.startedAt === startedAt) return [];
    const marker = decodeURIComponent(name.slice(0, -SUFFIX.length));
    return { file, family: { owner: { pid, startedAt }, marker, known: new Map(known) } };
  });
}
