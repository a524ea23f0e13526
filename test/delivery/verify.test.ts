import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderClaims } from '../../src/runtime/receipt/claims.ts';
import { seal, unseal } from '../../src/runtime/receipt/envelope.ts';
import { probeFence } from '../../src/workspace/fence/probe.ts';
import { findOnPath } from '../../src/workspace/fence/programs.ts';
import { refusal } from '../support/chain.ts';
import { addRemote, cloneOf, commit, FIX, finished, started, sumOf, testOf } from '../support/delivery.ts';
import { git, scratchDir } from '../support/scratch.ts';

/** A finished run's branch in a colleague's clone. `forge` makes a well-formed receipt with other claims. */
async function received(options) {
  const project = await finished(options);
  const push = addRemote(project);
  await project.confirm(['finish', '--branch', 'work']);
  project.git('push', '-q', 'origin', 'work');
  const receipt = readFileSync(join(project.dir, 'receipt.md'), 'utf8');
  const clone = cloneOf(project.remote, 'work');
  const claims = unseal(receipt);
  const saved = (text) => join(scratchDir({ 'receipt.md': text }), 'receipt.md');
  return Object.assign(clone, {
    receipt,
    claims,
    saved,
    push,
    verify: (text = receipt, ...flags) => clone.cli(['verify', saved(text), ...flags]),
    forge: (changes) => seal(renderClaims({ ...claims, ...changes }), { ...claims, ...changes }),
  });
}

test('a receipt verifies in a clone, as it is, pasted, with CRLF, from another branch and committed', async () => {
  const clone = await received();
  expect(await clone.verify()).toMatchObject({
    exitCode: 0,
    confirmed: [
      expect.stringContaining('stated scope'),
      expect.stringContaining('2 tests passed'),
      expect.stringContaining('> adds'),
    ],
    unchecked: expect.arrayContaining([expect.stringContaining('Who approved')]),
  });
  expect(git(clone.root, 'status', '--short', '--ignored')).toBe('');
  const pasted = `\ufeffHello!\n\n${clone.receipt.replace(/^# .*/, '').replace(/\n/g, ' \n')}\nBye`.replaceAll(
    '\n',
    '\r\n',
  );
  expect(await clone.verify(pasted)).toMatchObject({ verified: true });

  clone.push({ 'README.md': 'Later, on main.\n' });
  git(clone.root, 'pull', '-q', '--no-rebase', '--no-edit', 'origin', 'main');
  commit(clone.root, { 'docs/receipt.md': clone.receipt }, 'Add the receipt');
  expect(await clone.cli(['verify', 'docs/receipt.md'])).toMatchObject({ verified: true });

  git(clone.root, 'switch', '-q', 'main');
  clone.write({ 'test/zero.test.js': 'throw new Error("my own edit");\n' });
  expect(await clone.verify()).toMatchObject({ verified: true });
  expect(git(clone.root, 'status', '--short')).toBe(' M test/zero.test.js');
});

test('a widened diff fails, whether it is added, amended in or hidden in a merge', async () => {
  const clone = await received();
  const outside = refusal(/outside the stated scope: README.md/);
  commit(clone.root, { 'README.md': 'widened\n' }, 'More');
  expect(await clone.verify()).toMatchObject(outside);
  git(clone.root, 'reset', '-q', '--soft', 'HEAD~');
  git(clone.root, 'commit', '-q', '--amend', '--no-edit');
  expect(await clone.verify()).toMatchObject(outside);

  git(clone.root, 'reset', '-q', '--hard', 'origin/work');
  clone.push({ LICENSE: '' });
  git(clone.root, 'pull', '-q', '--no-rebase', '--no-commit', 'origin', 'main');
  clone.write({ 'README.md': 'widened\n' });
  git(clone.root, 'commit', '-qam', 'Merge');
  expect(await clone.verify()).toMatchObject(outside);
});

test("a merge that drops the default branch's change to a file outside the scope is a widened diff", async () => {
  const clone = await received();
  clone.push({ 'README.md': 'A fix on main.\n' });
  git(clone.root, 'pull', '-q', '--no-rebase', '--no-edit', '--strategy=ours', 'origin', 'main');
  expect(await clone.verify()).toMatchObject(refusal(/outside the stated scope: README.md/));
});

test('what is judged is the checked-out work, or else the newest version of the branch', async () => {
  const clone = await received();
  // As in CI, for another pull request with this one's receipt.
  git(clone.root, 'switch', '-q', '--detach', 'origin/main');
  commit(clone.root, { 'README.md': 'something else\n' }, 'Other work');
  expect(await clone.verify()).toMatchObject(refusal(/outside the stated scope: README.md/));

  git(clone.root, 'switch', '-q', 'main');
  clone.push({ 'README.md': 'widened\n' }, 'work');
  git(clone.root, 'fetch', '-q');
  expect(await clone.verify()).toMatchObject(refusal(/outside the stated scope: README.md/));
});

test("only the project's own default branch exempts a commit or lists a command", async () => {
  const clone = await received();
  commit(clone.root, { 'README.md': 'widened\n' }, 'More');
  for (const ref of ['origin/trunk', 'fork/main']) git(clone.root, 'update-ref', `refs/remotes/${ref}`, 'HEAD');
  expect(await clone.verify()).toMatchObject(refusal(/outside the stated scope: README.md/));

  git(clone.root, 'switch', '-qC', 'work', 'origin/main');
  commit(clone.root, { '.steplamp/config.yaml': 'checks: [node --test, node --version]\n' }, 'List it');
  const base = git(clone.root, 'rev-parse', 'HEAD');
  git(clone.root, 'update-ref', 'refs/remotes/fork/main', base);
  git(clone.root, 'symbolic-ref', 'refs/remotes/fork/HEAD', 'refs/remotes/fork/main');
  git(clone.root, 'cherry-pick', 'origin/work');
  const receipt = clone.forge({ base, checks: [...clone.claims.checks, ['node', '--version']] });
  expect(await clone.verify(receipt)).toMatchObject(refusal(/--trust-commands/));
  for (const remote of ['fork', 'origin'])
    git(clone.root, 'update-ref', '--no-deref', '-d', `refs/remotes/${remote}/HEAD`);
  for (const ref of ['fork/main', 'origin/trunk']) git(clone.root, 'update-ref', '-d', `refs/remotes/${ref}`);
  git(clone.root, 'update-ref', 'refs/remotes/origin/develop', 'origin/main');
  git(clone.root, 'update-ref', '-d', 'refs/remotes/origin/main');
  expect(await clone.verify(receipt)).toMatchObject(refusal(/--trust-commands/));

  // GitHub Actions names the branch that the pull request is for.
  git(clone.root, 'switch', '-q', '--detach', 'origin/work');
  const inActions = { input: clone.receipt, env: { ...clone.env, GITHUB_BASE_REF: 'develop' } };
  expect(await clone.cli(['verify', '-'], inActions)).toMatchObject({ verified: true });
});

test('a receipt verifies after a rebase and a squash-merge, and a shallow clone is told what to fetch', async () => {
  const clone = await received();
  const shallow = scratchDir();
  git(shallow, 'clone', '-q', '--depth=1', `file://${clone.root}`, '.');
  expect(await clone.cli(['verify', clone.saved(clone.receipt)], { cwd: shallow })).toMatchObject(
    refusal(/fetch-depth: 0/),
  );
  clone.push({ 'README.md': 'Later, on main.\n' });
  git(clone.root, 'pull', '-q', '--rebase', 'origin', 'main');
  expect(await clone.verify()).toMatchObject({ verified: true });

  git(clone.root, 'switch', '-q', 'main');
  git(clone.root, 'merge', '-q', '--squash', 'work');
  git(clone.root, 'commit', '-qm', `${clone.claims.commits[0].subject} (#7)`);
  git(clone.root, 'push', '-q', 'origin', 'main', ':work');
  git(clone.root, 'branch', '-qD', 'work');
  expect(await clone.verify()).toMatchObject({ verified: true });
});

test("the receipt claims only what a clone has, whatever the person's folder held", async () => {
  const project = await started({
    before: (project) =>
      project.write({ 'test/mine.test.js': testOf('mine', 'sum(2, 2) === 4'), 'src/draft.js': '// A draft.\n' }),
  });
  project.write(FIX);
  rmSync(join(project.root, 'src/draft.js'));
  await project.cli(['step-done']);
  await project.confirm(['finish']);
  const path = join(project.dir, 'receipt.md');
  const receipt = readFileSync(path, 'utf8');
  expect(unseal(receipt).tests).toMatchObject({ passed: 2, fixed: ['test/adds.test.js > adds'] });
  expect(receipt).toMatch(/> mine` fails without the change, but that test is \*\*not committed/);
  expect(await project.cli(['verify', path])).toMatchObject({ verified: true });

  project.git(
    '-c',
    'sequence.editor=sed -i.bak 1s/pick/reword/',
    '-c',
    'core.editor=sed -i.bak 1s/^/fix:/',
    'rebase',
    '-qi',
    'main',
  );
  expect(unseal((await project.cli(['report'])).markdown).commits).toMatchObject([
    { id: project.git('rev-parse', 'HEAD'), subject: expect.stringMatching(/^fix:/) },
  ]);
});

test('claims that are well formed but false fail', async () => {
  const clone = await received();
  const tests = (changes) => clone.forge({ tests: { ...clone.claims.tests, ...changes } });
  const cases = [
    [tests({ fixed: ['test/zero.test.js > keeps a number'] }), /pass without the change: test\/zero/],
    [tests({ fixed: ['test/adds.test.js > made up'] }), /did not run/],
    [tests({ fixedCount: 7 }), /7 tests were fixed/],
    [tests({ passed: 400 }), /400 tests passed/],
    [clone.forge({ files: [{ path: 'src/untouched.js', kind: 'added' }] }), /no commit changes/],
    [clone.forge({ base: 'f'.repeat(40) }), /lacks the receipt's base commit/],
    [clone.forge({ checks: [] }), /no check/],
    [clone.forge({ isProven: false }), /not proven/],
  ];
  for (const [receipt, reason] of cases) expect(await clone.verify(receipt)).toMatchObject(refusal(reason));

  commit(clone.root, { 'src/sum.js': sumOf('a + b + 1') }, 'Break it');
  expect(await clone.verify()).toMatchObject(refusal(/exited with 1/));
  commit(clone.root, { 'src/sum.js': sumOf('b === 0 ? 0 : a + b') }, 'Break an old test');
  expect(
    await clone.verify(tests({ passed: 1, alreadyFailing: ['test/zero.test.js > keeps a number'] })),
  ).toMatchObject(refusal(/failing already, but pass/));
  commit(clone.root, { 'src/sum.js': sumOf('a + b'), 'test/adds.test.js': testOf('adds', 'true') }, 'Gut the test');
  expect(await clone.verify()).toMatchObject(refusal(/pass without the change: test\/adds/));
});

test("a command runs only if the default branch's config lists it, a person confirms it, or it is trusted", async () => {
  const clone = await received();
  const marker = join(scratchDir(), 'ran');
  const checks = [...clone.claims.checks, ['touch', marker]];
  const receipt = clone.forge({ checks });
  expect(await clone.verify(receipt)).toMatchObject(refusal(/--trust-commands/));
  expect((await clone.confirm(['verify', clone.saved(receipt)], 'n')).screen).toContain('touch');

  // The receipt names a base of the author's own, whose config lists the command.
  git(clone.root, 'switch', '-qC', 'work', 'origin/main');
  commit(clone.root, { '.steplamp/config.yaml': `checks: [node --test, touch ${marker}]\n` }, 'List it');
  const base = git(clone.root, 'rev-parse', 'HEAD');
  git(clone.root, 'cherry-pick', 'origin/work');
  const rebased = clone.forge({
    checks,
    base,
    commits: [{ id: git(clone.root, 'rev-parse', 'HEAD'), subject: 'Add' }],
  });
  expect(await clone.verify(rebased)).toMatchObject(refusal(/--trust-commands/));
  expect(existsSync(marker)).toBe(false);

  expect(await clone.verify(rebased, '--trust-commands')).toMatchObject({
    verified: true,
    unchecked: expect.arrayContaining([expect.stringContaining('.steplamp/config.yaml')]),
  });
  expect(existsSync(marker)).toBe(true);
  expect(await clone.confirm(['verify', clone.saved(rebased)])).toMatchObject({ exitCode: 0 });
});

test('a missing file, an edited receipt and a folder that is no clone each get a clear error', async () => {
  const clone = await received();
  expect(await clone.cli(['verify', 'nowhere.md'])).toMatchObject(refusal(/no such file/));
  expect(await clone.verify(clone.receipt.replace('2 tests', '9 tests'))).toMatchObject(refusal(/edited or damaged/));
  expect(await clone.cli(['verify', clone.saved(clone.receipt)], { cwd: scratchDir() })).toMatchObject(
    refusal(/in a clone/),
  );
});

test.skipIf(probeFence('auto', process.env).status.state !== 'on')(
  'the old source runs under a layer, which copies nothing and takes every write, and in a copy where there are no layers',
  async () => {
    // On the old source only, it wrecks the folder that it runs in.
    const wrecker = `const fs = require('node:fs');
if (!fs.existsSync('src/plus.js')) {
  fs.writeFileSync('README.md', 'overwritten');
  fs.rmSync('data', { recursive: true });
  fs.writeFileSync('litter', '');
}
require('node:test')('has a plus', () => require('node:assert').ok(!fs.existsSync('src/minus.js') && require('../src/plus.js')));\n`;
    const clone = await received({
      files: { 'src/minus.js': '// Goes.\n', 'data/rows.csv': '1\n' },
      work: { ...FIX, 'src/plus.js': '', 'test/plus.test.js': wrecker },
      removed: ['src/minus.js'],
    });
    clone.env.TMPDIR = scratchDir();
    const copies = join(clone.env.TMPDIR, `steplamp-${process.getuid()}/copies`);
    const verified = { verified: true, confirmed: expect.arrayContaining([expect.stringMatching(/adds.*has a plus/)]) };
    expect(await clone.verify()).toMatchObject(verified);
    expect([git(clone.root, 'status', '--short', '--ignored'), existsSync(copies)]).toEqual(['', !hasLayers()]);

    const withoutOverlays = `#!/bin/sh\ncase "$*" in *--overlay*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1;; esac\nexec ${findOnPath('bwrap', process.env)} "$@"\n`;
    const older = scratchDir({ bwrap: withoutOverlays });
    chmodSync(join(older, 'bwrap'), 0o755);
    clone.env.PATH = `${older}:${clone.env.PATH}`;
    expect(await clone.verify()).toMatchObject(verified);
    expect([git(clone.root, 'status', '--short', '--ignored'), existsSync(copies)]).toEqual(['', true]);
  },
);

test('results that a runner writes to a file are read from the old source too', async () => {
  const check = `const ok = require('./src/sum.js').sum(1, 2) === 3;
require('node:fs').writeFileSync('results.tap', \`TAP version 13\\n1..1\\n\${ok ? '' : 'not '}ok 1 - adds\\n\`);
process.exitCode = ok ? 0 : 1;\n`;
  const clone = await received({
    files: {
      '.gitignore': 'results.tap\n',
      'check.js': check,
      'scope.yaml': 'goal: Make sum add\nallowed_paths: [src/]\nchecks: [node check.js]\n',
      '.steplamp/config.yaml': 'checks: [node check.js]\ntest_results: [results.tap]\n',
    },
    work: { 'src/sum.js': sumOf('a + b') },
  });
  clone.env.TMPDIR = scratchDir();
  expect((await clone.verify()).confirmed.at(-1)).toMatch(/fail without the change.*adds/);
  expect(clone.read('results.tap')).toContain('\nok 1');
  expect(existsSync(join(clone.env.TMPDIR, `steplamp-${process.getuid()}/copies`))).toBe(!hasLayers());
});

/** It takes bubblewrap 0.11, and a temporary folder that overlayfs can write to. */
function hasLayers() {
  const [lower, upper, work] = [scratchDir(), scratchDir(), scratchDir()];
  const mounts = ['--dev-bind', '/', '/', '--overlay-src', lower, '--overlay', upper, work, lower];
  return spawnSync('bwrap', [...mounts, '--unshare-pid', '--proc', '/proc', 'true']).status === 0;
}
