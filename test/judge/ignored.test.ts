import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isIgnored } from '../../src/judge/paths/ignored.ts';
import { git, scratchDir } from '../support/scratch.ts';

test('agrees with git about what is ignored', () => {
  const paths = `a.log keep.log sub/a.log build/a sub/build/a out sub/out/a gen/a gen/keep docs/x/y.tmp docs/y.tmp (a)/b
    sub/local sub/deep/local cache/keep #hash a.o a.c logs/a logs/keep private sub/gen2/a gen2/a A.LOG`.split(/\s+/);
  const root = scratchDir({
    ...Object.fromEntries(paths.map((path) => [path, ''])),
    '.gitignore':
      '\ufeff*.log\r\n!keep.log\n# note\n/build\nout/\ngen/*\n!gen/keep\ndocs/**/*.tmp\n(a)\ncache/\n!cache/keep\n\\#hash\n*.[oa]  \nlogs/**\n!logs/keep\ngen2/\n',
    'sub/.gitignore': '/local\n!a.log\n!gen2/\n',
    '.git/info/exclude': 'private\n',
  });
  git(root, 'init', '-q');
  expect(paths.filter((path) => isIgnored(root, path, false))).toEqual(git(root, 'check-ignore', ...paths).split('\n'));
});

test('a linked worktree uses its repository’s info/exclude', () => {
  const dir = scratchDir({ 'main/.git/info/exclude': 'output/\n' });
  const [main, linked] = [join(dir, 'main'), join(dir, 'linked')];
  git(main, 'init', '-q');
  git(main, '-c', 'user.name=u', '-c', 'user.email=u@example.com', 'commit', '-q', '--allow-empty', '-m', 'first');
  git(main, 'worktree', 'add', '-q', linked);
  expect(['output/a', 'src/a'].map((path) => isIgnored(linked, path, false))).toEqual([true, false]);
});
