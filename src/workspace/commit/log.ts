import { askGit, git } from '../git.ts';
import { WITHOUT_INDEX } from './read-files.ts';

export interface LoggedCommit {
  id: string;
  parents: string[];
  subject: string;
  /** Its author and date, which survive a squash or a new message. */
  authored: string;
  /** Its author, date and subject, which a rebase keeps. */
  identity: string;
  /** From the repository's top. For a merge, those that differ from every parent. */
  paths: string[];
  /** Those of `paths` that are submodules. */
  submodules: string[];
}

/** The commits that `revisions` select, as `git rev-list` reads them, oldest first. */
export async function logCommits(cwd: string, revisions: string[], { walks = true } = {}): Promise<LoggedCommit[]> {
  if (revisions.length === 0) return [];
  const options = { cwd, input: `${revisions.join('\n')}\n`, env: { ...WITHOUT_INDEX, GIT_NO_REPLACE_OBJECTS: '1' } };
  const ids = await git(
    ['rev-list', '--ignore-missing', '--reverse', walks ? '--topo-order' : '--no-walk', '--stdin'],
    options,
  );
  // diff-tree, unlike log, reads none of the person's settings for showing commits.
  const flags = [
    '--stdin',
    '--always',
    '--root',
    '-r',
    '-c',
    '-z',
    '--raw',
    '--no-renames',
    '--ignore-submodules=none',
  ];
  const output = await git(['diff-tree', ...flags, '--format=%H%n%P%n%at %ae%n%s'], { ...options, input: ids });
  const commits: LoggedCommit[] = [];
  const records = output.toString().split('\0');
  for (let at = 0; at < records.length; at++) {
    const record = (records[at] ?? '').trimStart();
    const [id = '', parents = '', authored = '', subject = ''] = record.split('\n');
    if (record.startsWith(':')) {
      const path = records[++at] ?? '';
      commits.at(-1)?.paths.push(path);
      if (/\b160000 /.test(record)) commits.at(-1)?.submodules.push(path);
    } else if (id)
      commits.push({
        id,
        parents: parents.split(' ').filter(Boolean),
        subject,
        authored,
        identity: `${authored} ${subject}`,
        paths: [],
        submodules: [],
      });
  }
  return commits;
}

export function resolveCommit(cwd: string, name: string): Promise<string | undefined> {
  return askGit(['rev-parse', '--verify', '--quiet', `${name}^{commit}`], { cwd });
}
