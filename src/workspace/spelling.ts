import { readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ifReadable, statOf } from './disk.ts';

/** Gives a path from `root` as the disk spells it. */
export type Speller = (path: string) => string;

/**
 * On a disk that ignores case, `button.js` can still be opened after it was renamed to `Button.js`, so only a folder's
 * listing shows that the old name is gone. Listings are kept: make a new speller after changing the disk.
 */
export function spellerFor(root: string): Speller {
  /** By folded name. Undefined for a folder that heeds case. */
  const listings = new Map<string, Map<string, string> | undefined>();
  const folders = new Map([['.', '.']]);

  function spellName(folder: string, name: string): string {
    if (!listings.has(folder)) {
      if (name === swapCase(name) || !statOf(join(root, folder, name))) return name;
      const names = ignoresCase(join(root, folder), name) && ifReadable(() => readdirSync(join(root, folder)));
      const isBothSpellings = names && [name, swapCase(name)].every((each) => names.includes(each));
      listings.set(
        folder,
        names && !isBothSpellings ? new Map(names.map((each) => [foldCase(each), each])) : undefined,
      );
    }
    const actual = listings.get(folder)?.get(foldCase(name));
    return actual === undefined || actual.normalize() === name.normalize() ? name : actual;
  }

  return function spell(path: string): string {
    const parent = posix.dirname(path);
    const folder = folders.get(parent) ?? spell(parent);
    folders.set(parent, folder);
    return posix.join(folder, spellName(folder, posix.basename(path)));
  };
}

/** Whether a path that exists in `dir` can be reached with the case of its letters swapped. */
export function ignoresCase(dir: string, path: string): boolean {
  return path !== swapCase(path) && statOf(join(dir, swapCase(path))) !== undefined;
}

export function foldCase(path: string): string {
  return path.normalize().toLowerCase();
}

function swapCase(text: string): string {
  return text.replace(/(\p{Lu})|\p{Ll}/gu, (letter, isUpper) => {
    const other = isUpper ? letter.toLowerCase() : letter.toUpperCase();
    return other.length === letter.length ? other : letter;
  });
}
