import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { cleanPath, literalPrefix } from '../engine/paths.ts';
import { ifReadable, readProjectText } from './disk.ts';
import { type PackageJson, readPackageJson } from './package-json.ts';

/** A package of a pnpm, npm or yarn workspace. */
export interface Member {
  /** From the workspace's root. */
  dir: string;
  json: PackageJson;
}

export function findMembers(root: string, manager: string): Member[] {
  const patterns = manager === 'pnpm' ? pnpmPatterns(root) : (readPackageJson(root)?.workspaces ?? []);
  const included = patterns.filter((pattern) => !pattern.startsWith('!')).map(cleanPath);
  const ignore = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => cleanPath(pattern.slice(1)));
  const dirs = included.flatMap((pattern) => {
    const depth = pattern.includes('**') ? Infinity : pattern.split('/').length;
    const matches = picomatch(pattern, { ignore });
    return foldersFrom(root, literalPrefix(pattern), depth).filter((dir) => matches(dir));
  });
  return [...new Set(dirs)].sort().flatMap((dir) => {
    const json = readPackageJson(join(root, dir));
    return json ? [{ dir, json }] : [];
  });
}

function pnpmPatterns(root: string): string[] {
  const document = parseDocument(readProjectText(join(root, 'pnpm-workspace.yaml')) ?? '');
  if (document.errors.length > 0) return [];
  return z.object({ packages: z.array(z.string()) }).safeParse(document.toJS()).data?.packages ?? [];
}

function foldersFrom(root: string, dir: string, depth: number): string[] {
  if (dir !== '.' && dir.split('/').length >= depth) return [dir];
  const entries = ifReadable(() => readdirSync(join(root, dir), { withFileTypes: true })) ?? [];
  const folders = entries.filter((entry) => entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name));
  return [dir, ...folders.flatMap(({ name }) => foldersFrom(root, posix.join(dir, name), depth))];
}
