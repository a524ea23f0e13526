import { tmpdir } from 'node:os';
import { isWithin } from '../../engine/paths.ts';
import type { JudgeContext } from '../ruling.ts';
import { followLinks } from './disk.ts';

/** The context's folders, with symlinks followed. */
export interface Places {
  root: string;
  home: string;
  protectedDirs: string[];
}

const TEMP_DIRS = [...new Set(['/tmp', '/var/tmp', '/dev/shm', tmpdir()].map((dir) => followLinks(dir)))];
const DEVICES = /^\/dev\/(?:null|zero|tty|std(?:in|out|err)|fd\/.*)$|^\/proc\/self\/fd\//;
const HOME_SCRATCH = /^(?:\.cache|\.npm|Library\/Caches)\/[^*]/;

/** Files that decide what Claude may do, or that run code the next time Claude or git starts. */
const CONTROLS = [
  /(?:^|\/)\.claude(?:\/(?:settings[^/]*\.json|(?:hooks|plugins|dev-mods)(?:\/.*)?|skills(?:\/[^/]+(?:\/(?:hooks|\.claude-plugin)(?:\/.*)?)?)?))?$/i,
  /(?:^|\/)(?:\.claude\.json|\.mcp\.json|managed-settings\.json)$/i,
  /(?:^|\/)\.git\/(?:modules\/.*\/)?(?:hooks(?:\/.*)?|config(?:\.worktree)?|info\/(?:exclude|attributes))$/i,
];

const known = new Map<string, Places>();

export function placesOf({ root, home, protectedDirs }: JudgeContext): Places {
  const key = [root, home, ...protectedDirs].join('\0');
  const places = known.get(key) ?? {
    root: followLinks(root),
    home: followLinks(home),
    protectedDirs: protectedDirs.map((dir) => followLinks(dir.startsWith('/') ? dir : `${root}/${dir}`)),
  };
  known.set(key, places);
  return places;
}

/** `path` relative to `folder`, when it is inside. */
export function below(path: string, folder: string): string | undefined {
  if (folder === '/') return path.slice(1) || '.';
  return isWithin(path, folder) ? path.slice(folder.length + 1) || '.' : undefined;
}

export function isDevice(path: string): boolean {
  return DEVICES.test(path);
}

/** For a path outside the project. A home folder is no scratch space even where it lies in the temp folder. */
export function isScratch(path: string, { home }: Places): boolean {
  const temp = TEMP_DIRS.find((dir) => isWithin(path, dir));
  const inHome = below(path, home);
  if (inHome !== undefined && !(temp && isWithin(temp, home))) return HOME_SCRATCH.test(inHome);
  return temp !== undefined;
}

/** Compared without case, because macOS would treat `.STEPLAMP` as the same folder. */
export function isGuarded(path: string, { protectedDirs }: Places): boolean {
  return protectedDirs.some((dir) => isWithin(path.toLowerCase(), dir.toLowerCase()));
}

export function isTempRoot(path: string): boolean {
  return TEMP_DIRS.includes(path);
}

export function isControlFile(path: string): boolean {
  return CONTROLS.some((pattern) => pattern.test(path));
}

export function shown(path: string, { root, home }: Places): string {
  const inHome = below(path, home);
  return below(path, root) ?? (inHome === undefined ? path : `~/${inHome}`.replace(/\/\.$/, ''));
}
