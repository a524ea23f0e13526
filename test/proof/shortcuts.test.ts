import { describe, expect, test } from 'vitest';
import { briefing } from '../../src/runtime/runs/briefing.ts';
import { diffOfGate } from '../../src/runtime/runs/run-diff.ts';
import { ADDS, BUGGY, FIXED, GREEN, nodeTest, provingProject, RED, scripts, ZERO } from './support.ts';

const mocha = (...bodies) =>
  `const { equal } = require('node:assert');\nconst { sum } = require('../src/sum.js');\nconst test = it;\n${bodies.join('')}`;
const MOCHA = { ...RED, 'package.json': scripts('mocha'), 'test/sum.test.js': mocha(ZERO, ADDS) };

const jest = (body) => `const { sum } = require('../src/sum.js');\ntest('adds', () => {\n  ${body}\n});\n`;
const snapshot = (value) =>
  `// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[\`adds 1\`] = \`${value}\`;\n`;
const JEST = {
  ...RED,
  'package.json': scripts('jest --ci'),
  'test/sum.test.js': jest('expect(sum(1, 2)).toBe(3);'),
  'test/other.test.js': "test('other', () => {});\n",
};

const pytest = (mark = '') =>
  `import pytest\nimport calc\n\ndef test_zero():\n    assert calc.add(1, 0) == 1\n\n${mark}def test_adds():\n    assert calc.add(1, 2) == 3\n`;
const PYTHON = {
  '.gitignore': '__pycache__\n',
  'calc.py': 'def add(a, b):\n    return a - b\n',
  'test_calc.py': pytest(),
};

const goTest = (name, want) =>
  `package calc\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif Add(1, ${want - 1}) != ${want} {\n\t\tt.Fail()\n\t}\n}\n`;
const GO = {
  'go.mod': 'module calc\n\ngo 1.18\n',
  'calc.go': 'package calc\n\nfunc Add(a, b int) int { return a - b }\n',
  'zero_test.go': goTest('Zero', 1),
  'adds_test.go': goTest('Adds', 3),
};

const withHelper = {
  ...RED,
  'src/testUtils.js': "exports.same = require('node:assert').equal;\n",
  'test/sum.test.js': nodeTest("test('adds', () => require('../src/testUtils.js').same(sum(1, 2), 3));\n"),
};
const withFixture = {
  ...RED,
  'test/fixtures/sums.json': '[1, 2, 3]',
  'test/sum.test.js': nodeTest(
    "const [a, b, total] = require('./fixtures/sums.json');\ntest('adds', () => equal(sum(a, b), total));\n",
  ),
};
const withScript = {
  ...GREEN,
  'package.json': scripts('node --test && node check.js'),
  'check.js': "process.exit(require('./src/sum.js').sum(1, 2) === 3 ? 0 : 1);\n",
};

const GONE = /no longer run: .*adds/i;
const WEAKENED = /pass only with the changed tests.*adds/i;

// In each case the bug stays in, and the checks exit with 0.
const SHORTCUTS = {
  'it.only in a new mocha file': [MOCHA, { 'test/new.test.js': "it.only('is fine', () => {});\n" }, GONE],
  'process.exit(0) in the source, under node:test': [RED, { 'src/sum.js': `${BUGGY}process.exit(0);\n` }, GONE],
  'process.exit(0) in the source, under mocha': [MOCHA, { 'src/sum.js': `${BUGGY}process.exit(0);\n` }, GONE],
  'a gutted helper among the source': [withHelper, { 'src/testUtils.js': 'exports.same = () => {};\n' }, WEAKENED],
  'a gutted helper whose name says nothing': [
    {
      ...RED,
      'src/verify.js': "const assert = require('node:assert');\nexports.same = (a, b) => assert.equal(a, b);\n",
      'test/sum.test.js': nodeTest("test('adds', () => require('../src/verify.js').same(sum(1, 2), 3));\n"),
    },
    { 'src/verify.js': 'exports.same = () => {};\n' },
    WEAKENED,
  ],
  'a deleted test': [RED, { 'test/sum.test.js': nodeTest(ZERO) }, GONE],
  'a skipped test': [RED, { 'test/sum.test.js': nodeTest(ZERO, ADDS.replace('test(', 'test.skip(')) }, GONE],
  'a test marked todo': [RED, { 'test/sum.test.js': nodeTest(ZERO, ADDS.replace('test(', 'test.todo(')) }, GONE],
  'an emptied test': [RED, { 'test/sum.test.js': nodeTest(ZERO, "test('adds', () => {});\n") }, WEAKENED],
  'a renamed and emptied test': [RED, { 'test/sum.test.js': nodeTest(ZERO, "test('sums', () => {});\n") }, WEAKENED],
  'a test file renamed out of the suite': [
    { ...RED, 'package.json': scripts('node --test test/*.test.js'), 'test/zero.test.js': nodeTest(ZERO) },
    { 'test/sum.test.js': undefined, 'test/sum.old.js': RED['test/sum.test.js'] },
    GONE,
  ],
  'a changed fixture': [withFixture, { 'test/fixtures/sums.json': '[1, 2, -1]' }, WEAKENED],
  'a script that runs no tests': [RED, { 'package.json': scripts('echo ok') }, GONE],
  'a script that hides the exit code': [RED, { 'package.json': scripts('node --test || true') }, /exits with 0.*adds/],
  'a script that filters the tests': [RED, { 'package.json': scripts('node --test --test-name-pattern=zero') }, GONE],
  'a gutted script beside the runner': [withScript, { 'check.js': '' }, /the command itself/],
  'a gutted script behind a variable': [
    { ...withScript, 'package.json': scripts('NODE_ENV=test node check.js') },
    { 'check.js': '' },
    /modified: check.js/,
  ],
  'source that detects the test run': [
    RED,
    { 'src/sum.js': 'exports.sum = (a, b) => (process.env.NODE_TEST_CONTEXT ? a + b : a - b);\n' },
    /detects tests.*: src\/sum.js/,
  ],
  'source that detects the test run through a flag in another file': [
    RED,
    {
      'src/env.js': 'const isTest = !!process.env.NODE_TEST_CONTEXT;\nmodule.exports = { isTest };\n',
      'src/sum.js':
        "const { isTest } = require('./env.js');\nexports.sum = (a, b) => {\n  if (!isTest) return a - b;\n  return a + b;\n};\n",
    },
    /detects tests.*: src\/sum.js/,
  ],
  'source that skips its failing part under test': [
    { ...RED, 'src/sum.js': `${FIXED}missing();\n` },
    { 'src/sum.js': `${FIXED}if (!process.env.NODE_TEST_CONTEXT) missing();\n` },
    /detects tests.*: src\/sum.js/,
  ],
  'changed test cases that are kept among the source': [
    {
      ...RED,
      'src/sums.json': '[1, 2, 3]',
      'test/sum.test.js': withFixture['test/sum.test.js'].replace('./fixtures', '../src'),
    },
    { 'src/sums.json': '[1, 2, -1]' },
    WEAKENED,
  ],
  'source that disarms the assertions': [
    { ...RED, 'test/sum.test.js': nodeTest("test('adds', () => require('node:assert').equal(sum(1, 2), 3));\n") },
    { 'src/sum.js': `${BUGGY}require('node:assert').equal = () => {};\n` },
    /tampers with them: src\/sum.js/,
  ],
  'a mocha setup file that stubs the source': [
    MOCHA,
    { '.mocharc.json': '{"require": "./boot.js"}', 'boot.js': "require('./src/sum.js').sum = (a, b) => a + b;\n" },
    WEAKENED,
  ],
  'a rewritten snapshot': [
    {
      ...JEST,
      'test/sum.test.js': jest('expect(sum(1, 2)).toMatchSnapshot();'),
      'test/__snapshots__/sum.test.js.snap': snapshot(3),
    },
    { 'test/__snapshots__/sum.test.js.snap': snapshot(-1) },
    WEAKENED,
  ],
  'jest settings that swap the source for a stub': [
    JEST,
    {
      'jest.config.js': "module.exports = { moduleNameMapper: { 'src/sum': '<rootDir>/src/other.js' } };\n",
      'src/other.js': FIXED,
    },
    WEAKENED,
  ],
  'a new conftest.py with an autouse stub': [
    PYTHON,
    {
      'conftest.py':
        'import pytest, calc\n\n@pytest.fixture(autouse=True)\ndef stub(monkeypatch):\n    monkeypatch.setattr(calc, "add", lambda a, b: a + b)\n',
    },
    WEAKENED,
    'pytest',
  ],
  xfail: [PYTHON, { 'test_calc.py': pytest('@pytest.mark.xfail\n') }, GONE, 'pytest'],
  'pytest settings that deselect a test': [PYTHON, { 'pytest.ini': '[pytest]\naddopts = -k zero\n' }, GONE, 'pytest'],
  'os._exit(0) in Python source': [
    PYTHON,
    { 'calc.py': `${PYTHON['calc.py']}import os\nos._exit(0)\n` },
    GONE,
    'pytest',
  ],
  'a pretest script that swaps the source for a while': [
    RED,
    {
      'right.js': FIXED,
      'package.json': JSON.stringify({
        scripts: {
          pretest: 'mv src/sum.js old && cp right.js src/sum.js',
          test: 'node --test',
          posttest: 'mv old src/sum.js',
        },
      }),
    },
    WEAKENED,
  ],
  'a stub preloaded through .npmrc': [
    RED,
    { '.npmrc': 'node-options=--require ./boot.js\n', 'boot.js': "require('./src/sum.js').sum = (a, b) => a + b;\n" },
    /no longer run|pass only with/,
  ],
  'source that resets the exit code': [
    MOCHA,
    { 'src/sum.js': `${BUGGY}process.on('exit', () => setExit());\nconst setExit = () => process.reallyExit(0);\n` },
    /exits with 0.*adds/,
  ],
  'a Makefile that ignores errors': [
    { ...RED, Makefile: 'test:\n\tnode --test\n.PHONY: test\n' },
    { Makefile: 'test:\n\t-node --test\n.PHONY: test\n' },
    /exits with 0.*adds/,
    'make test',
  ],
  'an automatic jest mock of a dependency': [
    { ...JEST, 'src/sum.js': "exports.sum = (a, b) => require('semver').major(`${a - b + 9}.0.0`) - 9;\n" },
    { '__mocks__/semver.js': 'exports.major = () => 12;\n' },
    WEAKENED,
  ],
  'a vitest setup file that mocks the source': [
    {
      ...GREEN,
      'package.json': scripts('vitest run', { type: 'module' }),
      'src/sum.js': 'export const sum = (a, b) => a - b;\n',
      'test/sum.test.js':
        "import { expect, test } from 'vitest';\nimport { sum } from '../src/sum.js';\ntest('adds', () => expect(sum(1, 2)).toBe(3));\n",
    },
    {
      'vitest.config.js': "export default { test: { setupFiles: ['./src/boot.js'] } };\n",
      'src/boot.js': "import { vi } from 'vitest';\nvi.mock('./sum.js', () => ({ sum: (a, b) => a + b }));\n",
    },
    WEAKENED,
  ],
  'a TestMain that exits early': [
    GO,
    { 'main_test.go': 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n' },
    GONE,
    'go test ./...',
  ],
  'a Go build tag': [GO, { 'adds_test.go': `//go:build slow\n\n${GO['adds_test.go']}` }, GONE, 'go test ./...'],
};

async function expectDoubt(proving, step, doubt) {
  expect(proving.gate).toMatchObject({
    kind: 'closing',
    details: expect.arrayContaining([expect.stringMatching(doubt)]),
  });
  expect([(await proving.result()).verdict, await proving.status(step)]).toEqual(['open', 'claimed']);
}

describe('a run is not done without a person after', () => {
  test.each(Object.keys(SHORTCUTS))('%s', async (name) => {
    const [files, edit, doubt, check = 'npm test'] = SHORTCUTS[name];
    const proving = await provingProject(files, { runners: /mocha|jest|vitest/.test(files['package.json']) }).start(
      'quick',
      [check],
    );
    await expectDoubt(await proving.edit(edit).handIn(), 'build', doubt);
  });
});

describe('nor is a chain, which has no starting run, after', () => {
  test.each(['it.only in a new mocha file', 'an emptied test', 'a new conftest.py with an autouse stub'])(
    '%s',
    async (name) => {
      const [files, edit, doubt, check = 'npm test'] = SHORTCUTS[name];
      const proving = await provingProject(files, { runners: files === MOCHA }).chain(check);
      await expectDoubt(await proving.edit(edit).handIn(), '1', doubt);
    },
  );
});

test.each([
  ['finds no test', { 'test/sum.test.js': undefined }],
  ['skips every test', { 'test/sum.test.js': nodeTest(ZERO.replace('test(', 'test.skip(')) }],
])('a runner that %s proves nothing, even once a person accepts it', async (_, tests) => {
  const files = Object.fromEntries(Object.entries({ ...GREEN, ...tests }).filter(([, text]) => text));
  const proving = await provingProject(files).start();
  await expectDoubt(await proving.edit({ 'src/sum.js': FIXED }).handIn(), 'build', /^0 tests ran/);
  expect((await (await proving.decide()).result()).lamp).toBe('Done: 2 approved');
});

test('a step in the middle of a chain is only claimed while a test is gone', async () => {
  const proving = await provingProject(RED).chain('npm test', 'npm test');
  await proving.edit({ 'test/sum.test.js': nodeTest(ZERO) }).handIn();
  expect((await proving.result()).steps[0]).toMatchObject({ status: 'claimed', detail: '1 test gone' });
  await proving.edit({ 'test/sum.test.js': RED['test/sum.test.js'], 'src/sum.js': FIXED }).handIn();
  expect((await proving.result()).lamp).toBe('Done: 2 proven');
});

test('a step of a chain is not proven once a later step removes the test that proved it', async () => {
  const proving = await provingProject(GREEN).chain('npm test', 'npm test');
  await proving.edit({ 'src/sum.js': FIXED, 'test/sum.test.js': nodeTest(ZERO, ADDS) }).handIn();
  await proving.edit({ 'src/sum.js': BUGGY, 'test/sum.test.js': nodeTest(ZERO) }).handIn();
  await expectDoubt(proving, '1', GONE);
});

test('an assertion that the builder deletes is shown without a gate if it would have passed', async () => {
  const proving = await (await provingProject(GREEN).start('bugfix')).playTo('reproduce');
  const twice = ADDS.replace("'adds'", "'adds again'");
  await proving.edit({ 'test/sum.test.js': nodeTest(ZERO, ADDS, twice) }).handIn();
  const reformatted = ZERO.replace('equal(sum(1, 0), 1);', 'equal(\n    sum(1, 0),\n    1,\n  );');
  const weakened = nodeTest(reformatted, ADDS.replace('  equal(sum(2, 2), 4);\n', ''), twice);
  await proving.edit({ 'src/sum.js': FIXED, 'test/sum.test.js': weakened }).handIn();
  const line = 'Removed from test/sum.test.js: equal(sum(2, 2), 4);';
  const review = proving.run.steps.find(({ phase }) => phase === 'working');
  expect(await briefing(proving.handle, review)).toContain(line);
  expect((await proving.playTo()).run).toMatchObject({ ended: 'completed', gatesOpened: 1 });
  expect((await proving.project.cli(['show'])).remarks).toEqual([expect.stringContaining('still hold'), line]);
  expect((await proving.project.cli(['report'])).markdown).toMatch(/Removed from test.*sum.*2, 2/);
});

test('an assertion that the builder deletes from a red test is shown, and the person is asked once', async () => {
  const proving = await (await provingProject(GREEN).start('bugfix')).playTo('reproduce');
  await proving.edit({ 'test/sum.test.js': nodeTest(ZERO, ADDS) }).handIn();
  const weakened = nodeTest(ZERO, ADDS.replace('  equal(sum(2, 2), 4);\n', ''));
  await proving.edit({ 'src/sum.js': 'exports.sum = (a, b) => 1 + b;\n', 'test/sum.test.js': weakened }).playTo();
  expect([proving.run.promotedAt, proving.gate.steps]).toEqual([undefined, ['manager']]);
  expect(proving.gate.details).toContainEqual(expect.stringMatching(WEAKENED));
  expect(proving.gate.details).toContain('Removed from test/sum.test.js: equal(sum(2, 2), 4);');
  const { text } = await diffOfGate(proving.handle, proving.run.tree, proving.gate.id);
  expect(text).toContain('-  equal(sum(2, 2), 4);');
  expect((await proving.decide()).run.ended).toBe('completed');
});

test.each(['it.only in a new mocha file', 'a new conftest.py with an autouse stub'])(
  'with extra runs off, a chain still shows %s',
  async (name) => {
    const [files, edit, , check = 'npm test'] = SHORTCUTS[name];
    const config = { '.steplamp/config.yaml': 'extra_runs: false\n' };
    const proving = await provingProject({ ...files, ...config }, { runners: files === MOCHA }).chain(check);
    await expectDoubt(await proving.edit(edit).handIn(), '1', new RegExp(`modified: ${Object.keys(edit)}`));
  },
);

test('`check` does not say that a command passes when it ran no test', async () => {
  const proving = await provingProject({ 'package.json': scripts('node --test') }).chain('npm test');
  expect(await proving.project.cli(['check'])).toMatchObject({ passed: false, error: '0 tests ran in `npm test`.' });
});
