import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { countsTests } from '../../src/evidence/no-tests.ts';
import { ENV } from '../evidence/support.ts';
import { REPO } from '../support/scratch.ts';
import { BUGGY, FIXED, nodeTest, provingProject, scripts, ZERO } from './support.ts';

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
  ['a task that is not named first', { 'src/sum.js': BUGGY, Makefile: 'lint test:\n\ttrue\n' }, 'make lint test'],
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

describe('a test task that only checks the code', () => {
  const CHECKS = 'for file in src/*.js test/*.js; do node --check $file || exit 1; done';
  const TESTED = { 'src/sum.js': BUGGY, 'test/sum.test.js': nodeTest(ZERO), '.gitignore': '__pycache__\n' };
  const TYPED = {
    'package.json': scripts(join(REPO, 'node_modules/.bin/tsc')),
    'tsconfig.json': JSON.stringify({ compilerOptions: { noEmit: true, lib: ['es5'] } }),
    'src/sum.js': BUGGY,
    'src/one.ts': 'export type One = 1;\n',
  };
  const after = async (files, ...checks) => (await provingProject(files).start('quick', checks)).edit(fix).handIn();

  test.each([
    ['npm test', { ...TESTED, 'package.json': scripts(CHECKS) }],
    ['npm test', TYPED],
    ['make lint test', { ...TESTED, Makefile: `.PHONY: test\nlint:\n\t${CHECKS.replace('$', '$$$$')}\ntest:\n` }],
    [
      'make test',
      { ...TESTED, 'src/a.py': 'A = 1\n', Makefile: '.PHONY: test\ntest:\n\tpython3 -m compileall -q src\n' },
    ],
  ])('is not proven, in %s', async (command, files) => {
    expect((await after(files, command)).gate?.details).toEqual([expect.stringMatching(/^0 tests ran in/)]);
  });

  test.each([
    [
      'it is named for something narrower',
      { ...TESTED, 'package.json': JSON.stringify({ scripts: { 'test:syntax': CHECKS } }) },
      ['npm run test:syntax'],
    ],
    ['another check runs tests', { ...TESTED, 'package.json': scripts(CHECKS) }, ['npm test', 'node --test']],
    [
      'the tests are of types',
      {
        ...TYPED,
        'test/one.ts': "import type { One } from '../src/one';\nexport const one: One = 1;\n",
      },
      ['npm test'],
    ],
    [
      'a test reads the code as text',
      {
        'src/sum.js': BUGGY,
        'run-tests.js': "require('assert').match(require('fs').readFileSync('src/sum.js', 'utf8'), /exports.sum/);\n",
        'package.json': scripts('node run-tests.js'),
      },
      ['npm test'],
    ],
    [
      'a test loads no code',
      { 'src/sum.js': BUGGY, 'test/a.js': 'process.exit(0);\n', 'package.json': scripts('node test/*.js') },
      ['npm test'],
    ],
  ])('raises no gate if %s', async (_, files, checks) => {
    expect((await after(files, ...checks)).run.ended).toBe('completed');
  });
});

describe('in a workspace', () => {
  const member = (name, own = {}) => ({
    [`${name}/package.json`]: JSON.stringify({ name, version: '1.0.0', scripts: own }),
  });
  const WORKSPACE = {
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({
      workspaces: ['web', 'api', 'docs', 'quiet', 'empty'],
      scripts: { ci: 'npm run inner', inner: 'pnpm --filter web test' },
    }),
    'pnpm-workspace.yaml': 'packages: [web, api, docs, quiet, empty]\n',
    Makefile: '.PHONY: ci site\nci:\n\tnpm -w web test --if-present\nsite:\n\ttrue\n',
    ...member('web', { 'lint:test': 'true', build: 'true' }),
    'web/src/sum.js': BUGGY,
    ...member('api', { test: 'node --check src/sum.js && node --test' }),
    'api/src/sum.js': BUGGY,
    'api/test/sum.test.js': nodeTest(ZERO),
    ...member('docs', { test: 'echo later' }),
    ...member('empty', { test: 'node --test' }),
    ...member('quiet', { test: 'node cases/adds.js' }),
    'quiet/src/sum.js': BUGGY,
    'quiet/cases/adds.js': CASE,
  };

  async function handedIn(command, more = {}, work = {}) {
    const proving = provingProject({ ...WORKSPACE, ...more });
    proving.setting.env.PATH = ENV.PATH;
    await proving.chain(command);
    return proving.edit({ 'web/src/sum.js': FIXED, 'quiet/src/sum.js': FIXED, ...work }).handIn();
  }

  test.each([
    'pnpm --filter nope test',
    'pnpm --filter nope --silent test',
    'pnpm --filter web test',
    'pnpm -F web run --if-present test',
    'pnpm --filter=web --filter docs run test',
    'pnpm --filter docs t',
    'pnpm --filter empty test',
    'pnpm -r --if-present run test:unit',
    'npm -w web test --if-present',
    'npm run --workspace docs test',
    'npm test --workspace web --if-present',
    'npm run test:unit --workspaces --if-present',
    'npm test --if-present',
    "sh -c 'cd . && pnpm --filter web test'",
    'npm run ci',
    'make ci',
  ])('%s is not proven, since it runs no test', async (command) => {
    const proving = await handedIn(command);
    expect(await proving.status('1')).not.toBe('proven');
    expect(proving.gate?.details.join() ?? proving.run.proofs[0].tail).toMatch(/^0 tests ran in|No projects matched/);
  });

  test('a filter that matches nothing is found behind a linter that notices broken code', async () => {
    const ci = 'node --check web/src/sum.js && seq 2000 && pnpm --filter nope test';
    const proving = await handedIn('npm run ci', { 'package.json': JSON.stringify({ scripts: { ci } }) });
    expect(proving.gate?.details).toEqual([expect.stringMatching(/^0 tests ran in/)]);
  });

  test("a change to the workspace's own file does not hide it", async () => {
    const work = { 'pnpm-workspace.yaml': 'packages: [web, api]\n' };
    const proving = await handedIn('pnpm --filter web test', {}, work);
    expect(proving.gate?.details).toContainEqual(expect.stringMatching(/^0 tests ran in/));
  });

  test("a member's script that only looks for a file raises no gate", async () => {
    const start = { ...member('docs', { test: 'test -f LICENSE' }), 'docs/LICENSE': '' };
    expect((await (await handedIn('pnpm --filter docs test', start)).result()).lamp).toBe('Done: 1 proven');
  });

  test.each([
    'pnpm --filter api test',
    'pnpm --filter quiet test',
    'npm test --workspaces --if-present',
    'pnpm --filter web build',
    'make site',
    'pnpm --filter web run lint:test',
    'npm -w web run build -- --mode test',
  ])('%s raises no gate', async (command) => {
    expect((await (await handedIn(command)).result()).lamp).toBe('Done: 1 proven');
  });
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
