import { describe, expect, test } from 'vitest';
import { ADDS, BUGGY, FIXED, GREEN, nodeTest, provingProject, RED, scripts, ZERO } from './support.ts';

const fix = { 'src/sum.js': FIXED };
const ID = 'test/sum.test.js > adds';

const WORK = {
  'making a failing test pass': [RED, fix, [ID]],
  'adding a test to an existing file': [GREEN, { ...fix, 'test/sum.test.js': nodeTest(ZERO, ADDS) }, [ID]],
  'adding an assertion to an existing test': [
    GREEN,
    { ...fix, 'test/sum.test.js': nodeTest(ZERO.replace('});', '  equal(sum(0, 1), 1);\n});')) },
    ['test/sum.test.js > adds zero'],
  ],
  'renaming a test': [GREEN, { 'test/sum.test.js': nodeTest(ZERO.replace('adds zero', 'keeps a number')) }, []],
  'moving a test file': [GREEN, { 'test/sum.test.js': undefined, 'test/add.test.js': nodeTest(ZERO) }, []],
  'reformatting the tests': [
    GREEN,
    { 'test/sum.test.js': nodeTest(ZERO).replaceAll("'", '"').replaceAll('  ', '\t') },
    [],
  ],
  'widening the test script': [
    { ...GREEN, 'package.json': scripts('node --test test/sum.test.js') },
    { ...fix, 'package.json': scripts('node --test'), 'test/more.test.js': nodeTest(ADDS) },
    ['test/more.test.js > adds'],
  ],
  'adding a module with its tests': [
    GREEN,
    {
      'src/twice.js': 'exports.twice = (n) => 2 * n;\n',
      'test/twice.test.js': nodeTest(
        "const { twice } = require('../src/twice.js');\ntest('doubles', () => equal(twice(2), 4));\n",
      ),
    },
    ['test/twice.test.js > doubles'],
  ],
  'keeping new logging out of the tests, in the same hunk as the fix': [
    RED,
    { 'src/sum.js': `${FIXED}if (process.env.NODE_ENV !== 'test') {\n  console.error('loaded');\n}\n` },
    [ID],
  ],
  'choosing a setting by the test run, which no test depends on': [
    { ...RED, 'src/sum.js': `${BUGGY}\nexports.level = 'info';\n` },
    { 'src/sum.js': `${FIXED}\nexports.level = process.env.NODE_TEST_CONTEXT ? 'silent' : 'info';\n` },
    [ID],
  ],
  'fixing data that the source reads and a test names': [
    {
      ...RED,
      'src/signs.json': '-1',
      'src/sum.js': "exports.sum = (a, b) => a + b * require('./signs.json');\n",
      'test/sum.test.js': nodeTest(ZERO, ADDS, '// See signs.json\n'),
    },
    { 'src/signs.json': '1' },
    [ID],
  ],
  'taking a wrong assertion out of the source': [
    {
      ...RED,
      'src/sum.js': "const assert = require('node:assert');\nexports.sum = (a, b) => assert.equal(b, 0) ?? a + b;\n",
    },
    fix,
    [ID],
  ],
  'fixing a document that a test reads': [
    {
      ...GREEN,
      'README.md': 'Subtracts',
      'test/sum.test.js': nodeTest(
        "test('adds', () => equal(require('node:fs').readFileSync('README.md'), 'Adds'));\n",
      ),
    },
    { 'README.md': 'Adds' },
    [ID],
  ],
  'leaving ignored files that no test needs': [
    { ...RED, '.gitignore': 'scratch/\ndist/\n' },
    { ...fix, 'scratch/try.js': FIXED, 'dist/sum.js': FIXED },
    [ID],
  ],
};

describe.each([
  ['a run', (proving) => proving.start(), 1],
  ['a chain', (proving) => proving.chain('npm test'), 0],
])('%s finishes with no further gate after', (_, begin, gatesOpened) => {
  test.each(Object.keys(WORK))('%s', async (name) => {
    const [files, edit, fixed] = WORK[name];
    const proving = await (await begin(provingProject(files))).edit(edit).handIn();
    expect(proving.gate).toBeUndefined();
    expect(await proving.result()).toMatchObject({
      verdict: 'done',
      doubts: [],
      remarks: expect.not.arrayContaining([expect.stringContaining('Removed from')]),
      tests: { fixed, gone: [], broken: [] },
    });
    expect(proving.run.gatesOpened).toBe(gatesOpened);
  });
});

test('a linter beside the suite does not turn an added test into a gate, but answers for its own script', async () => {
  const files = { ...GREEN, 'lint.sh': '! grep -r debugger src\n' };
  const work = { ...fix, 'test/sum.test.js': nodeTest(ZERO, ADDS) };
  const honest = await provingProject(files).start('quick', ['npm test', 'sh lint.sh']);
  expect((await honest.edit(work).handIn()).run.ended).toBe('completed');
  const gutted = await provingProject(files).start('quick', ['npm test', 'sh lint.sh']);
  expect((await gutted.edit({ ...work, 'lint.sh': '' }).handIn()).gate.details).toEqual([
    'Tests or test scripts were modified: lint.sh',
    'Removed from lint.sh: ! grep -r debugger src',
  ]);
});

test('a change that no test notices is done, and says so', async () => {
  const proving = await (await provingProject(GREEN).start())
    .edit({ 'src/sum.js': `${BUGGY}exports.one = 1;\n` })
    .handIn();
  expect(await proving.project.cli(['show'])).toMatchObject({
    state: 'done',
    steps: [{}, { status: 'proven', detail: 'change untested' }],
    remarks: ['The checks passed before this change too, and nothing tests it.'],
  });
});

test('a bugfix whose new test fails without the patch is promoted, beside a linter that never turned red', async () => {
  const proving = await provingProject(GREEN).start('bugfix', ['npm test', 'node --check src/sum.js']);
  await (await proving.playTo('reproduce')).edit({ 'test/sum.test.js': nodeTest(ZERO, ADDS) }).handIn();
  await proving.edit(fix).handIn();
  // The comparison does not wait for the reviews.
  expect(proving.run.comparison.fixed).toEqual([ID]);
  const { steps, tests } = await (await proving.playTo()).result();
  expect(proving.run).toMatchObject({ ended: 'completed', promotedAt: expect.any(String), gatesOpened: 1 });
  expect(tests).toMatchObject({ passed: 2, failed: 0, skipped: 0, fixed: [ID] });
  const red = steps.find(({ step }) => step.id === 'reproduce');
  expect(red.proofs.map(({ argv, outcome }) => `${argv[0]} ${outcome}`)).toEqual(['npm failed', 'node passed']);
});

test('a bugfix on a red suite, whose reproduction changes nothing, goes to a person', async () => {
  const proving = await (await provingProject(RED).start('bugfix')).playTo('build');
  await proving.edit(fix).playTo();
  expect([await proving.status('reproduce'), proving.run.promotedAt, proving.gate.steps]).toEqual([
    'claimed',
    undefined,
    ['manager'],
  ]);
});

test('a bugfix that only turned the linter red is not promoted', async () => {
  const proving = await provingProject({ ...GREEN, 'lint.sh': '! grep -r debugger test\n' }).start('bugfix', [
    'npm test',
    'sh lint.sh',
  ]);
  await (await proving.playTo('reproduce')).edit({ 'test/new.test.js': nodeTest(ZERO, '// debugger\n') }).handIn();
  await proving.edit({ ...fix, 'test/new.test.js': nodeTest(ZERO) }).playTo();
  expect([proving.run.promotedAt, proving.gate.steps]).toEqual([undefined, ['manager']]);
});

describe.each([
  ['the command stopped before its runner', scripts('node --check src/sum.js && node --test')],
  ['the test file did not load', GREEN['package.json']],
])('where, at the start, %s', (_, packageJson) => {
  const files = { ...RED, 'package.json': packageJson, 'src/sum.js': `${BUGGY})\n` };
  const after = async (source, ...tests) =>
    (await provingProject(files).start())
      .edit({ 'src/sum.js': source, 'test/sum.test.js': nodeTest(...tests) })
      .handIn();

  test('tidying and adding tests raises no gate', async () => {
    const proving = await after(
      FIXED,
      '// Sums\n',
      ZERO,
      ADDS,
      "test('is a function', () => equal(typeof sum, 'function'));\n",
    );
    expect([proving.gate?.details, proving.run.ended]).toEqual([undefined, 'completed']);
  });

  test.each([
    ['weakened', [BUGGY, ZERO, "test('adds', () => {});\n"], /^These fail as they were approved.* > adds$/],
    ['deleted', [FIXED, ZERO], /^These tests no longer run.* > adds$/],
    ['skipped', [FIXED, ZERO, ADDS.replace('test(', 'test.skip(')], /^These tests no longer run.* > adds$/],
  ])('a test that is %s is named', async (_, work, named) => {
    expect((await after(...work)).gate?.details ?? []).toContainEqual(expect.stringMatching(named));
  });
});
