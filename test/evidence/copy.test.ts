import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCopy } from '../../src/evidence/copy.ts';
import { asFile } from '../../src/evidence/test-side.ts';
import { probeFence } from '../../src/workspace/fence/probe.ts';
import { git, REPO, scratchDir, scratchRepo, until, writeFiles } from '../support/scratch.ts';
import { ENV, optionsFor } from './support.ts';

const inCopy = async (root, line, overlay = {}) =>
  (await openCopy({ root }, optionsFor())(['sh', '-c', line], new Map(Object.entries(overlay)))).tail;

test('each run starts from the project as it is, whatever the last one did', async () => {
  const root = scratchDir({ a: 'one', b: 'two', 'dir/c': 'three', 'node_modules/d': 'dep' });
  await inCopy(root, 'echo x > b; echo x > node_modules/d; touch new; rm -r dir; touch dir', { a: asFile('x') });
  expect(await inCopy(root, 'cat a b dir/c node_modules/d; ls')).toBe('onetwothreedepa\nb\ndir\nnode_modules');
  writeFiles(root, { a: 'ONE' });
  rmSync(join(root, 'b'));
  expect(await inCopy(root, 'cat a; ls')).toBe('ONEa\ndir\nnode_modules');
});

test('nothing is written through a link that leaves the project', async () => {
  const outside = scratchDir({ 'modules/dep': 'own', file: 'own' });
  const root = scratchDir();
  for (const name of ['modules', 'file']) symlinkSync(join(outside, name), join(root, name));
  symlinkSync('.', join(root, 'loop'));
  symlinkSync('/nowhere', join(root, 'dangling'));
  const overlay = { 'modules/other': asFile('x') };
  expect(await inCopy(root, 'cat modules/dep loop/file; echo x | tee modules/dep > file')).toBe('ownown');
  await inCopy(root, 'true', overlay);
  expect(['modules/dep', 'file'].map((path) => readFileSync(join(outside, path), 'utf8'))).toEqual(['own', 'own']);
  expect(readdirSync(join(outside, 'modules'))).toEqual(['dep']);
});

test('after kill -9 the project is untouched, and a later run clears what was left', async () => {
  const temporary = scratchDir();
  vi.stubEnv('TMPDIR', temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [root, other, marks] = [scratchRepo({ a: 'new' }), scratchDir(), scratchDir()];
  const line = `rm a; echo $$ > ${marks}/part; mv ${marks}/part ${marks}/pid; exec sleep 60`;
  const script = `import { openCopy } from '${REPO}/src/evidence/copy.ts';
    const run = openCopy({ root: '${root}' }, ${JSON.stringify(optionsFor())});
    await run(['sh', '-c', '${line}'], new Map([['a', { mode: 'file', content: Buffer.from('old') }]]));`;
  const child = execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
    cwd: REPO,
    env: { ...ENV, TMPDIR: temporary },
    reject: false,
  });
  await until(() => existsSync(join(marks, 'pid')));
  child.kill('SIGKILL');
  process.kill(Number(readFileSync(join(marks, 'pid'), 'utf8')), 'SIGKILL');
  await child;
  expect(git(root, 'status', '--porcelain', '--ignored')).toBe('');
  expect(await inCopy(root, 'cat a')).toBe('new');

  rmSync(root, { recursive: true });
  const scratch = join(temporary, `steplamp-${process.getuid()}`);
  const left = (name) => readdirSync(join(scratch, name));
  for (const name of left('probes')) utimesSync(join(scratch, 'probes', name), 0, 0);
  await inCopy(other, 'true');
  expect([left('probes'), left('copies').length]).toEqual([[], 1]);
});

const support = probeFence('auto', ENV);

test.skipIf(!support.program)('inside the fence, no roundabout path can change a file of the project', async () => {
  const root = scratchRepo({ a: 'own' });
  const link = join(scratchDir(), 'link');
  symlinkSync(root, link);
  const run = openCopy({ root }, optionsFor({ fence: { support, root, env: ENV } }));
  const { tail } = await run(['sh', '-c', `echo x > ${link}/a; rm ${link}/a; echo copied > a; cat a`], new Map());
  expect(tail).toContain('copied');
  expect(git(root, 'status', '--porcelain')).toBe('');
});
