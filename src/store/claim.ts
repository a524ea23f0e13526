import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { codeOf } from '../engine/errors.ts';
import { ifPresent } from './files.ts';

export type Claim = { held: true; release(options?: { forGood: boolean }): void } | { held: false; holder: number };

/**
 * Takes an exclusive claim on a name, which dies with its process. A dead holder's link is stepped over rather than
 * removed, since two processes that both removed it could both go on to win. Release it `forGood`, which clears those
 * links too, only once nobody can want the name again.
 */
export function claim(name: string): Claim {
  for (let slot = 0; ; ) {
    const link = `${name}.${slot}`;
    if (createLink(link)) {
      const release = ({ forGood } = { forGood: false }): void => {
        for (let each = slot; each >= (forGood ? 0 : slot); each--) rmSync(`${name}.${each}`, { force: true });
      };
      return { held: true, release };
    }
    const holder = holderOf(link);
    if (holder === undefined) continue;
    if (isRunning(holder)) return { held: false, holder };
    // It may have let go and exited since we looked.
    if (holderOf(link) === holder) slot++;
  }
}

export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

function createLink(link: string): boolean {
  try {
    symlinkSync(String(process.pid), link);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

function holderOf(link: string): number | undefined {
  return ifPresent(() => Number(readlinkSync(link)) || 0);
}
