import { expect, test } from 'vitest';
import { refusal } from '../support/chain.ts';
import { addRemote, commit, committed, FIX, finished, started, sumOf, testOf } from '../support/delivery.ts';

const THEIRS = {
  'README.md': 'pulled\n',
  'src/other.js': '// Pulled.\n',
  'src/sum.js': sumOf('a - b', '// Pulled.\n'),
  'test/zero.test.js': testOf('keeps a number, renamed', 'sum(2, 0) === 2'),
};

async function expectOnlyOwnWork(project) {
  const { files, diff } = await project.cli(['diff']);
  expect(files.map(({ path }) => path)).toEqual(Object.keys(FIX));
  expect(diff).toContain('+exports.sum = (a, b) => a + b;');
  expect(diff).not.toContain('+// Pulled');
}

test.each([
  ['a pull over uncommitted work', false, ['--rebase', '--autostash']],
  ['a rebase of committed work', true, ['--rebase']],
  ['a merge into committed work', true, ['--no-rebase', '--no-edit']],
])('after %s, baseline absorbs only what came in', async (_, isCommitted, flags) => {
  const project = await started();
  addRemote(project)(THEIRS);
  if (isCommitted) commit(project.root, FIX, 'By hand');
  else project.write(FIX);
  project.git('pull', '-q', ...flags, 'origin', 'main');
  expect((await project.confirm(['baseline'])).screen).not.toContain('adds.test.js');
  await expectOnlyOwnWork(project);
  expect(await project.cli(['step-done'])).toMatchObject({
    state: 'done',
    tests: { fixed: ['test/adds.test.js > adds'], gone: [] },
  });
  expect((await project.cli(['report'])).markdown).toMatch(/`src\/sum.js` modified\n- `test\/adds.test.js` added\n\n/);
});

test.each([
  ['rebase', ['--rebase'], ['-c', 'core.editor=true', 'rebase', '--continue']],
  ['merge', ['--no-rebase'], ['commit', '--no-edit']],
])("the run's work stays its own when it is committed with a %s's resolved conflict", async (_, flags, conclude) => {
  const project = await started();
  addRemote(project)({ ...THEIRS, 'src/sum.js': sumOf('a * b', '// Pulled.\n') });
  commit(project.root, { 'src/sum.js': FIX['src/sum.js'] }, 'By hand');
  project.write(FIX);
  expect(() => project.git('pull', '-q', ...flags, 'origin', 'main')).toThrow();
  project.write({ 'src/sum.js': sumOf('a + b', '// Pulled.\n') });
  project.git('add', 'src', 'test');
  project.git(...conclude);
  await project.confirm(['baseline']);
  await expectOnlyOwnWork(project);
});

test("finish after a pull leaves out the person's later files, inside the scope or not, and asks nothing more", async () => {
  const project = await finished();
  addRemote(project)({ 'src/other.js': '// Pulled.\n' });
  project.write({ 'README.md': 'mine\n', 'src/scratch.js': '// Mine.\n' });
  project.git('pull', '-q', 'origin', 'main');
  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 0 });
  expect(committed(project.root).slice(1)).toEqual(['M\tsrc/sum.js', 'A\ttest/adds.test.js']);
  expect(project.git('status', '--short')).toBe(' M README.md\n?? src/scratch.js');
});

test('a pull is noticed and offered, even inside the scope, and hides no change outside it', async () => {
  const project = await started();
  addRemote(project)({ 'src/other.js': '// Pulled.\n' });
  project.write({ ...FIX, 'stray.txt': '' });
  project.git('pull', '-q', 'origin', 'main');
  const held = await project.cli(['step-done']);
  expect(held).toMatchObject({
    ...refusal(/steplamp baseline/),
    gate: { kind: 'repository', paths: ['src/other.js'] },
  });
  await project.confirm(['gate', 'APPROVE']);
  expect(project.run().gates).toMatchObject([{ kind: 'drift', paths: ['stray.txt'] }]);
});

test('a commit made here, and a reset that keeps its files, bring nothing in', async () => {
  const project = await started();
  commit(project.root, { ...FIX, 'README.md': 'drifted\n' }, 'By hand');
  expect((await project.cli(['step-done'])).gate).toMatchObject({ kind: 'drift', paths: ['README.md'] });
  project.git('reset', '-q', 'HEAD~');
  project.git('checkout', 'README.md');
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
  await expectOnlyOwnWork(project);
});

test('a conflicted rebase is a question with no way to approve, until it is over', async () => {
  const project = await started();
  addRemote(project)({ 'src/notes.txt': 'theirs\n' });
  commit(project.root, { ...FIX, 'src/notes.txt': 'ours\n' }, 'By hand');
  expect(() => project.git('pull', '--rebase', 'origin', 'main')).toThrow();
  const { gate, ended } = await project.cli(['step-done']);
  expect([gate.details, gate.choices, ended]).toEqual([
    [expect.stringMatching(/rebase is unfinished.*notes.txt/)],
    ['REVISE', 'BLOCK'],
    undefined,
  ]);
  expect(await project.cli(['baseline'])).toMatchObject(refusal(/Finish or abort/));
  project.git('rebase', '--abort');
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
});

test('a switch to a branch with other files is a question first', async () => {
  const project = await started({
    before(project) {
      project.git('switch', '-qc', 'work');
      commit(project.root, { 'src/earlier.js': '' }, 'Earlier');
    },
  });
  project.write(FIX);
  project.git('switch', '-q', 'main');
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/The branch is now main, not work/));
  project.git('switch', '-q', 'work');
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
});

test('finish after a pull proves the files again, and commits nothing if they fail', async () => {
  const project = await finished();
  const push = addRemote(project);
  push({ 'src/other.js': '// Pulled.\n' });
  project.git('pull', '-q', 'origin', 'main');
  expect(await project.confirm(['finish'])).toMatchObject({
    exitCode: 0,
    screen: expect.stringContaining('run again first'),
  });
  expect(committed(project.root).slice(1)).toEqual(['M\tsrc/sum.js', 'A\ttest/adds.test.js']);

  push({ 'test/minus.test.js': testOf('subtracts', 'sum(3, 1) === 2') });
  project.git('pull', '-q', '--rebase', 'origin', 'main');
  expect((await project.confirm(['finish'])).exitCode).toBe(1);
  expect(project.run().steps[0]).toMatchObject({ phase: 'working', feedback: [expect.stringContaining('subtracts')] });
});

test('finish undoes neither a pull that baseline has absorbed, nor a commit that the person made since', async () => {
  const project = await finished();
  addRemote(project)({ 'src/other.js': '// Pulled.\n' });
  project.git('pull', '-q', 'origin', 'main');
  await project.confirm(['baseline']);
  await expectOnlyOwnWork(project);
  await project.confirm(['finish']);
  expect(committed(project.root).slice(1)).toEqual(['M\tsrc/sum.js', 'A\ttest/adds.test.js']);

  commit(project.root, { 'src/sum.js': sumOf('b + a') }, 'By hand');
  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 0 });
  expect([committed(project.root)[0], project.git('status', '--short')]).toEqual(['By hand', '']);
  expect((await project.cli(['report'])).markdown).toContain('`By hand`');
});
