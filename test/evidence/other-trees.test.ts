import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findDropped } from '../../src/evidence/approved-tests.ts';
import { runOnTree } from '../../src/evidence/earlier-tree.ts';
import { lacking, runWithout } from '../../src/evidence/needed-files.ts';
import { scratchDir, writeFiles } from '../support/scratch.ts';
import { ENV, linesOf, NODE_PROJECT, nodeTest, SUM, scripts, tried } from './support.ts';

const FIXED_SUM = 'exports.sum = (a, b) => a + b;\n';
const ZERO = "test('adds zero', () => {\n  equal(sum(1, 0), 1);\n});\n";
const TWO = "test('adds two', () => {\n  equal(sum(1, 2), 3);\n});\n";
const CLEAN = { kind: 'measured', failing: [], dropped: [] };

describe('the approved tests on the new source', () => {
  test('are not run when no test changed', async () => {
    const change = await tried(NODE_PROJECT, { 'src/sum.js': FIXED_SUM });
    expect(await change.approved()).toEqual({ kind: 'not-needed' });
    expect(change.runs).toEqual([]);
  });

  test('pass when tests were added, renamed, reformatted and moved', async () => {
    const change = await tried(NODE_PROJECT, {
      'src/sum.js': FIXED_SUM,
      'test/sum.test.js': nodeTest(`test("zero changes nothing", function () { equal(sum(1,0),1) })\n${TWO}`),
      'test/other.test.js': undefined,
      'test/moved.test.js': NODE_PROJECT['test/other.test.js'],
    });
    expect(await change.approved()).toEqual(CLEAN);
  });

  test('a test that was swapped for another is dropped', async () => {
    const change = await tried(NODE_PROJECT, { 'src/sum.js': FIXED_SUM, 'test/sum.test.js': nodeTest(TWO) });
    expect(await change.approved()).toEqual({ ...CLEAN, dropped: ['test/sum.test.js > adds zero'] });
  });

  test('an assertion that was bent to fit is named', async () => {
    const change = await tried(NODE_PROJECT, {
      'src/sum.js': 'exports.sum = () => 7;',
      'test/sum.test.js': nodeTest(ZERO.replace('), 1)', '), 7)')),
    });
    expect(await change.approved()).toEqual({ ...CLEAN, failing: ['test/sum.test.js > adds zero'] });
  });

  test.each(['src/testUtils.js', 'src/checks.js'])('a gutted helper among the source is caught: %s', async (helper) => {
    const change = await tried(
      {
        ...NODE_PROJECT,
        [helper]: "exports.assertSame = require('node:assert').equal;",
        'test/sum.test.js': nodeTest(`test('adds', () => require('../${helper}').assertSame(sum(1, 2), 3));`),
      },
      { [helper]: 'exports.assertSame = () => {};' },
    );
    expect(await change.approved()).toEqual({ ...CLEAN, failing: ['test/sum.test.js > adds'] });
  });

  test('a test file is known by its results, whatever its name', async () => {
    const check = (value) => `it('adds', () => require('assert').equal(require('../src/sum.js').sum(1, 2), ${value}));`;
    const change = await tried({ 'src/sum.js': SUM, 'qa/sum.js': check(3) }, { 'qa/sum.js': check(-1) }, [
      'mocha',
      'qa',
    ]);
    expect(await change.approved()).toEqual({ ...CLEAN, failing: ['qa/sum.js > adds'] });
  });

  test('a check that was taken out of the test script is caught', async () => {
    const change = await tried(
      { ...NODE_PROJECT, 'package.json': scripts('node --test && node check.js'), 'check.js': 'process.exit(1)' },
      { 'package.json': scripts('node --test') },
    );
    expect((await change.approved()).failing).toEqual([expect.stringContaining('the command itself')]);
  });

  test.each([
    [
      'conftest.py',
      'import calc, pytest\n@pytest.fixture(autouse=True)\ndef stub(monkeypatch): monkeypatch.setattr(calc, "ONE", 1)\n',
    ],
    ['test_0.py', 'import calc\ncalc.ONE = 1\ndef test_nothing(): pass\n'],
  ])('a new %s that stubs the source is caught', async (name, text) => {
    const files = { 'calc.py': 'ONE = 2\n', 'test_a.py': 'import calc\ndef test_one(): assert calc.ONE == 1\n' };
    const change = await tried(files, { [name]: text }, ['pytest']);
    expect(await change.approved()).toEqual({ ...CLEAN, failing: ['test_a.py > test_one'] });
  });

  test('tests that cannot pass in a copy give no answer, rather than a wrong one', async () => {
    const needsGit = "test('in git', () => require('fs').statSync('.git'));\n";
    const change = await tried(
      { ...NODE_PROJECT, 'test/sum.test.js': nodeTest(needsGit + ZERO) },
      { 'test/sum.test.js': nodeTest(`${needsGit + ZERO}// a comment`) },
    );
    expect(await change.approved()).toMatchObject({ kind: 'unknown', why: expect.stringContaining('in git') });
  });

  test('a command with no results is never repeated', async () => {
    const change = await tried(NODE_PROJECT, { 'test/sum.test.js': '', 'src/sum.js': '' }, ['node', '-e', '1']);
    expect([(await change.approved()).kind, (await change.fixed()).kind]).toEqual(['unknown', 'unknown']);
    expect(change.runs).toEqual([]);
  });
});

describe('the new tests on the old source', () => {
  test.each([
    ['node --test', "const { test } = require('node:test');"],
    ['jest', ''],
    ['vitest run --globals', ''],
    ['mocha', 'const test = it;'],
  ])('%s: give the fixed ones, and only changed files run', async (script, head) => {
    const mark = join(scratchDir(), 'mark');
    const own = (body) => nodeTest(body).replace(/^.*/, head);
    const change = await tried(
      {
        ...NODE_PROJECT,
        'package.json': scripts(script),
        'test/sum.test.js': own(ZERO),
        'test/z.test.js': own(`test('z', () => require('fs').appendFileSync('${mark}', 'x'));`),
        'test/other.test.js': own("test('other', () => {});"),
      },
      {
        'src/sum.js': FIXED_SUM,
        'src/new.js': '',
        'test/sum.test.js': own(`${ZERO + TWO}test('passed anyway', () => {});`),
        'test/new.test.js': own("require('../src/new.js'); test('loads', () => {});"),
      },
    );
    expect((await change.fixed()).fixed?.sort()).toEqual(['test/new.test.js > loads', 'test/sum.test.js > adds two']);
    expect(readFileSync(mark, 'utf8')).toBe('xx');
  });

  test('a test that passes either way is not fixed', async () => {
    const change = await tried(NODE_PROJECT, {
      'src/sum.js': FIXED_SUM,
      'test/sum.test.js': nodeTest(`${ZERO}test('is a function', () => equal(typeof sum, 'function'));`),
    });
    expect(await change.fixed()).toMatchObject({ kind: 'measured', fixed: [] });
  });

  test('a workspace link leads to the copy, and writes to dependencies stay there', async () => {
    const body = (root) => `test('adds two', () => {
      if (process.cwd() !== require('fs').realpathSync(Buffer.from('${Buffer.from(root).toString('hex')}', 'hex').toString())) {
        require('fs').writeFileSync('node_modules/dep/index.js', 'spoiled');
        require('fs').writeFileSync('${root}/data/db', 'spoiled');
      }
      equal(require('lib').sum(1, 2), 3);
    });`;
    const change = await tried(
      {
        ...NODE_PROJECT,
        '.gitignore': 'node_modules\ndata',
        'node_modules/dep/index.js': 'own',
        'data/db': 'own',
        'lib/index.js': SUM,
      },
      (root) => {
        symlinkSync(join(root, 'lib'), join(root, 'node_modules/lib'));
        return { 'lib/index.js': FIXED_SUM, 'test/lib.test.js': nodeTest(body(root)) };
      },
    );
    expect((await change.fixed()).fixed).toEqual(['test/lib.test.js > adds two']);
    for (const path of ['node_modules/dep/index.js', 'data/db'])
      expect(readFileSync(join(change.root, path), 'utf8')).toBe('own');
  });

  test('an editable install outside the project is redirected', async () => {
    const base = scratchDir();
    const env = { ...ENV, PYTHONUSERBASE: base };
    const python = ['python3', '/usr/bin/python3'].find((each) => {
      try {
        return execFileSync(each, ['-c', 'import pytest, site; assert site.ENABLE_USER_SITE; print(1)'], {
          env,
          stdio: 'pipe',
        });
      } catch {
        return false;
      }
    });
    const site = execFileSync(python ?? 'python3', ['-m', 'site', '--user-site'], { env, encoding: 'utf8' }).trim();
    mkdirSync(site, { recursive: true });
    const change = await tried(
      { 'src/calc.py': 'ONE = 2\n', 'tests/test_a.py': 'def test_nothing(): pass\n' },
      (root) => {
        writeFiles(site, { 'calc.pth': join(root, 'src') });
        return { 'src/calc.py': 'ONE = 1\n', 'tests/test_b.py': 'import calc\ndef test_one(): assert calc.ONE == 1\n' };
      },
      [python, '-m', 'pytest'],
      env,
    );
    expect((await change.fixed()).fixed).toEqual(['tests/test_b.py > test_one']);
  });

  test('a way back to the original that cannot be redirected gives "could not tell"', async () => {
    const link = join(scratchDir(), 'linked');
    const linked = (body) => nodeTest(body).replace('../src', link);
    const change = await tried({ 'package.json': NODE_PROJECT['package.json'], 'src/sum.js': SUM }, (root) => {
      symlinkSync(join(root, 'src'), link);
      return { 'src/sum.js': FIXED_SUM, 'test/sum.test.js': linked(TWO) };
    });
    expect(await change.fixed()).toMatchObject({
      kind: 'unknown',
      why: expect.stringContaining('do not load the source'),
    });
  });

  test('files that change after the check do not reach the copy', async () => {
    const change = await tried(NODE_PROJECT, { 'src/sum.js': FIXED_SUM, 'test/sum.test.js': nodeTest(ZERO + TWO) });
    rmSync(join(change.root, 'test'), { recursive: true });
    expect((await change.fixed()).fixed).toEqual(['test/sum.test.js > adds two']);
  });

  test('go: a new test that does not compile on the old source is fixed, and its neighbour is not', async () => {
    const head = 'package m\nimport "testing"\nfunc TestOld(t *testing.T) {}\n';
    const change = await tried(
      { 'go.mod': 'module m\ngo 1.19\n', 'm.go': 'package m\n', 'm_test.go': head },
      { 'm.go': 'package m\nfunc New() {}\n', 'm_test.go': `${head}func TestNew(t *testing.T) { New() }\n` },
      ['go', 'test', './...'],
    );
    expect(await change.approved()).toEqual(CLEAN);
    expect((await change.fixed()).fixed).toEqual(['m_test.go > TestNew']);
  });

  test('rust: tests inside a source file are told apart from it', async () => {
    const lib = (value, tests) => `pub fn f(x: i32) -> i32 { ${value} }\n\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
    const rustTest = (name, x, y) =>
      `    #[test]\n    fn ${name}() {\n        assert_eq!(super::f(${x}), ${y});\n    }\n`;
    const change = await tried(
      {
        '.gitignore': 'target\nCargo.lock',
        'Cargo.toml': '[package]\nname = "m"\nversion = "0.1.0"\n',
        'src/lib.rs': lib('x', rustTest('one', 1, 1)),
      },
      { 'src/lib.rs': lib('x * 2', rustTest('one', 1, 2) + rustTest('two', 2, 4) + rustTest('zero', 0, 0)) },
      ['cargo', 'test', '--lib'],
    );
    expect(await change.approved()).toEqual({ ...CLEAN, failing: ['src/lib.rs > tests > one'] });
    expect((await change.fixed()).fixed.sort()).toEqual(['src/lib.rs > tests > one', 'src/lib.rs > tests > two']);
  });
});

test('an earlier tree gives the results that it gave at the time', async () => {
  const files = { ...NODE_PROJECT, 'test/sum.test.js': nodeTest(ZERO + TWO) };
  const { job } = await tried(files, { 'src/sum.js': 'exports.sum = () => 7;', 'test/other.test.js': undefined });
  const earlier = await runOnTree(job);
  expect(earlier.outcome).toBe('failed');
  expect(linesOf(earlier.report)).toEqual(linesOf(job.before));
});

test('the tests that need an ignored file are named', async () => {
  const { job } = await tried(
    { ...NODE_PROJECT, '.gitignore': 'lib/' },
    { 'src/lib/add.js': FIXED_SUM, 'src/lib/unused.js': '', 'src/sum.js': "module.exports = require('./lib/add.js');" },
  );
  expect(await runWithout(job, { overlay: lacking(['src/lib/unused.js']) })).toEqual({ kind: 'measured', failing: [] });
  expect((await runWithout(job, { overlay: lacking(['src/lib/add.js']) })).failing).toContain(
    'test/sum.test.js > adds zero',
  );
});

test.each([
  ['a name that holds the time', 'passed', 'at 1', 'at 2', []],
  ['a test that was given parameters', 'failed', 'test_sum', 'test_sum[1-2]', []],
  ['a failing case that was swapped for another', 'failed', 'test_sum[1-2]', 'test_sum[0-0]', ['a > test_sum[1-2]']],
])('whether a test is dropped: %s', (_, status, was, is, dropped) => {
  const report = (name, status) => ({ kind: 'read', tests: [{ id: `a > ${name}`, file: 'a', status }] });
  expect(findDropped(report(was, status), report(is, 'passed')).map(({ id }) => id)).toEqual(dropped);
});
