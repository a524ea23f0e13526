import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { askGit } from './git.ts';

/** Where the person's own repository keeps things. All paths are absolute. */
export interface Repository {
  top: string;
  /** The folder that was asked about, from `top`: empty, or ending in `/`. */
  prefix: string;
  index: string;
  objects: string;
  /** Ignore rules kept outside the tree, weakest first. */
  excludeFiles: string[];
}

export interface Head {
  branch?: string;
  commit?: string;
}

/** The repository that a folder belongs to. One that ignores the folder, such as a dotfiles repository, does not count. */
export async function findRepository(cwd: string): Promise<Repository | undefined> {
  const gitPaths = ['index', 'objects', 'info/exclude'].flatMap((name) => ['--git-path', name]);
  const [places, configured] = await Promise.all([
    askGit(['rev-parse', '--show-toplevel', '--show-prefix', ...gitPaths], { cwd }),
    askGit(['config', '--path', 'core.excludesFile'], { cwd }),
  ]);
  if (places === undefined) return undefined;
  const [top = '', prefix = '', index = '', objects = '', exclude = ''] = places.split('\n');
  if (prefix && (await askGit(['check-ignore', '-q', '.'], { cwd })) !== undefined) return undefined;
  const personal = configured ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
  return {
    top,
    prefix,
    index: resolve(cwd, index),
    objects: resolve(cwd, objects),
    excludeFiles: [resolve(top, personal), resolve(cwd, exclude)],
  };
}

export async function readHead(cwd: string): Promise<Head> {
  const both = await askGit(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], { cwd });
  const [commit, ref = ''] = both?.split('\n') ?? [];
  // That fails on a branch with no commit yet.
  const branch = commit ? /^refs\/heads\/(.+)/.exec(ref)?.[1] : await askGit(['branch', '--show-current'], { cwd });
  return { ...(branch && { branch }), ...(commit && { commit }) };
}
