import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { Change } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { replaceFile } from '../../store/files.ts';
import { digest, ifReadable, readProjectText, realPathOf, statOf } from '../disk.ts';
import { LITTER } from './folder.ts';
import type { Store } from './store.ts';

/** For each place outside the project that a symlink leads to, a fingerprint of every file there. No content is kept. */
type Linked = Record<string, Record<string, Fingerprint>>;

interface Fingerprint {
  content: string;
  isNewerThanLink: boolean;
}

/** A linked folder with more entries than this is probably a library or a data set, and is not watched. */
const MOST_LINKED_ENTRIES = 500;
const LARGEST_HASHED_FILE = 2 ** 16;

/** Records what lies behind the links that leave `covered`, and names the record. Paths are absolute. */
export function recordLinked(store: Store, root: string, links: string[], covered: string[]): string | undefined {
  const linked: Linked = {};
  for (const link of links.toSorted()) {
    const target = realPathOf(link);
    if (!target || covered.some((dir) => isWithin(target, dir)) || isWithin(root, target)) continue;
    const linkedAt = statOf(link)?.mtimeNs ?? 0n;
    const files = filesAt(target).map((file) => [relative(root, file), fingerprint(file, linkedAt)]);
    linked[relative(root, target)] ??= Object.fromEntries(files);
  }
  if (Object.keys(linked).length === 0) return undefined;
  const text = JSON.stringify(linked);
  const path = join(store.dir, 'links', digest(text));
  if (!statOf(path)) replaceFile(path, text);
  return basename(path);
}

/** Writes through links, under the names of the files that they reached. */
export function linkedChanges(store: Store, from: string | undefined, to: string | undefined): Change[] {
  if (from === to) return [];
  const load = (id?: string): Linked => JSON.parse((id && readProjectText(join(store.dir, 'links', id))) || '{}');
  const earlier = load(from);
  return Object.entries(load(to)).flatMap(([target, after]) => {
    const before = earlier[target];
    return Object.keys({ ...before, ...after }).flatMap((path): Change[] => {
      // A new link has no earlier fingerprint, so only the time can show that it was written through.
      if (!before) return after[path]?.isNewerThanLink ? [{ path, kind: 'modified' }] : [];
      if (before[path]?.content === after[path]?.content) return [];
      if (!after[path]) return [{ path, kind: 'deleted' }];
      return [{ path, kind: before[path] ? 'modified' : 'added' }];
    });
  });
}

function filesAt(target: string): string[] {
  const entries = [target];
  const files: string[] = [];
  for (const path of entries) {
    const stat = statOf(path);
    if (stat?.isFile()) files.push(path);
    if (!stat?.isDirectory()) continue;
    const names = ifReadable(() => readdirSync(path)) ?? [];
    if (entries.length + names.length > MOST_LINKED_ENTRIES) return [];
    entries.push(...names.filter((name) => name !== '.git' && !LITTER.includes(name)).map((name) => join(path, name)));
  }
  return files;
}

function fingerprint(file: string, linkedAt: bigint): Fingerprint {
  const stat = statOf(file);
  const bytes = stat && stat.size <= LARGEST_HASHED_FILE ? ifReadable(() => readFileSync(file)) : undefined;
  return {
    content: bytes ? digest(bytes) : `${stat?.size}:${stat?.mtimeNs}`,
    isNewerThanLink: (stat?.ctimeNs ?? 0n) >= linkedAt,
  };
}
