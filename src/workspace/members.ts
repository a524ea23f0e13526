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

/** The given members, and all that depend on them, however indirectly. */
export function withDependents(members: readonly Member[], changed: readonly Member[]): Member[] {
  const affected = new Set(changed);
  for (const used of affected) {
    for (const member of members) if (dependsOn(member, used)) affected.add(member);
  }
  return members.filter((member) => affected.has(member));
}

function dependsOn({ dir, json }: Member, used: Member): boolean {
  const lists = [json.dependencies, json.devDependencies, json.peerDependencies, json.optionalDependencies];
  return lists.flatMap(Object.entries).some(([name, range]) => {
    const target = range.replace(/^(?:workspace|npm|file|link|portal):/, '');
    return (
      name === used.json.name ||
      target.startsWith(`${used.json.name}@`) ||
      cleanPath(posix.join(dir, target)) === used.dir
    );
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
