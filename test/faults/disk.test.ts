import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  BUILD,
  CHAIN_FILES,
  chainProject,
  cliBehind,
  DESIGN,
  newChainArguments,
  refusal,
  statuses,
} from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git, scratchDir } from '../support/scratch.ts';

const mount = (...args) => spawnSync('mount', args).status === 0;

/** A project whose state is on a small disk of its own, where mounting is allowed. */
function onSmallDisk(skip) {
  const project = scratchProject({ ...CHAIN_FILES, 'src/ok': '' });
  const disk = join(project.home, 'disk');
  mkdirSync(disk);
  if (!mount('-t', 'tmpfs', '-o', 'size=1m', 'tmpfs', disk)) skip('mounting is not allowed here');
  onTestFinished(() => void spawnSync('umount', ['-l', disk]));
  project.env.STEPLAMP_HOME = disk;
  return Object.assign(project, { disk });
}

async function expectRefusedThenWhole(project, message, repair) {
  for (const args of [['note', 'lost'], ['step-done'], ['halt', 'x'], newChainArguments([DESIGN])])
    expect(await project.cli(args), args[0]).toMatchObject(refusal(message));
  expect(await project.cli(['show'])).toMatchObject({ ok: true, notes: ['kept'] });
  repair();
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done', notes: ['kept'] });
  expect(await project.cli(['validate'])).toMatchObject({ ok: true, runs: [project.id] });
}

test('a full disk is named, and nothing is lost', async ({ skip }) => {
  const project = await chainProject([BUILD], { project: onSmallDisk(skip) });
  await project.cli(['note', 'kept']);
  const filler = join(project.disk, 'filler');
  expect(() => writeFileSync(filler, Buffer.alloc(2 ** 20))).toThrow('ENOSPC');
  project.write({ 'src/new.txt': 'new\n' });
  await expectRefusedThenWhole(project, /^The disk is full/, () => rmSync(filler));
});

test('a read-only state folder is named, can still be read, and nothing is lost', async ({ skip }) => {
  const project = await chainProject([BUILD], { project: onSmallDisk(skip) });
  await project.cli(['note', 'kept']);
  expect(mount('-o', 'remount,ro', project.disk)).toBe(true);
  await expectRefusedThenWhole(project, /^The disk is read-only.*STEPLAMP_HOME/, () =>
    mount('-o', 'remount,rw', project.disk),
  );
});

test('a state folder without write permission is named, and can still be read', async ({ skip }) => {
  // Root may write anywhere, so it gives that right up.
  const unprivileged = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : ['env'];
  if (spawnSync(unprivileged[0], [...unprivileged.slice(1), 'true']).status !== 0)
    skip('root cannot drop its rights here');
  const project = await chainProject([DESIGN]);
  chmodSync(project.dir, 0o500);
  onTestFinished(() => chmodSync(project.dir, 0o700));
  expect(await cliBehind(project, unprivileged, ['step-done'])).toMatchObject(
    refusal(/^Permission was denied.*STEPLAMP_HOME/),
  );
  expect(statuses(await cliBehind(project, unprivileged, ['show']))).toBe('active');
});

test('a write that runs out of room part-way is not acknowledged, and leaves the journal whole', async () => {
  const project = await chainProject([DESIGN]);
  await project.cli(['note', 'kept']);
  const limited = ['sh', '-c', 'trap "" XFSZ; ulimit -f 16; exec "$@"', 'sh'];
  expect(await cliBehind(project, limited, ['note', 'x'.repeat(50_000)])).toMatchObject(refusal(/file size limit/));
  expect(statSync(project.journal).size).toBeGreaterThan(8000);
  expect((await project.cli(['note', 'next'])).notes).toEqual(['kept', 'next']);
  expect((await project.cli(['validate'])).ok).toBe(true);
});

test('a deleted run is named, and there is a way out', async () => {
  const project = await chainProject();
  rmSync(project.dir, { recursive: true });
  for (const args of [['show'], ['step-done'], ['note', 'x'], ['abandon'], ['validate']])
    expect(await project.cli(args), args[0]).toMatchObject(refusal(/has no journal.*steplamp rest/));
  expect((await project.cli(['rest'])).ok).toBe(true);
  expect((await project.cli(newChainArguments([DESIGN], ['--active']))).ok).toBe(true);
});

test.each(['auto', 'off'])('the runs outlast a proof that deletes them, with the fence %s', async (fence) => {
  const files = { 'clean.sh': 'rm -r .git/steplamp; exit 1', '.steplamp/config.yaml': `fence: ${fence}\n` };
  const project = await chainProject(['Clean|c|sh clean.sh'], { files });
  if (fence === 'off') await project.confirm(['trust']);
  expect((await project.cli(['step-done'])).ok).toBe(false);
  expect((await project.cli(['show'])).lamp).toMatch(/^Step 1\/1 active: Clean/);
});

test('a read-only home is named', async ({ skip }) => {
  const project = scratchProject(CHAIN_FILES);
  if (!mount('-t', 'tmpfs', '-o', 'ro', 'tmpfs', project.home)) skip('mounting is not allowed here');
  onTestFinished(() => void spawnSync('umount', ['-l', project.home]));
  expect(await project.cli(['list'])).toMatchObject(refusal(/^The disk is read-only.*XDG_STATE_HOME/));
});

test('deleted snapshots are named, and a new baseline is the way out', async () => {
  const project = scratchProject(CHAIN_FILES);
  project.write({ 'src/uncommitted.txt': 'x\n' });
  await chainProject([BUILD], { project, scoped: true });
  rmSync(join(project.dir, '../.trees'), { recursive: true });
  project.write({ 'src/ok': '' });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/snapshot is missing.*baseline/));
  await project.confirm(['baseline']);
  expect((await project.cli(['show'])).state).toBe('done');
});

test('a deleted key makes the runs foreign, and adopting is the way out', async () => {
  const project = await chainProject([DESIGN]);
  rmSync(project.store().stateDir, { recursive: true });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/steplamp adopt/));
  await project.confirm(['adopt', project.id]);
  expect((await project.cli(['step-done'])).state).toBe('done');
});

test('a branch switched mid-run is named, and holds the step only where it leaves the scope', async () => {
  const project = await chainProject([DESIGN, BUILD], { scoped: true, files: { 'src/ok': '' } });
  git(project.root, 'switch', '-qc', 'other');
  expect(await project.cli(['step-done'])).toMatchObject({
    ok: true,
    warning: expect.stringContaining('now other, not main'),
  });
  project.write({ 'README.md': 'on the other branch\n' });
  git(project.root, 'commit', '-qam', 'Other');
  expect(await project.cli(['step-done'])).toMatchObject(
    refusal(/README.md\n.*now other, not main.*steplamp baseline/),
  );
  git(project.root, 'switch', '-q', 'main');
  expect(statuses(await project.cli(['step-done']))).toBe('claimed proven');
});

test('state and keys are private whatever the umask, and no temporary file is left', async () => {
  const project = scratchProject({ ...CHAIN_FILES, 'src/ok': '' });
  project.env.TMPDIR = scratchDir();
  const lax = ['sh', '-c', 'umask 0; exec "$@"', 'sh'];
  for (const args of [newChainArguments([BUILD], ['--active', '--manifest', 'scope.yaml']), ['step-done']])
    expect((await cliBehind(project, lax, args)).ok).toBe(true);
  const {
    stateDir,
    project: { runsDir },
  } = project.store();
  const paths = [stateDir, runsDir].flatMap((dir) =>
    ['', ...readdirSync(dir, { recursive: true })].map((name) => join(dir, name)),
  );
  // Copies keep their own modes, inside a private folder.
  const isCopy = (path) => /\.trees\/|git-backups\/[^/]+\//.test(path);
  expect(paths.filter((path) => !isCopy(path) && statSync(path).mode & 0o077)).toEqual([]);
  expect(paths.filter((path) => /\.tmp$|\.lock$|\.turn-|\.checking/.test(path))).toEqual([]);
  // The one folder that stays holds the reporters that test runners load.
  expect(readdirSync(project.env.TMPDIR)).toEqual([`steplamp-${process.getuid()}`]);
});
