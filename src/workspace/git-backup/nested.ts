import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifReadable } from '../disk.ts';
import { isRebuilt } from '../snapshot/ignored-kinds.ts';
import { breathe } from './files.ts';
import { OTHER_SYSTEMS } from './other-systems.ts';

const MOST_FOLDERS = 2000;
/** Each adds a little time to every command. */
const MOST_REPOSITORIES = 10;

/** The `.git`, `.jj` and the like of repositories inside the project, nearest first. Dependencies and build output are passed over. */
export async function nestedHistories(root: string): Promise<string[]> {
  const found: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    const entries = ifReadable(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? [];
    for (const { name } of entries.filter((entry) => entry.isDirectory())) {
      const path = join(folder, name);
      if ((name === '.git' || OTHER_SYSTEMS.includes(name)) && folder) found.push(join(root, path));
      else if (folders.length < MOST_FOLDERS && !isRebuilt(root, path, true)) folders.push(path);
    }
    await breathe();
  }
  const tops = [...new Set(found.map((path) => dirname(path)))].slice(0, MOST_REPOSITORIES);
  return found.filter((path) => tops.includes(dirname(path)));
}
