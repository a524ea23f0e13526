import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isFromThisBoot, isRunning } from './claim.ts';
import { ifPresent, namesIn, PRIVATE_DIR } from './files.ts';

/** Makes this process's private folder, which goes when it exits, and clears away those that a crash left. */
export function openLaunchDir(stateDir: string): string {
  const live = supervisorPids(stateDir).filter((pid) => pid !== process.pid);
  for (const pid of namesIn(launchesDir(stateDir)).map(Number)) if (!live.includes(pid)) closeLaunchDir(stateDir, pid);
  const dir = launchDirOf(stateDir, process.pid);
  mkdirSync(dir, { recursive: true, mode: PRIVATE_DIR });
  process.once('exit', () => closeLaunchDir(stateDir, process.pid));
  return dir;
}

export function closeLaunchDir(stateDir: string, pid: number): void {
  rmSync(launchDirOf(stateDir, pid), { recursive: true, force: true });
}

/** Every process of this user's that supervises a Claude now. */
export function supervisorPids(stateDir: string): number[] {
  return namesIn(launchesDir(stateDir))
    .map(Number)
    .filter((pid) => isRunning(pid) && ifPresent(() => isFromThisBoot(launchDirOf(stateDir, pid))));
}

export function launchesDir(stateDir: string): string {
  return join(stateDir, 'launches');
}

export function launchDirOf(stateDir: string, pid: number): string {
  return join(launchesDir(stateDir), String(pid));
}
