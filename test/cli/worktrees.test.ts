import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { createWorktree } from '../../src/runtime/worktrees/create.ts';
import { trust } from '../../src/store/trust.ts';
import { BUILD, CHAIN_FILES, chainProject, DESIGN, refusal, statuses } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git, scratchDir, scratchRepo } from '../support/scratch.ts';

const FILES = { ...CHAIN_FILES, '.gitignore': '.env*\nnode_modules\ncerts/\n' };
const make = (project, task) => createWorktree(new ProjectSetup(project.store()), task);
const worktreesOf = (project) => git(project.root, 'worktree', 'list', '--porcelain').match(/^worktree /gm).length - 1;
const trustAll = (project) => trust(project.store(), new ProjectSetup(project.store()).untrustedItems);

/** A chain in a worktree that steplamp made. */
async function runInWorktree(main, title, steps = [DESIGN, BUILD], options = {}) {
  const project = scratchProject({}, (await make(main, title)).root);
  Object.assign(project.env, main.env);
  return chainProject(steps, { project, title, ...options });
}

test('a worktree is outside the checkout, on its own branch, with the included files and its set-up done', async () => {
  const main = scratchProject({ ...FILES, '.worktreeinclude': '\uFEFF# Local\r\n.env\r\ncerts/\r\ndraft.txt\r\n' });
  main.write({
    '.env': 'A=1',
    '.env.other': '',
    'certs/a/dev.pem': 'pem',
    'draft.txt': '',
    'src/a.txt': 'uncommitted',
  });
  main.write({ '.steplamp/config.yaml': 'worktree_setup:\n  - mkdir node_modules\n  - cp .env node_modules/seen\n' });
  await expect(make(main, 'Add paging')).rejects.toThrow(/steplamp trust/);
  trustAll(main);
  const status = git(main.root, 'status', '--porcelain');
  const { root, branch, baseBranch } = await make(main, 'Add paging');
  expect([root.startsWith(main.home), branch, baseBranch]).toEqual([true, 'steplamp/add-paging', 'main']);
  expect(git(root, 'status', '--porcelain', '--ignored', '-uall').split('\n')).toEqual([
    '!! .env',
    '!! certs/a/dev.pem',
    '!! node_modules/seen',
  ]);
  expect(readFileSync(join(root, 'src/a.txt'), 'utf8')).toBe(FILES['src/a.txt']);
  expect([git(main.root, 'status', '--porcelain'), git(main.root, 'branch', '--show-current')]).toEqual([
    status,
    'main',
  ]);
  const others = await Promise.all([1, 2, 3].map(() => make(main, 'Add paging')));
  expect(others.map((each) => each.branch.slice(-2)).sort()).toEqual(['-2', '-3', '-4']);
});

test('a failed set-up is shown, and leaves no worktree, branch or run', async () => {
  const main = scratchProject({
    ...FILES,
    '.steplamp/config.yaml': `worktree_setup: [sh -c "echo no registry; exit 7"]\n`,
  });
  trustAll(main);
  expect(await main.cli(['run', 'Add paging', '--worktree', '--headless'])).toMatchObject(
    refusal(/could not be set up.*exited with 7:\nno registry/),
  );
  expect([worktreesOf(main), git(main.root, 'branch'), main.store().runIds()]).toEqual([0, '* main', []]);
});

test('a run that cannot start leaves no worktree', async () => {
  const main = scratchProject(FILES);
  const args = ['run', 'Add paging', '--worktree', '--headless'];
  expect(await main.cli([...args, '--pipeline', 'nope'])).toMatchObject(refusal(/no pipeline "nope"/));
  expect([worktreesOf(main), git(main.root, 'branch')]).toEqual([0, '* main']);
  expect(await scratchProject({}, scratchDir()).cli(args)).toMatchObject(refusal(/needs a git repository/));
});

test('submodules, nested and never pushed, and LFS files are in a new worktree', async () => {
  const local = ['-c', 'protocol.file.allow=always'];
  const library = scratchRepo({ 'lib.c': 'one' });
  git(library, ...local, 'submodule', 'add', '-q', scratchRepo({ 'deep.c': 'deep' }), 'deep');
  git(library, 'commit', '-qm', 'Nest');
  const main = scratchProject(FILES);
  git(main.root, ...local, 'submodule', 'add', '-q', library, 'vendor/lib');
  git(main.root, ...local, 'submodule', 'update', '-q', '--init', '--recursive');
  main.write({ 'vendor/lib/lib.c': 'two', 'logo.bin': 'pixels' });
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  git(join(main.root, 'vendor/lib'), ...identity, 'commit', '-qam', 'Never pushed');
  git(main.root, 'lfs', 'install', '--local');
  git(main.root, 'lfs', 'track', '*.bin');
  git(main.root, 'add', '-A');
  git(main.root, 'commit', '-qm', 'Add');
  expect(git(main.root, 'show', 'HEAD:logo.bin')).toContain('git-lfs');

  const run = await runInWorktree(main, 'Paging', [DESIGN]);
  expect(['vendor/lib/lib.c', 'vendor/lib/deep/deep.c', 'logo.bin'].map(run.read)).toEqual(['two', 'deep', 'pixels']);
  expect(git(run.root, 'status', '--porcelain')).toBe('');
  expect(git(join(run.root, 'vendor/lib'), 'remote', 'get-url', 'origin')).toBe(library);
  run.write({ 'vendor/lib/lib.c': 'three' });
  expect((await run.cli(['diff'], { cwd: join(run.root, 'vendor/lib') })).files).toMatchObject([
    { path: 'vendor/lib/lib.c' },
  ]);
  await run.cli(['step-done']);
  git(join(run.root, 'vendor/lib'), ...identity, 'commit', '-qam', 'Only here');
  git(run.root, 'commit', '-qam', 'Point at it');
  const terminal = main.open(['prune'], { columns: 200 });
  await terminal.waitFor('Prune?');
  terminal.write('y');
  await terminal.waitFor('commits in the submodule vendor/lib');
  terminal.write('y');
  await terminal.exited;
  expect([worktreesOf(main), main.read('vendor/lib/deep/deep.c')]).toEqual([0, 'deep']);
  expect(git(main.root, 'status', '--porcelain')).toBe('');
});

test('verbs reach a run from any checkout, and ask for its name only where several could be meant', async () => {
  const main = scratchProject(FILES);
  const paging = await runInWorktree(main, 'Paging');
  expect(await main.cli(['note', 'Only one'])).toMatchObject({ notes: ['Only one'] });
  const sorting = await runInWorktree(main, 'Sorting');
  for (const verb of ['step-done', 'diff', 'check', 'abandon'])
    expect(await main.cli([verb]), verb).toMatchObject(refusal(/Several runs.*paging.*sorting.*--run/));
  expect((await main.cli(['list'])).runs.map(({ state }) => state)).toEqual(['foreground', 'foreground']);

  sorting.write({ 'src/ok': '' });
  for (const from of [main, paging]) await from.cli(['step-done', '--run', 'sorting']);
  expect(await main.cli(['show', 'sorting'])).toMatchObject({
    state: 'done',
    root: sorting.root,
    branch: 'steplamp/sorting',
  });
  expect(statuses(await paging.cli(['show']))).toBe('active queued');
  expect((await main.cli(['diff', '--run', 'sorting'])).files).toMatchObject([{ path: 'src/ok' }]);
  expect((await main.confirm(['rewind', '1', '--run', 'sorting'])).screen).toContain(`Run ${sorting.id}`);
  expect(sorting.read('src/ok')).toBeUndefined();

  const asClaude = { env: { ...main.env, STEPLAMP_SESSION: 'x' } };
  expect(await paging.cli(['step-done', '--run', 'sorting'], asClaude)).toMatchObject(refusal(/another worktree/));
  expect(git(main.root, 'status', '--porcelain')).toBe('');
});

test('the second of two runs that may write the same files is told so at its gate', async () => {
  const main = await chainProject([DESIGN], {
    files: { ...FILES, 'docs.yaml': 'goal: Docs\nallowed_paths: [docs/]\n' },
    scoped: true,
  });
  const gateOf = async (title, manifest) => {
    const { root } = await make(main, title);
    const args = ['new', title, '--goal', 'g', '--step', BUILD, '--active', '--manifest', manifest];
    await main.cli(args, { cwd: root, env: { ...main.env, STEPLAMP_SESSION: 'x' } });
    return JSON.stringify((await main.cli(['gate', 'VIEW'], { cwd: root })).gate.warnings);
  };
  expect(await gateOf('Sorting', 'scope.yaml')).toContain(`overlaps that of the run ${main.id}, in src, test`);
  expect(await gateOf('Docs', 'docs.yaml')).not.toContain('overlaps');
});

test('a worktree that was moved or deleted by hand is named, with the way out', async () => {
  const main = scratchProject(FILES);
  const run = await runInWorktree(main, 'Paging');
  const moved = join(scratchDir(), 'moved');
  renameSync(run.root, moved);
  for (const args of [['step-done'], ['diff'], ['resume', '--headless']])
    expect(await main.cli(args), args[0]).toMatchObject(refusal(/deleted or moved.*git worktree repair.*abandon/));
  expect((await main.cli(['list'])).runs[0].problem).toMatch(/deleted or moved/);
  git(moved, 'worktree', 'repair');
  expect(await main.cli(['step-done'])).toMatchObject({ ok: true, root: moved });
  rmSync(moved, { recursive: true });
  git(main.root, 'worktree', 'prune');
  expect((await main.confirm(['abandon', 'paging'])).screen).toMatch(/○ \w+ +stopped/);
  expect(await main.cli(['show'])).toMatchObject({ ended: 'abandoned' });
});

test('prune removes a worktree whose work is committed, asks about one whose is not, and leaves the rest', async () => {
  const main = scratchProject(FILES);
  git(main.root, 'worktree', 'add', '-q', join(scratchDir(), 'mine'));
  const runs = [];
  for (const title of ['Committed', 'Uncommitted', 'Unfinished']) runs.push(await runInWorktree(main, title, [BUILD]));
  for (const run of runs.slice(0, 2)) {
    run.write({ 'src/ok': '' });
    await run.cli(['step-done']);
  }
  git(runs[0].root, 'add', '-A');
  git(runs[0].root, 'commit', '-qm', 'Work');
  const terminal = main.open(['prune'], { columns: 200 });
  await terminal.waitFor('Prune?');
  terminal.write('y');
  await terminal.waitFor('not committed: src/ok');
  terminal.write('n');
  await terminal.exited;
  expect(runs.map(({ root }) => existsSync(root))).toEqual([false, true, true]);
  expect(worktreesOf(main)).toBe(3);
  expect(git(main.root, 'show', '--name-only', '--format=', 'steplamp/committed')).toBe('src/ok');
  expect((await main.cli(['show', runs[0].id])).steps).toMatchObject([{ status: 'proven', stale: false }]);
  expect((await main.cli(['diff', '--run', runs[0].id])).files).toMatchObject([{ path: 'src/ok' }]);
});

test('a merged run goes into the branch that it was made from, and its worktree and branch are removed', async () => {
  const main = scratchProject(FILES);
  git(main.root, 'switch', '-qc', 'release');
  const run = await runInWorktree(main, 'Paging', [BUILD], { scoped: true });
  git(main.root, 'switch', '-q', 'main');
  run.write({ 'src/ok': '' });
  await run.cli(['step-done']);
  const { screen, exitCode } = await run.confirm(['finish', '--merge']);
  expect(exitCode, screen).toBe(0);
  expect(git(main.root, 'ls-tree', '--name-only', 'release', 'src/ok')).toBe('src/ok');
  expect([existsSync(run.root), git(main.root, 'branch')]).toEqual([false, '* main\n  release']);
});

test('init proposes the set-up from the lockfiles', async () => {
  const main = scratchProject({ 'web/pnpm-lock.yaml': '', 'uv.lock': '', 'Cargo.lock': '' });
  const expected = ["sh -c 'cd web && pnpm install --frozen-lockfile'", 'uv sync --frozen'];
  expect((await main.cli(['init'])).worktree_setup).toEqual(expected);
  expect((await main.confirm(['trust'])).screen).toContain('run in each new worktree');
  expect(new ProjectSetup(main.store()).config.worktree_setup).toHaveLength(2);
});
