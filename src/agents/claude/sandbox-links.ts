import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_DIR } from '../../store/files.ts';

// The fence cannot start inside Claude's own sandbox, so the sandbox is told what to keep read-only. Claude Code reads
// our settings only once, but follows the symlinks in `denyWrite` anew for each command. So the settings name a fixed
// set of links, and each call points those at what is closed to it.

const MOST_LINKS = 100;

/** For `sandbox.filesystem.denyWrite`. A link that does not exist denies nothing. */
export function sandboxLinks(dir: string): string[] {
  return Array.from({ length: MOST_LINKS }, (_, at) => join(dir, 'closed', String(at)));
}

/** Gives the function that makes these paths, and no others, read-only to the next sandboxed command. */
export function sandboxCloser(dir: string): (paths: string[]) => void {
  const links = sandboxLinks(dir);
  const targets: (string | undefined)[] = [];
  return (paths) => {
    for (const [at, link] of links.entries()) {
      const path = paths[at];
      if (path === targets[at]) continue;
      mkdirSync(join(dir, 'closed'), { recursive: true, mode: PRIVATE_DIR });
      rmSync(link, { recursive: true, force: true });
      if (path !== undefined) symlinkSync(path, link);
      targets[at] = path;
    }
  };
}
