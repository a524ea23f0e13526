import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { posix } from 'node:path';
import * as z from 'zod';
import { cleanPath, isWithin, whyTooWild } from '../../engine/paths.ts';

const WINDOWS_ABSOLUTE = /^(?:[a-z]:[\\/]|\\\\)/i;

/** Common typing mistakes. Such an entry matches no file, so in `forbidden_paths` it would silently forbid nothing. */
const SLIPS: [pattern: RegExp, advice: string][] = [
  [/[\p{Cc}\p{Zl}\p{Zp}]/u, 'holds a control character. Inside double quotes, write / for \\.'],
  [/^!/, 'starts with "!", but patterns cannot be negated. List what to leave alone under forbidden_paths.'],
  [
    /^[“”‘’`]|[“”‘’`]$/,
    'has curly quotes or backticks, which YAML does not read as quotes. Use straight quotes, or none.',
  ],
  [/^[-–—•]|^\* /, 'starts with a stray bullet. Begin each entry with one "- ".'],
  [/[,;](?![^{]*\})/, 'looks like several paths. Give each its own line, starting with "- ".'],
  [/\s(?:\(.*\s.*\)$|[-–—] |\/\/)/, 'looks like a path and a remark. Put # before the remark.'],
  [/^([^/\s]+)\/\S*\s+\1\//, 'looks like several paths. Give each its own line, starting with "- ".'],
  [/\/\S*\s\(\D+\)$/, 'looks like a path and a remark. Put # before the remark.'],
  [/^\$|^%\w+%/, 'starts with a variable, which is not expanded. Write the path from the project root.'],
];

/** A path or pattern inside `base`, as it is written in a manifest: relative, with `/`. */
export function resolveScopePath(entry: string, base: string, report: (problem: string) => void): string {
  // Go writes a folder and all below it as `pkg/...`.
  const slashed = expandHome(entry.trim())
    .replaceAll('\\', '/')
    .replace(/\/\.{3}$/, '');
  const isAbsolute = posix.isAbsolute(slashed);
  const path = cleanPath(isAbsolute ? posix.relative(base, slashed) : slashed);
  const slip = SLIPS.find(([pattern]) => pattern.test(entry.trim()));
  const tooWild = whyTooWild(path);
  if (slip && !existsSync(posix.join(base, path))) report(slip[1]);
  else if (tooWild) report(tooWild);
  else if (WINDOWS_ABSOLUTE.test(entry) || !isWithin(path, '.')) {
    const meant = isAbsolute ? `For a path in the project, write ${cleanPath(slashed)}. ` : '';
    report(`(${entry}) is outside ${base}. ${meant}Another repository goes under target_repos.`);
  }
  return path;
}

/** Where a sibling repository is, from `root`. */
export function resolveRepoPath(entry: string, root: string): string {
  const slashed = expandHome(entry).replaceAll('\\', '/');
  // No drive letter exists here, so a manifest written on Windows means the checkout of that name beside this one.
  const local = WINDOWS_ABSOLUTE.test(entry) ? posix.join('..', posix.basename(slashed)) : slashed;
  return cleanPath(posix.relative(root, posix.resolve(root, local)));
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, homedir);
}

export const pathList = z.array(z.string().min(1).max(1024));
