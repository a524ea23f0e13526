import { expect, test } from 'vitest';
import { countsTests } from '../../src/evidence/no-tests.ts';
import { BUGGY, FIXED, provingProject, scripts } from './support.ts';

const fix = { 'src/sum.js': FIXED };
const LOADS_ALL =
  "for (const name of require('fs').readdirSync('cases')) if (name.endsWith('.js')) require(`./cases/${name}`);\n";
const OWN_RUNNER = { 'package.json': scripts('node run-tests.js'), 'run-tests.js': LOADS_ALL, 'src/sum.js': BUGGY };
const CASE = "require('assert').equal(require('../src/sum.js').sum(1, 2), 3);\n";

test.each([
  [
    'unittest',
    { 'src/sum.js': BUGGY, 'test_sum.py': 'def test_adds(): assert False\n' },
    '/usr/bin/python3 -m unittest',
  ],
  ['ctest', { 'src/sum.js': BUGGY, 'CTestTestfile.cmake': '', '.gitignore': 'Testing\n' }, "sh -c 'cd . && ctest'"],
  [
    'prove',
    { 'src/sum.js': BUGGY, 't/a.t': 'print "1..0 # SKIP later\\n";', Makefile: 'test:\n\tprove\n' },
    'make test',
  ],
  ['a runner that prints nothing', { ...OWN_RUNNER, 'cases/adds.txt': CASE }, 'npm test'],
  ['a script that only says ok', { 'src/sum.js': BUGGY, 'package.json': scripts('echo ok') }, 'npm test'],
])('a command that runs no test proves nothing, under %s', async (_, files, command) => {
  const proving = await (await provingProject(files).chain(command)).edit(fix).handIn();
  expect(proving.gate?.details).toEqual([expect.stringMatching(/^0 tests ran in/)]);
  expect((await (await proving.decide()).result()).lamp).toBe('Done: 1 approved');
});

test.each([
  [
    'only looks for a file',
    { 'package.json': scripts('sh test.sh'), 'test.sh': 'test -f src/new.js\n', 'src/sum.js': BUGGY },
    { 'src/new.js': FIXED },
  ],
  [
    'looks for a file that the change leaves alone',
    { 'package.json': scripts('sh test.sh'), 'test.sh': 'test -f LICENSE\n', LICENSE: '', 'src/sum.js': BUGGY },
    fix,
  ],
  ['prints nothing', { ...OWN_RUNNER, 'cases/adds.js': CASE }, fix],
  [
    'is a script that runs the program under test',
    { 'package.json': scripts('sh test.sh'), 'test.sh': 'sh src/ok.sh\n', 'src/ok.sh': 'false\n', 'src/sum.js': BUGGY },
    { 'src/ok.sh': 'true\n' },
  ],
])('a runner that %s is not said to run no test', async (_, files, work) => {
  const proving = await (await provingProject(files).chain('npm test')).edit(work).handIn();
  expect(proving.run.comparison.testless).toBeUndefined();
});

test('a runner that counts its tests is not run again', async () => {
  const files = { 'src/sum.js': BUGGY, 'package.json': scripts('printf x >> "$TALLY"; echo 3 examples, 0 failures') };
  const proving = await (await provingProject(files).chain('npm test')).edit(fix).handIn();
  expect([proving.run.ended, proving.tally()]).toEqual(['completed', 'x']);
});

test.each([
  ['0 examples, 0 failures', false],
  ['0 runs, 0 assertions, 0 failures, 0 errors, 0 skips', false],
  ['No tests executed!', false],
  ['No test is available in a.dll', false],
  ['Executed 0 tests, with 0 failures', false],
  ['10 examples, 0 failures', true],
  ['OK (12 tests, 30 assertions)', true],
  ['100% tests passed, 0 tests failed out of 3', true],
  ['Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4', true],
  ['a: 0 tests, 0 failures\nb: 2 tests, 0 failures', true],
  ['All good, 0 tests failed', undefined],
])('%j counts a test: %s', (output, counts) => {
  expect(countsTests(output)).toBe(counts);
});
