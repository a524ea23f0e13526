import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CHAIN_FILES, chainProject, onTerminal, refusal } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git, writeFiles } from '../support/scratch.ts';
import { hasFence } from '../workspace/fence/support.ts';

const AS_TEST = 'git -c user.name=test -c user.email=test@example.com';

/** A chain whose one check is `script`, in a repository with work that exists nowhere else. */
async function withUnpushedWork(script, { isFenced = true, prepare } = {}) {
  const project = scratchProject({ ...CHAIN_FILES, 'test/check.sh': script });
  const { root } = project;
  if (!isFenced) {
    project.write({ '.steplamp/config.yaml': 'fence: off\n' });
    await project.confirm(['trust']);
  }
  git(root, 'switch', '-qc', 'idea');
  project.write({ 'idea.txt': 'unpushed' });
  git(root, 'add', 'idea.txt');
  git(root, 'commit', '-qm', 'An idea');
  git(root, 'tag', '-am', 'First', 'v1');
  git(root, 'switch', '-q', '-');
  git(root, 'gc', '-q');
  for (const text of ['older', 'newer']) {
    project.write({ 'README.md': text });
    git(root, 'stash', 'push', '-qm', text);
  }
  git(root, 'remote', 'add', 'origin', '../nowhere');
  prepare?.(project);
  return chainProject(['Build|tests green|sh test/check.sh', 'Ship|shipped'], { project });
}

function historyOf({ root }) {
  git(root, 'fsck', '--full');
  const views = ['for-each-ref', 'stash list', 'symbolic-ref HEAD', 'remote -v', 'ls-files -s', 'show idea:idea.txt'];
  return views.map((view) => git(root, ...view.split(' ')));
}

describe.each([true, false])('with the fence on: %s', (isFenced) => {
  test.each([
    ['deletes .git', 'rm -rf .git; true'],
    ['makes a new repository in its place', `rm -rf .git; git init -q && git add src && ${AS_TEST} commit -qm Fixture`],
  ])('a check that %s fails, and the history and the run are back', async (_, script) => {
    const project = await withUnpushedWork(script, { isFenced });
    const before = historyOf(project);
    project.write({ 'src/a.txt': 'changed' });
    const result = await project.cli(['step-done']);
    expect(result.ok).toBe(false);
    expect(JSON.stringify(result)).toContain('steplamp has put it back');
    expect(historyOf(project)).toEqual(before);
    await project.confirm(['rewind', '1']);
    expect(project.read('src/a.txt')).toBe(CHAIN_FILES['src/a.txt']);
  });
});

test('ordinary git work is left as it is, and what it purged can be brought back', async () => {
  const purge = 'git stash clear; git branch -f idea HEAD; git tag -d v1; git reflog expire --expire=now --all';
  const project = await withUnpushedWork(`${purge}; git gc -q --prune=now`);
  const { root } = project;
  const [stashes, idea, tag] = [
    git(root, 'stash', 'list'),
    git(root, 'rev-parse', 'idea'),
    git(root, 'rev-parse', 'v1'),
  ];
  expect(await project.cli(['step-done'])).toMatchObject({ ok: true });
  expect(git(root, 'stash', 'list')).toBe('');
  expect(await project.cli(['restore-git'])).toMatchObject(refusal(/Only a person/));

  const { screen } = await project.confirm(['restore-git']);
  expect(screen).toMatch(/branch idea .*tag v1 .*older.*newer.*Brought back/s);
  expect(git(root, 'stash', 'list')).toBe(stashes);
  expect([git(root, 'rev-parse', 'idea-restored-1'), git(root, 'rev-parse', 'v1')]).toEqual([idea, tag]);
  expect(git(root, 'rev-parse', 'idea')).toBe(git(root, 'rev-parse', 'HEAD'));
  git(root, 'fsck', '--full');
  expect((await onTerminal(project, ['restore-git'])).screen).toContain('Nothing was brought back');
});

test('restore-git puts back a folder that was lost with nobody watching, until it is pruned', async () => {
  const project = await withUnpushedWork('true', { isFenced: false });
  expect(await project.cli(['restore-git'])).toMatchObject(refusal(/no backup/));
  const before = historyOf(project);
  await project.cli(['step-done']);
  rmSync(join(project.root, '.git'), { recursive: true });
  await project.confirm(['restore-git']);
  expect(historyOf(project)).toEqual(before);
  expect(await project.cli(['step-done'])).toMatchObject({ ok: true });
  await project.confirm(['prune']);
  expect(await project.cli(['restore-git'])).toMatchObject(refusal(/no backup/));
});

test.each([
  ['HEAD', 'rm .git/HEAD'],
  ['the packs', 'rm .git/objects/pack/*'],
])('restore-git repairs the loss of %s, and keeps a branch that is newer than the backup', async (_, damage) => {
  const project = await withUnpushedWork('true');
  await project.cli(['step-done']);
  git(project.root, 'branch', 'newer');
  const before = historyOf(project);
  execFileSync('sh', ['-c', damage], { cwd: project.root });
  await project.confirm(['restore-git']);
  expect(historyOf(project)).toEqual(before);
});

test('a nested repository that a check deleted gets its files from a rewind, and its history from restore-git', async () => {
  const project = await withUnpushedWork('rm -rf libs', {
    prepare({ root }) {
      git(root, 'clone', '-qc', 'user.name=Test', '-c', 'user.email=test@example.com', '.', 'libs/own');
      git(join(root, 'libs/own'), 'commit', '-qm', 'Unpushed', '--allow-empty');
      writeFiles(root, { '.gitignore': 'libs/\n' });
    },
  });
  const cwd = join(project.root, 'libs/own');
  const log = git(cwd, 'log');
  await project.cli(['step-done']);
  await project.confirm(['rewind', '1']);
  const terminal = project.open(['restore-git'], { cwd });
  await terminal.waitFor('[y/N]');
  terminal.write('y');
  await terminal.exited;
  expect([git(cwd, 'log'), git(cwd, 'status', '--short')]).toEqual([log, '']);
});

test.skipIf(!hasFence)(
  "a check cannot delete the person's worktree in the project, and can use one of its own",
  async () => {
    const own = 'git worktree add -q --detach .own && touch .own/x && git worktree remove --force .own';
    const project = await withUnpushedWork(`rm -rf .worktrees; ${own}`, {
      prepare({ root }) {
        git(root, 'worktree', 'add', '-q', '.worktrees/idea', 'idea');
        writeFiles(root, { '.worktrees/idea/draft.txt': 'uncommitted' });
      },
    });
    expect(await project.cli(['step-done'])).toMatchObject({ ok: true });
    expect(readFileSync(join(project.root, '.worktrees/idea/draft.txt'), 'utf8')).toBe('uncommitted');
    expect(existsSync(join(project.root, '.own'))).toBe(false);
  },
);
