import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { savedLines } from '../../src/runtime/checks/saved-lines.ts';
import { writeReceipt } from '../../src/runtime/receipt/receipt.ts';
import { diffOfRun } from '../../src/runtime/runs/run-diff.ts';
import { ADDS, GREEN, nodeTest, ZERO } from '../proof/support.ts';
import { scratchProject } from '../support/project.ts';
import { scratchDir, until } from '../support/scratch.ts';
import { supervise } from '../support/supervised.ts';

const source = (sum, twice) => `exports.sum = (a, b) => ${sum};\n\nexports.twice = (a) => ${twice};\n`;

/** A feature run whose build is handed in. Its second hunk has no test. */
async function built({ files = {}, firstTest = '', check = 'node --test', writesTest = true } = {}) {
  const project = scratchProject({
    ...GREEN,
    'src/sum.js': source('a - b', 'a'),
    '.steplamp/pipelines/feature.yaml': 'extends: feature\nwithout: [research, plan, tests]\n',
    ...files,
  });
  const claude = supervise(project);
  await claude.start('feature', { goal: 'Fix sum', allowed_paths: ['src/', 'test/'], checks: [check] });
  await claude.decide();
  project.write({ 'src/sum.js': source('a + b', 'a * 2') });
  if (writesTest) project.write({ 'test/sum.test.js': nodeTest(firstTest, ZERO, ADDS) });
  await claude.reports('build');
  const handle = claude.checkout.driven;
  return { project, claude, handle, lines: () => savedLines(handle, handle.run.tree) };
}

test("reviewers, the diff and the receipt get the old code's results and the hunks that no test notices", async () => {
  const { project, claude, handle, lines } = await built();
  const reviewer = await claude.agentOf('verify');
  expect(reviewer.heard).toMatch(/on the old code, so you need not stash[\s\S]*node --test: passed \(1 passed/);
  await until(() => lines()?.isFinal);
  await reviewer.hook('PostToolBatch');
  await reviewer.hook('PostToolBatch');
  expect(reviewer.heard).toMatch(/fail on the old code and pass now:\W+test\/sum.test.js > adds/);
  expect(reviewer.heard.match(/noticed 1 of 2 hunks\. No test notices these.*\W+src\/sum.js:3/g)).toHaveLength(1);

  const unnoticed = async () => (await diffOfRun(handle, await handle.workspace.snapshot())).unnoticed;
  expect(await unnoticed()).toEqual([{ path: 'src/sum.js', start: 3, end: 3 }]);
  expect(await writeReceipt(handle)).toContain('No test notices these:\n\n- `src/sum.js:3`');

  project.write({ 'src/sum.js': `// Moved down\n${source('a + b', 'a * 2')}` });
  expect(await unnoticed()).toEqual([]);
  expect(await writeReceipt(handle)).not.toContain('No test notices');
});

test("it gives way to a worker's command, and the run ends without waiting for it", async () => {
  const marks = scratchDir();
  const [started, release] = [join(marks, 'started'), join(marks, 'release')];
  // Only the second hunk, once it is taken back, makes this wait.
  const firstTest = `if (sum(1, 2) === 3 && require('../src/sum.js').twice(1) === 1) {
    require('fs').appendFileSync('${started}', 'x');
    while (!require('fs').existsSync('${release}')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  }\n`;
  const { claude, lines } = await built({ firstTest });
  const reviewer = await claude.agentOf('verify');
  await until(() => existsSync(started));
  expect(await reviewer.tries('Bash', { command: 'node --test' })).not.toBe('deny');
  await until(() => readFileSync(started, 'utf8').length > 1);

  for (const id of ['verify', 'drift', 'critique']) await claude.reports(id);
  expect(claude.run.ended).toBe('completed');
  writeFileSync(release, '');
  await until(() => lines()?.isFinal);
  expect(lines().hunks[0].verdict).toBe('noticed');
});

test('a test script that gives only an exit code is used, though a flag comes before its name', async () => {
  const files = {
    'package.json': JSON.stringify({ workspaces: ['web'] }),
    'web/package.json': JSON.stringify({ name: 'web', scripts: { test: 'node adds.js' } }),
    'web/adds.js': "require('assert').equal(require('../src/sum.js').sum(1, 2), 3);\n",
  };
  const { lines } = await built({ files, check: 'npm -w web test', writesTest: false });
  await until(() => lines()?.isFinal);
  expect(lines().hunks.map(({ verdict }) => verdict)).toEqual(['noticed', 'unnoticed']);
});

test('with extra runs off, no hunk is tried', async () => {
  const { claude, lines } = await built({ files: { '.steplamp/config.yaml': 'extra_runs: false\n' } });
  await claude.supervisor.close();
  expect(lines()).toBeUndefined();
});
