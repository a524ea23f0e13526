import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CALCULATOR, commit, FIX, finished, sumOf, testOf } from '../support/delivery.ts';
import { scratchProject } from '../support/project.ts';
import { git, scratchDir } from '../support/scratch.ts';

/** A finished run in a worktree, and the main checkout. */
async function inWorktree(work = FIX) {
  const main = scratchProject(CALCULATOR);
  const root = join(scratchDir(), 'work');
  git(main.root, 'worktree', 'add', '-qb', 'work', root);
  const project = scratchProject({}, root);
  project.env.HOME = main.home;
  return { main, project: await finished({ project, work }), base: () => git(main.root, 'rev-parse', 'main') };
}

test("the merged result is proven, then the base branch and its checkout move, and the person's edits stay", async () => {
  const { main, project } = await inWorktree();
  commit(
    main.root,
    { 'src/sum.js': sumOf('a - b', '// Theirs.\n'), 'test/one.test.js': testOf('one', 'sum(5, 0) === 5') },
    'Theirs',
  );
  main.write({ 'README.md': 'mine\n' });
  expect(await main.confirm(['finish', project.id, '--merge'])).toMatchObject({
    exitCode: 0,
    screen: expect.stringContaining('Merged into main'),
  });
  expect([main.read('src/sum.js'), git(main.root, 'status', '--short')]).toEqual([
    sumOf('a + b', '// Theirs.\n'),
    ' M README.md',
  ]);
  expect(await main.cli(['show', project.id])).toMatchObject({ state: 'done', tests: { passed: 3 } });
  expect(await main.cli(['verify', join(project.dir, 'receipt.md')])).toMatchObject({ verified: true });
});

test('a new failure goes back to the builder, and the base stays as it was', async () => {
  const { main, project, base } = await inWorktree();
  commit(main.root, { 'test/minus.test.js': testOf('ignores a negative', 'sum(3, -1) >= 3') }, 'Theirs');
  const before = base();
  expect((await project.confirm(['finish', '--merge'])).screen).toContain('main stays as it was');
  expect([base(), main.read('src/sum.js')]).toEqual([before, CALCULATOR['src/sum.js']]);
  expect(project.run().steps[0]).toMatchObject({
    phase: 'working',
    feedback: [expect.stringContaining('ignores a negative')],
  });

  project.write({ 'src/sum.js': sumOf('a + Math.max(0, b)') });
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
  await project.confirm(['finish', '--merge']);
  expect(main.read('src/sum.js')).toContain('Math.max');
});

test('a conflict goes back to the builder, whose resolution becomes a true merge', async () => {
  const { main, project, base } = await inWorktree({ ...FIX, 'src/notes.txt': 'ours\n' });
  commit(main.root, { 'src/notes.txt': 'theirs\n', 'README.md': 'theirs\n' }, 'Theirs');
  const before = base();
  expect((await project.confirm(['finish', '--merge'])).screen).toContain('conflicts in src/notes.txt');
  expect([base(), git(main.root, 'status', '--short'), project.read('src/notes.txt')]).toEqual([
    before,
    '',
    expect.stringContaining('<<<<<<<'),
  ]);

  await project.cli(['step-done']);
  expect((await project.confirm(['finish', '--merge'])).screen).toContain('Conflict markers are left');
  project.write({ 'src/notes.txt': 'both\n' });
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
  expect(await project.confirm(['finish', '--merge'])).toMatchObject({ exitCode: 0 });
  expect(['src/notes.txt', 'README.md', 'src/sum.js'].map(main.read)).toEqual([
    'both\n',
    'theirs\n',
    FIX['src/sum.js'],
  ]);
  expect(git(main.root, 'rev-parse', 'main^2')).toBe(before);
  expect(await main.cli(['verify', join(project.dir, 'receipt.md')])).toMatchObject({ verified: true });
});

test("an edit in the base's checkout that the merge would overwrite stops it", async () => {
  const { main, project, base } = await inWorktree();
  const before = base();
  main.write({ 'src/sum.js': 'mine\n' });
  expect((await project.confirm(['finish', '--merge'])).screen).toContain('would be overwritten');
  expect([base(), main.read('src/sum.js')]).toEqual([before, 'mine\n']);
});
