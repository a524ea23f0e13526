import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { digest } from '../../src/workspace/disk.ts';
import { IGNORED_UNSURE, SPARES_BYTES } from '../../src/workspace/snapshot/limits.ts';
import { measureStore, planPrune } from '../../src/workspace/snapshot/prune.ts';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const MB = 2 ** 20;
const RULES = 'tmp/\nout/\nlib/\nbuild/\ntarget/\ndist/\ncoverage/\nbin/\nobj/\n*.log\n*.out\n*.db\nserver\n';
const bytes = (megabytes) => Buffer.alloc(megabytes * MB, randomBytes(4099));
const PROGRAM = Buffer.concat([Buffer.from('7f454c46', 'hex'), bytes(33)]);

/** A number stands for a sparse file of that size. */
async function watchFiles(files) {
  const root = scratchRepo({ '.gitignore': RULES });
  for (const [path, content] of Object.entries(files)) {
    writeFiles(root, { [path]: typeof content === 'number' ? '' : content });
    if (typeof content === 'number') fs.truncateSync(join(root, path), content);
  }
  const watched = await watch(root);
  const { workspace, start } = watched;
  const takeBack = async (edit) =>
    applyUndo(workspace, await prepareUndo(workspace, await planUndo(workspace, [edit])));
  return {
    ...watched,
    takeBack,
    at: (path) => join(root, path),
    sumOf: (path) => (fs.existsSync(join(root, path)) ? digest(fs.readFileSync(join(root, path))) : 'absent'),
    fenced: async () => (await workspace.uncopied()).map((path) => path.slice(root.length + 1)).sort(),
    async revert(from = start) {
      const to = await workspace.snapshot();
      return takeBack({ from, to, paths: (await workspace.withIgnored.changes(from, to)).map(({ path }) => path) });
    },
  };
}

test('data under the names of build output stays writable, and comes back whether it was deleted or written over', async () => {
  const files = {
    'tmp/scans/a.tif': bytes(40),
    'tmp/import.log': 'rows',
    'out/run1.csv': bytes(9),
    'lib/model.obj': 'mesh',
    'build/notes.txt': 'mine',
    'target/labels.csv': 'mine',
    'coverage/policy.pdf': 'mine',
    'simulation.out': bytes(9),
    'test_results.db': bytes(9),
  };
  const paths = Object.keys(files);
  const { at, sumOf, fenced, revert, takeBack } = await watchFiles(files);
  const before = paths.map(sumOf);
  expect(await fenced()).toEqual([]);
  for (const path of paths.slice(1)) fs.rmSync(at(path));
  fs.writeFileSync(at(paths[0]), bytes(40));
  const after = paths.map(sumOf);
  const edit = await revert();
  expect(paths.map(sumOf)).toEqual(before);
  await takeBack(edit);
  expect(paths.map(sumOf)).toEqual(after);
});

test('two large files of one size and time are told apart, and keep their permissions', async () => {
  const { workspace, at, sumOf, revert } = await watchFiles({ 'out/a/x.bin': bytes(9), 'out/b/x.bin': bytes(9) });
  const modes = { 'out/a/x.bin': 0o600, 'out/b/x.bin': 0o755 };
  const look = () => Object.keys(modes).map((path) => [sumOf(path), fs.statSync(at(path)).mode]);
  for (const [path, mode] of Object.entries(modes)) {
    fs.chmodSync(at(path), mode);
    fs.utimesSync(at(path), 1, 1);
  }
  const [before, from] = [look(), await workspace.snapshot()];
  fs.rmSync(at('out'), { recursive: true });
  await revert(from);
  expect(look()).toEqual(before);
});

test('a large log is copied once however it grows, and each version of it comes back', async () => {
  const { workspace, storeDir, at, sumOf, fenced, revert } = await watchFiles({ 'app.log': bytes(34) });
  const versions = [];
  for (const line of ['one', 'two', 'three']) {
    fs.appendFileSync(at('app.log'), line);
    versions.push([await workspace.snapshot(), sumOf('app.log')]);
  }
  expect(await measureStore(storeDir)).toBeLessThan(35 * MB);
  expect(await fenced()).toEqual([]);
  for (const [tree, sum] of versions) {
    fs.writeFileSync(at('app.log'), 'rotated');
    await revert(tree);
    expect(sumOf('app.log')).toBe(sum);
  }
});

test('pruning frees the spares that no kept snapshot needs', async () => {
  const { workspace, start, storeDir, at, sumOf, revert } = await watchFiles({ 'tmp/a.bin': bytes(9) });
  const first = sumOf('tmp/a.bin');
  for (const _ of [1, 2, 3]) {
    fs.writeFileSync(at('tmp/a.bin'), bytes(9));
    await workspace.snapshot();
  }
  fs.rmSync(join(storeDir, 'users'), { recursive: true });
  fs.mkdirSync(join(storeDir, 'users'));
  // Pruning spares what was stored within the last tick of the disk's clock.
  await setTimeout(100);
  const plan = await planPrune(storeDir, () => ({ required: [start], optional: [], budgetBytes: 0 }));
  await plan.carryOut();
  expect([plan.freedBytes, await measureStore(storeDir)].map((size) => Math.floor(size / MB))).toEqual([18, 18]);
  await revert();
  expect(sumOf('tmp/a.bin')).toBe(first);
});

test('what is too large even for a spare is fenced, and the folder around it is not', async () => {
  const { root, workspace, at, fenced } = await watchFiles({ 'tmp/disk.img': SPARES_BYTES + 1, 'tmp/photos/0': '' });
  expect(await fenced()).toEqual(['tmp/disk.img']);
  for (let count = 1; count <= IGNORED_UNSURE.files; count++) fs.writeFileSync(at(`tmp/photos/${count}`), '');
  await workspace.snapshot();
  expect(await fenced()).toEqual(['tmp/disk.img', 'tmp/photos']);
  writeFiles(root, { 'tsconfig.json': '{"compilerOptions": {"outDir": "tmp"}}' });
  await workspace.snapshot();
  expect(await fenced()).toEqual(['tmp/disk.img', 'tmp/photos']);
});

test.each([
  ['out/a', { 'tsconfig.json': '\uFEFF{ // Output\r\n"compilerOptions": {"outDir": "./out"}}' }],
  ['lib/a', { 'package.json': '{"scripts": {"build": "babel src --out-dir lib"}}' }],
  ['dist/a', { 'package.json': '{}' }],
  ['target/a', { 'pom.xml': '' }],
  ['build/a', { 'build/CMakeCache.txt': '' }],
  ['src/App/bin/a', { 'src/App/App.csproj': '' }],
  ['tmp/cache/a', {}],
])('%s is neither copied nor fenced where the project shows that a tool makes it', async (path, evidence) => {
  const { storeDir, fenced } = await watchFiles({ ...evidence, [path]: 20 * MB, [`${path}2`]: SPARES_BYTES + 1 });
  expect(await fenced()).toEqual([]);
  expect(await measureStore(storeDir)).toBeLessThan(MB);
});

test('nor is a large compiled program', async () => {
  const { workspace, storeDir, at, fenced } = await watchFiles({ 'bin/tool': PROGRAM, server: PROGRAM });
  fs.chmodSync(at('server'), 0o755);
  await workspace.snapshot();
  expect(await fenced()).toEqual([]);
  expect(await measureStore(storeDir)).toBeLessThan(MB);
});
