import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { isAlive, systemTable } from '../terminal/processes/table.ts';
import { createFile, readText } from './files.ts';

export type Claim = { held: true; release(options?: { forGood: boolean }): void } | { held: false; holder: number };

const POLL_MS = 20;

const heldFiles = new Set<string>();
process.once('exit', () => {
  for (const file of heldFiles) rmSync(file, { force: true });
});

/**
 * Takes a cross-process lock, which is freed when its process ends. A dead holder's file is skipped, not deleted: two
 * processes that both deleted it could both get the lock. Releasing with `forGood` deletes those files too, so use it
 * only if the name will never be claimed again.
 */
export function claim(name: string): Claim {
  for (let slot = 0; ; ) {
    const file = `${name}.${slot}`;
    if (createFile(file, ownIdentity())) {
      heldFiles.add(file);
      const release = ({ forGood } = { forGood: false }): void => {
        if (!heldFiles.delete(file)) return;
        for (let each = slot; each >= (forGood ? 0 : slot); each--) rmSync(`${name}.${each}`, { force: true });
      };
      return { held: true, release };
    }
    const identity = readText(file);
    if (identity === undefined) continue;
    const holder = runningPid(identity);
    if (holder !== undefined) return { held: false, holder };
    // Read again: the holder may have released the claim and exited, and another process taken this slot.
    if (readText(file) === identity) slot++;
  }
}

/** Resolves to the function that releases the claim. */
export async function waitForClaim(name: string, signal?: AbortSignal): Promise<() => void> {
  for (; ; await setTimeout(POLL_MS)) {
    signal?.throwIfAborted();
    const turn = claim(name);
    if (turn.held) return () => turn.release();
  }
}

/** Blocks for a millisecond, between tries at a claim that is held only briefly. */
export function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
}

/** The running process that holds a claim. */
export function claimant(name: string): number | undefined {
  for (let slot = 0; ; slot++) {
    const identity = readText(`${name}.${slot}`);
    if (identity === undefined) return undefined;
    const holder = runningPid(identity);
    if (holder !== undefined) return holder;
  }
}

/** A killed process that has not been reaped yet is not running. */
export function isRunning(pid: number): boolean {
  return pid > 0 && isAlive(pid);
}

let own: string | undefined;
let bootId: string | undefined;

/** An id for this process that stays unique even if its pid is reused. It is safe to use as a file name. */
export function ownIdentity(): string {
  own ??= identityOf(process.pid) ?? '';
  return own;
}

/** The id of the process that `identity` names, if that very process still runs. */
export function runningPid(identity: string): number | undefined {
  const pid = Number.parseInt(identity, 10);
  return pid > 0 && identity === (pid === process.pid ? ownIdentity() : identityOf(pid)) ? pid : undefined;
}

/**
 * Combines the pid, its start time and the boot id. It uses no clock, since WSL's uptime stops while the host sleeps
 * and the time of day can be changed.
 */
function identityOf(pid: number): string | undefined {
  // Linux counts a start time from boot, so the same one can recur after a reboot.
  bootId ??= readText('/proc/sys/kernel/random/boot_id')?.slice(0, 8) ?? '';
  const startedAt = systemTable.get(pid)?.startedAt;
  return startedAt === undefined ? undefined : `${pid}-${startedAt}-${bootId}`;
}
