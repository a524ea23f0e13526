import { posix } from 'node:path';
import { isWithin } from '../../engine/paths.ts';
import { entryAt, followLinks } from './disk.ts';

/** Where Claude Code keeps its plans, task lists and memory, unless a setting moves them. */
export function notesUnder(configDir: string): string[] {
  return ['plans', 'todos', 'projects/*/memory'].map((name) => posix.join(configDir, name));
}

/**
 * Whether a path, with its symlinks followed, is one of Claude Code's own notes, which are exempt from the scope. If
 * the notes folder is inside the project, only Markdown files created since steplamp started count.
 */
export function isClaudesNote(
  path: string,
  context: { root: string; home: string; notesDirs?: string[] },
  since = performance.timeOrigin,
): boolean {
  const { root, home, notesDirs = notesUnder(`${home}/.claude`) } = context;
  return notesDirs.some((dir) => {
    const [given = '', belowAnyName] = dir.split('/*/');
    const folder = followLinks(given);
    if (!isWithin(path, folder)) return false;
    if (belowAnyName) return isWithin(path.slice(folder.length + 1).replace(/^[^/]*\/?/, ''), belowAnyName);
    if (!isWithin(folder, followLinks(root))) return true;
    return path.endsWith('.md') && (entryAt(path)?.birthtimeMs ?? since) >= since;
  });
}
