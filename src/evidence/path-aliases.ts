import { dirname, join } from 'node:path';
import { namesIn } from '../store/files.ts';
import { foldersAbove, ifReadable, readProjectText } from '../workspace/disk.ts';

const SETTINGS = /^[jt]sconfig.*\.json$/;
const BASE_URL = /^(?:(?!\/\/).)*"baseUrl"\s*:\s*"(.*?)"/m;

/**
 * Whether a `tsconfig.json` above `file` makes `name` mean files of the project, by `paths` or `baseUrl`. A text search,
 * since those files may hold comments.
 */
export function isPathAlias(file: string, name: string): boolean {
  const namesOf = (folder: string): string[] => ifReadable(() => namesIn(folder)) ?? [];
  const settings = foldersAbove(file).flatMap((folder) =>
    namesOf(folder).flatMap((each) => (SETTINGS.test(each) ? join(folder, each) : [])),
  );
  return settings.some((path) => {
    const text = readProjectText(path) ?? '';
    const paths = /"paths"\s*:\s*\{[^}]*/.exec(text)?.[0] ?? '';
    const aliases = [...paths.matchAll(/"([^"]+)"\s*:/g)].slice(1).map(([, alias = '']) => alias);
    const base = BASE_URL.exec(text)?.[1];
    const inBase = base === undefined ? [] : namesOf(join(dirname(path), base));
    return [...aliases, ...inBase.map((each) => each.replace(/\.[cm]?[jt]sx?$/, ''))].some(
      (alias) => alias === name || alias.startsWith(`${name}/`) || alias === `${dirname(name)}/*`,
    );
  });
}
