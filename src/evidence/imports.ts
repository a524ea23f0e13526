import { join } from 'node:path';
import { readProjectText } from '../workspace/disk.ts';
import { textOf } from '../workspace/file-version.ts';
import { splitRecords, tryGit } from '../workspace/git.ts';
import type { Versions } from '../workspace/snapshot/history.ts';

/** How a language names what it loads. A text search, so a name that code computes is missed. */
export interface Language {
  files: RegExp;
  importsIn(text: string): string[];
}

export const PYTHON: Language = {
  files: /\.py$/,
  importsIn: (text) =>
    [...text.matchAll(/\bfrom +(\w*)[\w.]* +import\b.*|\bimport +([\w., ]+)|import(?:_module|__)\(['"](\w+)/g)].flatMap(
      ([, from, list, named]) => from ?? named ?? list?.match(/(?<=^|, *)\w+/g) ?? [],
    ),
};

/** Gives packages: `a` for `a/b`. */
export const JAVASCRIPT: Language = {
  files: /\.(?:[cm]?[jt]sx?|vue|svelte|astro)$/,
  importsIn: (text) =>
    captures(
      text.replace(/^[ \t]*(?:\/\/|\* |\/\*(?!.*\*\/.*\w)).*/gm, ''),
      /\b(?:from|import|(?:import|require(?:\.resolve)?)\s*\()\s*['"`]((?:@[\w.-]+\/)?\w[\w.-]*)['"`/]/g,
    ),
};

/** Leaves out the imports that only the type checker reads. */
export const JAVASCRIPT_VALUES: Language = {
  files: JAVASCRIPT.files,
  importsIn: (text) =>
    JAVASCRIPT.importsIn(text.replace(/\b(?:import|export)\s+type\s[\w\s{},*$]{1,2000}\bfrom\b/g, '')),
};

export const RUBY: Language = {
  files: /\.(?:rb|rake|ru)$|(?:^|\/)(?:Rakefile|(?:bin|exe)\/[\w-]+)$/,
  importsIn: (text) =>
    captures(
      text.replace(/^[ \t]*#.*/gm, ''),
      /\b(?:require[ (]+|autoload[ (]+:\w+, *)['"](\w[\w./-]*?)(?:\.rb)?['"]/g,
    ),
};

/** What the changed files import now, each with the files that do. */
export function importsNow({ files, importsIn }: Language, changes: Versions[]): Map<string, string[]> {
  const importers = new Map<string, string[]>();
  for (const { path, after } of changes.filter((each) => files.test(each.path)))
    for (const name of new Set(importsIn(textOf(after)))) importers.set(name, [...(importers.get(name) ?? []), path]);
  return importers;
}

/**
 * What the project imported before the change, in the files that hold one of `words`. Not read from HEAD, which a step's
 * commit moves.
 */
export async function importsBefore(
  root: string,
  { files, importsIn }: Language,
  changes: Versions[],
  words: string[],
): Promise<Set<string>> {
  if (words.length === 0) return new Set();
  const search = ['grep', '--untracked', '-lzIwF', ...words.flatMap((word) => ['-e', word])];
  const listed = await tryGit([...search, '--', '.', ':!*node_modules/*'], { cwd: root });
  const changed = new Set(changes.map(({ path }) => path));
  const unchanged = (listed ? splitRecords(listed) : []).filter((path) => files.test(path) && !changed.has(path));
  const texts = [
    ...changes.flatMap(({ path, before }) => (files.test(path) ? textOf(before) : [])),
    ...unchanged.map((path) => readProjectText(join(root, path)) ?? ''),
  ];
  return new Set(texts.flatMap(importsIn));
}

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);
}
