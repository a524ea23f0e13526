import { readFileSync, rmSync, statSync } from 'node:fs';
import { uptime } from 'node:os';
import { createFile, ifPresent, readText } from './files.ts';

export type Claim = { held: true; release(options?: { forGood: boolean }): void } | { held: false; holder: number };

const NOBODY = 0;
const CLOCK_SLACK_MS = 60_000;
const ZOMBIE = /\) [ZX] [^)]*$/;

const heldFiles = new Set<string>();
process.once('exit', () => {
  for (const file of heldFiles) rmSync(file, { force: true });
});

/**
 * Takes an exclusive claim on a name, which dies with its process. A dead holder's file is stepped over rather than
 * removed, since two processes that both removed it could both go on to win. Release it `forGood`, which clears those
 * files too, only once nobody can want the name again.
 */
export function claim(name: string): Claim {
  for (let slot = 0; ; ) {
    const file = `${name}.${slot}`;
    if (createFile(file, String(process.pid))) {
      heldFiles.add(file);
      const release = ({ forGood } = { forGood: false }): void => {
        if (!heldFiles.delete(file)) return;
        for (let each = slot; each >= (forGood ? 0 : slot); each--) rmSync(`${name}.${each}`, { force: true });
      };
      return { held: true, release };
    }
    const holder = holderOf(file);
    if (holder === undefined) continue;
    if (isRunning(holder)) return { held: false, holder };
    // It may have let go and exited since we looked.
    if (holderOf(file) === holder) slot++;
  }
}

/** The running process that holds a claim. */
export function claimant(name: string): number | undefined {
  for (let slot = 0; ; slot++) {
    const holder = holderOf(`${name}.${slot}`);
    if (holder === undefined || isRunning(holder)) return holder;
  }
}

/** A killed process still answers signals until it is reaped, which in a container may be never. */
export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0) && !ZOMBIE.test(readText(`/proc/${pid}/stat`) ?? '');
  } catch {
    return false;
  }
}

/** A process id from before the machine started names some other process now. */
export function isFromThisBoot(path: string): boolean {
  return statSync(path).mtimeMs > Date.now() - uptime() * 1000 - CLOCK_SLACK_MS;
}

function holderOf(file: string): number | undefined {
  return ifPresent(() => (isFromThisBoot(file) && Number(readFileSync(file, 'utf8'))) || NOBODY);
}
