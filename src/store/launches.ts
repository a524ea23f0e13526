import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning, ownIdentity, runningPid } from './claim.ts';
import { makeDir, namesIn, PRIVATE_DIR, readText, replaceFile } from './files.ts';

const OWNER_FILE = 'owner';

/** Makes this process's private folder, which goes when it exits, and clears away those that a crash left. */
export function openLaunchDir(stateDir: string): string {
  for (const pid of namesIn(launchesDir(stateDir)).map(Number)) {
    const owner = ownerOf(stateDir, pid);
    // A folder with no owner yet may belong to a launch that is starting this moment.
    const isLive = owner === undefined ? isRunning(pid) : runningPid(owner) !== undefined;
    if (!isLive || (pid === process.pid && owner === undefined)) closeLaunchDir(stateDir, pid);
  }
  const dir = launchDirOf(stateDir, process.pid);
  makeDir(launchesDir(stateDir), PRIVATE_DIR);
  makeDir(dir, PRIVATE_DIR);
  replaceFile(join(dir, OWNER_FILE), ownIdentity());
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
    .filter((pid) => runningPid(ownerOf(stateDir, pid) ?? '') === pid);
}

export function launchesDir(stateDir: string): string {
  return join(stateDir, 'launches');
}

export function launchDirOf(stateDir: string, pid: number): string {
  return join(launchesDir(stateDir), String(pid));
}

function ownerOf(stateDir: string, pid: number): string | undefined {
  return readText(join(launchDirOf(stateDir, pid), OWNER_FILE));
}
