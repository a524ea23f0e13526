import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchDir, writeFiles } from '../support/scratch.ts';
import { run, scripts, withRunners } from './support.ts';

const SUITE = `
describe('sum', () => {
  it('adds', () => {});
  it('adds', () => { throw new Error('no'); });
  it.skip('later', () => {});
  for (const n of [1, 2]) it('takes ' + n, () => {});
});`;
const RESULTS = [
  'failed test/a.test.js > sum > adds (2)',
  'passed test/a.test.js > sum > adds',
  'passed test/a.test.js > sum > takes 1',
  'passed test/a.test.js > sum > takes 2',
  'skipped test/a.test.js > sum > later',
];
const NODE = "const { describe, it, test } = require('node:test');\n";
const UNLOADED = 'failed test/b.test.js > (did not load or finish)';

describe.each([
  ['node:test', 'node --test --test-reporter=spec', NODE],
  ['jest', 'NODE_OPTIONS=--no-warnings jest', ''],
  ['vitest', 'vitest run --globals', ''],
  ['mocha', 'mocha', ''],
])('%s', (runner, script, head) => {
  test('each test has its result, behind npm and make', async () => {
    const root = withRunners({
      'package.json': scripts(script),
      Makefile: '.PHONY: test\ntest:\n\tnpm test\n',
      'test/a.test.js': head + SUITE,
    });
    const { lines, report, outcome, tail } = await run(root, 'make test');
    expect(lines, tail).toEqual(RESULTS);
    expect(report).toMatchObject({ runners: [runner], cutShort: false });
    expect(outcome).toBe('failed');
    expect(tail).toContain('adds');
  });

  test('a file that does not load is named', async () => {
    const root = withRunners({ 'package.json': scripts(script), 'test/b.test.js': `${head}require('./missing');` });
    expect((await run(root, 'npm test')).lines).toEqual([UNLOADED]);
  });

  test('exiting with 0 midway is never a clean pass', async () => {
    const root = withRunners({
      'package.json': scripts(script),
      'test/a.test.js': `${head}it('leaves', () => process.exit(0)); it('fails', () => { throw 1; });`,
    });
    const { outcome, report } = await run(root, 'npm test');
    expect(outcome === 'failed' || report.cutShort).toBe(true);
  });
});

test('node:test with no test, only helpers or only skips has passed none', async () => {
  const root = scratchDir();
  expect((await run(root, 'node --test')).report).toMatchObject({ kind: 'read', tests: [] });
  writeFiles(root, {
    'test/helper.js': "exports.same = require('node:assert').equal;",
    'test/empty.test.js': '',
    'test/a.test.js': `${NODE}test.skip('a', () => {}); test.todo('b');`,
  });
  expect((await run(root, 'node --test')).lines).toEqual(['skipped test/a.test.js > a', 'skipped test/a.test.js > b']);
});

test('node:test: subtests, plain scripts, and a file that is run directly', async () => {
  const root = scratchDir({
    'test/a.test.mjs': "import test from 'node:test'; test('a', async (t) => { await t.test('b', () => {}); });",
    'test/plain.js': "require('node:assert').equal(1, 1);",
  });
  const own = ['passed test/a.test.mjs > a', 'passed test/a.test.mjs > a > b'];
  expect((await run(root, 'node --test')).lines).toEqual([...own, 'passed test/plain.js']);
  expect((await run(root, 'node test/a.test.mjs')).lines).toEqual(own);
});

test('a runner that a test starts is not counted, and tests see their usual environment', async () => {
  const root = withRunners({
    'inner/x.js': `${NODE}test('inner', () => { throw 1; });`,
    'test/a.js': `it('outer', () => {
      require('child_process').spawnSync('node', ['--test', 'inner/x.js']);
      require('assert').deepEqual([process.env.NODE_OPTIONS, process.env.PYTHONPATH], [undefined, undefined]);
    });`,
  });
  expect((await run(root, 'mocha')).lines).toEqual(['passed test/a.js > outer']);
});

test("mocha's .only leaves the others out, in parallel mode they are all there", async () => {
  const root = withRunners({ 'test/a.js': "it('a', () => {});", 'test/b.js': "it('b', () => {});" });
  expect((await run(root, 'mocha --parallel --jobs 2')).lines).toEqual([
    'passed test/a.js > a',
    'passed test/b.js > b',
  ]);
  writeFiles(root, { 'test/b.js': "it.only('b', () => {});" });
  expect((await run(root, 'mocha')).lines).toEqual(['passed test/b.js > b']);
});

test("workspaces with several runners give one report, and the project's own reporters still run", async () => {
  const root = withRunners({
    'package.json': '{}',
    'pnpm-workspace.yaml': 'packages: [a, b]',
    'a/package.json': scripts('vitest run', { name: 'a' }),
    'a/vitest.config.mjs':
      "export default { test: { globals: true, reporters: [['junit', { outputFile: 'out.xml' }]] } };",
    'a/x.test.js': "it('works', () => {});",
    'b/package.json': scripts('node --test', { name: 'b' }),
    'b/x.test.js': `${NODE}it('works', () => {});`,
  });
  const { lines, report } = await run(root, 'pnpm -r test', { resultFiles: ['a/out.xml'] });
  expect(lines).toEqual(['passed a/x.test.js > works', 'passed b/x.test.js > works']);
  expect(report.runners).toEqual(['node:test', 'vitest']);
  expect(readFileSync(join(root, 'a/out.xml'), 'utf8')).toContain('works');
});

test('a launcher that puts its own node first, as yarn does, is still followed', async () => {
  const root = withRunners({
    'test/a.js': "it('a', () => {});",
    'launch.js': `const env = { ...process.env, PATH: require('path').dirname(process.execPath) + ':' + process.env.PATH };
      require('child_process').spawn('NODE_OPTIONS= mocha', { env, shell: true });`,
  });
  expect((await run(root, 'node launch.js')).lines).toEqual(['passed test/a.js > a']);
});

test("a program under Node's permission model still runs", async () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  expect((await run(scratchDir(), `node ${flag} -e 1`)).outcome).toBe('passed');
});

test('a command with no runner is exit code only', async () => {
  expect((await run(scratchDir(), 'node -e 1')).report).toEqual({ kind: 'exit-code-only' });
});
