import { dirname, join, relative, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { isWithin } from '../../engine/paths.ts';
import { followLinks } from '../../judge/paths/disk.ts';
import type { Mount } from './mounts.ts';

// The system reports a refused write only as an error code, so the path has to be read from the command's output.
// That is a guess, and serves only to explain the refusal and to ask the person.

const REFUSED =
  /EROFS|EBUSY|EPERM|read-only file system|resource busy|operation not permitted|readonly database|read-only database/i;
/** Removing a folder fails like this if something in it is mounted, and some tools then name only the folder. */
const BUSY = /EBUSY|resource busy/i;
/** Errors that almost always come from the fence. */
const SURELY_REFUSED = /EROFS|read-only file system|"no new privileges" flag|sudo.* must be owned by uid 0/i;
/** A quoted name, a path or a name that ends at a colon, or any other word with a slash in it. */
const WORDS =
  /['"‘`]([^'"’`]+)['"’`]|(?<=^|\s)([~/.][^:'"‘]+|[^\s:'"‘]+)(?=: [A-Zr])|(?<=^|[\s(])([^\s'"‘’`:,()]*\/[^\s'"‘’`:,()]+)/g;
const MOST_LINES = 50;
const TOOL_FOLDER =
  /^(?:\.config\/[^/]+|\.local\/(?:share|state)\/[^/]+|\.(?!ssh|gnupg|aws|claude|config|local)[^/]+)(?=\/)/;

/** The read-only paths that a command complains of, or none if it names none. Undefined if nothing was refused. */
export function refusedPaths(output: string, cwd: string, mounts: Mount[]): string[] | undefined {
  const lines = stripVTControlCharacters(output).split('\n');
  // Some tools put the path a line or two above the cause.
  const complaints = lines.flatMap((line, at) =>
    REFUSED.test(line) ? [lines.slice(Math.max(0, at - 4), at + 1)] : [],
  );
  const pathsIn = (line: string): string[] =>
    [...line.slice(0, 2000).matchAll(WORDS)]
      .map(([, quoted, labelled, bare]) => followLinks(resolve(cwd, quoted ?? labelled ?? bare ?? '')))
      .flatMap((path) => (isReadOnly(mounts, path) ? path : BUSY.test(line) ? readOnlyIn(mounts, path) : []));
  // A shell starts its complaint with its own name or the script's, so the last path is the one that it could not write.
  const paths = complaints.slice(0, MOST_LINES).flatMap((context) => context.flatMap(pathsIn).slice(-1));
  return paths.length > 0 || SURELY_REFUSED.test(output) ? [...new Set(paths)] : undefined;
}

/** A tool that writes one file in its own folder will write others, so that folder is what the person is asked about. */
export function pathToOpen(path: string, home: string): string {
  const folder = TOOL_FOLDER.exec(relative(home, path))?.[0];
  return folder && isWithin(dirname(path), home) ? join(home, folder) : path;
}

function isReadOnly(mounts: Mount[], path: string): boolean {
  return mounts.findLast((mount) => isWithin(path, mount.path))?.isWritable === false;
}

function readOnlyIn(mounts: Mount[], folder: string): string[] {
  return mounts.flatMap(({ path, isWritable }) => (!isWritable && isWithin(path, folder) ? path : []));
}
