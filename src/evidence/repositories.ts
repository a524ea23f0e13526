import { dirname, join } from 'node:path';
import { askGit, splitRecords, tryGit } from '../workspace/git.ts';

/** The top folders of the repositories that hold the project and these files of it. A dependency may be declared in any. */
export async function repositoriesOf(root: string, paths: string[]): Promise<string[]> {
  const tops = new Set<string>();
  for (const cwd of new Set([root, ...paths.map((path) => dirname(join(root, path)))])) {
    const top = await askGit(['rev-parse', '--show-toplevel'], { cwd });
    if (top) tops.add(top);
  }
  return [...tops];
}

/** The absolute paths of the files that match, and that a commit would hold. */
export async function committableFiles(repositories: string[], patterns: string[]): Promise<string[]> {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--exclude=node_modules/'];
  const files = repositories.map(async (cwd) => {
    const listed = await tryGit([...list, '--', ...patterns], { cwd });
    return (listed ? splitRecords(listed) : []).map((path) => join(cwd, path));
  });
  return (await Promise.all(files)).flat();
}
