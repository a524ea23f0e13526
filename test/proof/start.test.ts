import { describe, expect, test } from 'vitest';
import { gateView } from '../../src/app/screen/gate-view.ts';
import { awaitsStart } from '../../src/engine/start.ts';
import { stepOf } from '../../src/engine/steps.ts';
import { drive } from '../../src/runtime/checks/drive.ts';
import { measureAhead } from '../../src/runtime/checks/measure.ts';
import { writeReceipt } from '../../src/runtime/receipt/receipt.ts';
import { briefing } from '../../src/runtime/runs/briefing.ts';
import { decideGate } from '../../src/runtime/runs/gate-decisions.ts';
import { handIn } from '../../src/runtime/runs/hand-in.ts';
import { writeFiles } from '../support/scratch.ts';
import { ADDS, BUGGY, FIXED, GREEN, nodeTest, provingProject, RED, scripts, ZERO } from './support.ts';

const fix = { 'src/sum.js': FIXED };
const COUNTED = scripts('printf x >> "$TALLY" && node --test');

describe('the starting run', () => {
  test('is reused for the same files, by a later run too', async () => {
    const proving = await provingProject({ ...RED, 'package.json': COUNTED }).start();
    proving.handle.issue('person', { type: 'abandon' });
    await proving.start();
    expect(proving.tally()).toBe('x');
    const tally = (await proving.edit(fix).handIn()).tally();
    await proving.start();
    expect([proving.tally(), proving.run.startResults[0].tests.passed]).toEqual([tally, 2]);
  });

  test('does not hold up the steps that only read', async () => {
    const proving = await provingProject(GREEN).propose('feature');
    const { handle, gate } = proving;
    let release = null;
    const shell = new Promise((resolve) => {
      release = () => resolve(() => {});
    });
    const setting = { ...proving.setting, takeShell: () => shell };
    await decideGate(handle, { gate: gate.id, hash: gate.hash, keyword: 'APPROVE', note: '', via: 'cli' });
    const measuring = measureAhead(handle, setting);
    await drive(handle, setting);
    await handIn(
      handle,
      stepOf(handle.run, 'research'),
      { actor: 'role' },
      { status: 'CLEAN', summary: 's', body: '' },
    );
    await drive(handle, setting);
    expect([await proving.status('plan'), awaitsStart(handle.run)]).toEqual(['active', true]);
    release();
    await measuring;
    expect(awaitsStart(handle.run)).toBe(false);
  });

  test('is taken by a chain from an earlier run, so its first step runs the suite once', async () => {
    const proving = await provingProject({ ...GREEN, 'package.json': COUNTED }).chain('npm test');
    expect((await proving.edit(fix).handIn()).tally()).toBe('xx');
    await (await proving.chain('npm test')).edit({ 'src/sum.js': `${FIXED}exports.one = 1;\n` }).handIn();
    expect([proving.run.ended, proving.run.comparison.passedBefore, proving.tally()]).toEqual([
      'completed',
      true,
      'xxx',
    ]);
  });

  test('in a chain repeats only the files that failed at the start, and one other', async () => {
    const counted = (letter) => nodeTest(ZERO, `require('node:fs').appendFileSync(process.env.TALLY, '${letter}');\n`);
    const others = { 'test/a.test.js': counted('a'), 'test/b.test.js': counted('b') };
    const proving = await (await provingProject({ ...RED, ...others }).chain('npm test')).edit(fix).handIn();
    expect([proving.run.comparison.fixed, proving.tally().replaceAll('a', '')]).toEqual([
      ['test/sum.test.js > adds'],
      'bb',
    ]);
  });

  test('does not happen in a chain, where nothing runs until a step is handed in', async () => {
    expect((await provingProject({ ...GREEN, 'package.json': COUNTED }).chain('npm test')).tally()).toBe('');
  });
});

describe('a check that cannot run', () => {
  const begin = () =>
    provingProject({ ...RED, 'package.json': COUNTED }).start('bugfix', ['npm test', 'no-such-linter src']);

  test('is raised at once, holds every step, and can be dropped', async () => {
    const proving = await begin();
    const { question, details, choices } = gateView(proving.handle, proving.gate);
    expect([question, ...details].join()).toMatch(/no-such-linter src.* cannot run.*was not found/s);
    expect(choices.map(({ label }) => label).join()).toMatch(/drop.*edit/);
    expect(await proving.status('research')).toBe('waiting');
    await proving.decide('APPROVE');
    expect([proving.gate, proving.run.approvedManifest.value.checks]).toEqual([undefined, [['npm', 'test']]]);
    expect(proving.tally()).toBe('x');
  });

  test('can be replaced, and a replacement that cannot run is raised too', async () => {
    const proving = await begin();
    await expect(proving.decide('REVISE', 'lint | tail')).rejects.toThrow('needs a shell');
    expect((await proving.decide('REVISE', 'nor-this-one')).gate.check).toEqual(['nor-this-one']);
    await proving.decide('REVISE', 'node --check src/sum.js');
    expect(proving.gate).toBeUndefined();
    expect(proving.run.startResults.at(-1)).toMatchObject({
      argv: ['node', '--check', 'src/sum.js'],
      outcome: 'passed',
    });
  });

  test('can be kept, and is not raised where the work is to add its file', async () => {
    const kept = await (await begin()).decide('REVISE');
    expect([kept.gate, kept.run.approvedManifest.value.checks.length]).toEqual([undefined, 2]);
    expect((await provingProject(GREEN).start('quick', ['./test/smoke.sh'])).gate).toBeUndefined();
  });
});

describe('a test that was already failing', () => {
  const OLD = 'test/old.test.js > is unrelated';
  const files = { ...RED, 'test/old.test.js': nodeTest("test('is unrelated', () => equal(1, 2));\n") };

  test('is named to the worker and the person, spends no round once called unrelated, and can be accepted', async () => {
    const proving = await provingProject(files).start();
    expect(await briefing(proving.handle, stepOf(proving.run, 'build'))).toContain(OLD);
    expect((await proving.project.cli(['show'])).tests.alreadyFailing).toContain(OLD);
    await proving.edit(fix).handIn();
    expect(stepOf(proving.run, 'build').feedback.at(-1)).toMatch(/Already failing.*is unrelated\n.*hand in again/);
    await proving.handIn();
    expect([proving.gate.kind, stepOf(proving.run, 'build').failures]).toEqual(['old-failures', 0]);
    expect(await (await proving.decide()).result()).toMatchObject({
      verdict: 'done',
      steps: [{}, { status: 'approved', detail: 'no new failures' }],
      tests: { passed: 2, failed: 1, fixed: ['test/sum.test.js > adds'], alreadyFailing: [OLD], broken: [] },
    });
  });

  test('does not excuse a new failure, or the checks after it', async () => {
    const proving = await provingProject(files).chain('npm test', 'npm test');
    await (await (await proving.edit(fix).handIn()).handIn()).decide();
    await proving.edit({ 'src/sum.js': 'exports.sum = () => 0;\n' }).handIn();
    expect([proving.gate, stepOf(proving.run, '2').failures]).toEqual([undefined, 1]);

    const linted = await provingProject(files).start('quick', ['npm test', 'test -f missing']);
    await (await linted.edit(fix).handIn()).handIn();
    expect([linted.gate, stepOf(linted.run, 'build').failures]).toEqual([undefined, 2]);
  });

  test('does not stop a new test from being seen red', async () => {
    const proving = await provingProject({ ...files, 'test/sum.test.js': nodeTest(ZERO) }).start('bugfix');
    await (await proving.playTo('reproduce')).edit({ 'test/sum.test.js': nodeTest(ZERO, ADDS) }).handIn();
    await proving.edit(fix).handIn('build', { status: 'DONE_WITH_CONCERNS', summary: 'The old failure is unrelated.' });
    expect([await proving.status('reproduce'), proving.gate.kind]).toEqual(['proven', 'old-failures']);
  });
});

describe('extra runs', () => {
  const flakyOn = (...runs) =>
    nodeTest(
      `test('wobbles', () => equal(${JSON.stringify(runs)}.includes(require('node:fs').readFileSync(process.env.TALLY).length), false));\n`,
    );

  test('find a flaky test, which spends no round', async () => {
    const proving = await provingProject({ ...RED, 'package.json': COUNTED, 'test/flaky.test.js': flakyOn(2) }).start();
    await proving.edit(fix).handIn();
    expect(stepOf(proving.run, 'build').failures).toBe(0);
    expect(await proving.result()).toMatchObject({
      verdict: 'done',
      tests: { flaky: ['test/flaky.test.js > wobbles'] },
    });
  });

  test('do not count a test as fixed that failed by chance in the starting run', async () => {
    const flaky = flakyOn(1).replace(/.*sum.js.*\n/, '');
    const proving = await provingProject({ ...GREEN, 'package.json': COUNTED, 'test/flaky.test.js': flaky }).start();
    expect(await (await proving.edit(fix).handIn()).result()).toMatchObject({
      verdict: 'done',
      tests: { fixed: [], flaky: ['test/flaky.test.js > wobbles'] },
    });
  });

  test('are announced at the gate, and take the shell each time', async () => {
    const proving = await provingProject({ ...GREEN, 'package.json': COUNTED }).propose();
    expect(gateView(proving.handle, proving.gate).extraRuns.join()).toMatch(/run now.*extra_runs/);
    const turns = [];
    proving.setting.takeShell = async () => {
      turns.push(`take ${proving.tally().length}`);
      return () => turns.push(`give ${proving.tally().length}`);
    };
    await (await proving.decide()).edit({ ...fix, 'test/sum.test.js': nodeTest(ZERO, ADDS) }).handIn();
    expect(turns.join()).toMatch(/^take 0,give 1,take 1,give 2(,take \d,give \d){2}$/);
    expect(turns.at(-1)).toBe(`give ${proving.tally().length}`);
  });

  test.each([
    ['when they are turned off', { '.steplamp/config.yaml': 'extra_runs: false\n', 'package.json': COUNTED }, 'xx'],
    [
      'for a command that reaches outside the machine',
      { 'package.json': scripts('printf x >> "$TALLY" && node --test && if [ -n "$NEVER" ]; then git push; fi') },
      'x',
    ],
  ])('do not happen %s, so changed tests go to the person', async (_, files, tally) => {
    const proving = await provingProject({ ...GREEN, ...files }).start();
    await proving.edit({ ...fix, 'test/sum.test.js': nodeTest(ZERO, ADDS) }).handIn();
    expect([proving.tally(), proving.gate.details]).toEqual([
      tally,
      ['Tests or test scripts were modified: test/sum.test.js'],
    ]);
  });
});

describe('a file that git would not commit', () => {
  const NAMED = /git would not commit: /;

  test.each(['lib', 'build'])('is named if the source imports it from an ignored %s/', async (folder) => {
    const proving = await provingProject({ ...RED, '.gitignore': `${folder}/\n` }).start();
    const work = { [`src/${folder}/add.js`]: FIXED, 'src/sum.js': `module.exports = require('./${folder}/add.js');\n` };
    await proving.edit(work).handIn();
    expect(proving.gate).toMatchObject({ details: [expect.stringMatching(NAMED)], paths: [`src/${folder}/add.js`] });
    await (await proving.decide('REVISE', 'Track it')).edit({ '.gitignore': '' }).handIn();
    expect(proving.run.ended).toBe('completed');
  });

  test('is named with only an exit code to go by', async () => {
    const files = { ...GREEN, '.gitignore': 'lib/\n', 'check.js': "require('./src/sum.js');\n" };
    const proving = await provingProject(files).chain('node check.js');
    await proving.edit({ 'src/lib/add.js': FIXED, 'src/sum.js': "require('./lib/add');\n" }).handIn();
    expect(proving.gate.paths).toEqual(['src/lib/add.js']);
  });

  const installed = (name, text) => ({
    [`node_modules/${name}/package.json`]: '{}',
    [`node_modules/${name}/index.js`]: text,
  });
  const usingAdder = { 'src/sum.js': "module.exports = require('adder');\n" };
  const files = { ...RED, ...installed('adder', BUGGY), ...usingAdder };

  test('is named if it is a package that was installed and not declared', async () => {
    const proving = await provingProject(RED).start();
    await proving.edit({ ...installed('adder', FIXED), ...usingAdder }).handIn();
    expect(proving.gate).toMatchObject({ details: [expect.stringMatching(NAMED)], paths: ['node_modules/adder'] });
  });

  test.each([
    ['a tool keeps it inside a package', { ...fix, 'node_modules/adder/state.json': '{}' }],
    [
      'the project keeps the patch',
      { 'node_modules/adder/index.js': FIXED, 'patches/adder+1.0.0.patch': '+++ b/node_modules/adder/index.js\n' },
    ],
  ])('is not named if %s', async (_, work) => {
    const proving = await provingProject(files).start();
    expect((await proving.edit(work).handIn()).run.ended).toBe('completed');
  });

  test('is named if it is a patched dependency, and not if it was installed', async () => {
    const patched = await provingProject(files).start();
    await patched.edit({ 'node_modules/adder/index.js': FIXED }).handIn();
    expect(patched.gate).toMatchObject({
      details: [expect.stringMatching(NAMED)],
      paths: ['node_modules/adder/index.js'],
    });

    const upgraded = await provingProject(files).start();
    const install = { ...installed('adder', FIXED), 'node_modules/.package-lock.json': '{}' };
    await upgraded
      .edit({ ...install, 'package.json': scripts('node --test', { dependencies: { adder: '2' } }) })
      .handIn();
    expect(await upgraded.result()).toMatchObject({ verdict: 'done', tests: { fixed: ['test/sum.test.js > adds'] } });
  });
});

test('a proof has the variables of Claude’s settings, and those that CLAUDE_ENV_FILE exports', async () => {
  const proving = provingProject({
    'check.sh': 'test "$FROM_USER $FROM_PROJECT $FROM_FILE" = "a b ab"\n',
    '.claude/settings.json': JSON.stringify({ env: { FROM_PROJECT: 'b' } }),
  });
  const { home } = proving.project;
  writeFiles(home, {
    '.claude/settings.json': JSON.stringify({
      env: { FROM_USER: 'a', FROM_PROJECT: 'x', CLAUDE_ENV_FILE: `${home}/env` },
    }),
    env: 'echo loading\nexport FROM_FILE="$FROM_USER$FROM_PROJECT"\n',
  });
  expect((await (await proving.chain('sh check.sh')).handIn()).run.ended).toBe('completed');
});

test('a check of every workspace runs whole, even where no dependency is declared', async () => {
  const member = (name) => scripts('node --test', { name });
  const proving = await provingProject({
    'package.json': JSON.stringify({ workspaces: ['a', 'b'] }),
    'a/package.json': member('a'),
    'a/src/sum.js': FIXED,
    'a/test/sum.test.js': nodeTest(ZERO),
    'b/package.json': member('b'),
    'b/src/sum.js': "module.exports = require('../../a/src/sum.js');\n",
    'b/test/sum.test.js': nodeTest(ADDS),
  }).start('quick', ['npm test --workspaces']);
  await proving.edit({ 'a/src/sum.js': BUGGY }).handIn();
  expect(await proving.status('build')).toBe('active');
  expect((await proving.result()).tests.broken).toEqual(['b/test/sum.test.js > adds']);
});

test('an edit after the run makes it stale on every surface, until it is put back', async () => {
  const proving = await (await provingProject(RED).start()).edit(fix).handIn();
  const { cli, open } = proving.project;
  const watch = open(['watch']);
  await watch.waitFor('1 fixed');
  proving.edit({ 'src/sum.js': BUGGY });
  expect(await cli(['show'])).toMatchObject({
    verdict: 'stale',
    lamp: 'Done: 1 approved, 1 stale',
    steps: [{}, { stale: true }],
  });
  expect((await cli(['report'])).markdown).toMatch(/stale/i);
  expect((await cli(['list'])).runs).toMatchObject([{ lamp: 'Done: 1 approved, 1 stale' }]);
  await watch.waitFor('stale');
  proving.edit(fix);
  expect((await cli(['show'])).verdict).toBe('done');
  expect((await cli(['list'])).runs).toMatchObject([{ lamp: 'Done: 1 approved, 1 proven' }]);
});

test('approval clears a risk only as it was shown', async () => {
  const proving = await provingProject({ ...RED }).start();
  await proving.edit({ 'package.json': scripts('node --test; if [ -n "$NEVER" ]; then git push; fi') }).handIn();
  const { id, hash, kind } = proving.gate;
  proving.edit({ 'package.json': scripts('node --test; if [ -n "$NEVER" ]; then npm publish; fi') });
  await expect(
    decideGate(proving.handle, { gate: id, hash, keyword: 'APPROVE', note: '', via: 'cli' }),
  ).rejects.toThrow('has changed');
  expect([kind, proving.gate.kind, proving.run.allowedActions]).toEqual(['risk', 'risk', []]);
});

test('show and the receipt count the tests of the files as they are, through a rewind and its undo', async () => {
  const proving = await provingProject(GREEN).start();
  await proving.edit({ 'src/sum.js': FIXED, 'test/sum.test.js': RED['test/sum.test.js'] }).handIn();
  const { project } = proving;
  const tests = async () => (await project.cli(['show'])).tests;
  expect(await tests()).toMatchObject({ passed: 2, stale: false, fixed: [expect.stringContaining('adds')] });
  expect((await project.confirm(['rewind', 'build'])).screen).toMatch(/Tests: 1 pass$/m);
  expect(await tests()).toMatchObject({ passed: 1, stale: false, fixed: [] });
  expect(await writeReceipt(proving.handle)).not.toContain('fail without the change');
  project.write({ 'notes.txt': 'mine' });
  expect(await tests()).toMatchObject({ passed: 1, stale: true });
  proving.edit({ 'notes.txt': undefined });
  await project.confirm(['undo']);
  expect(await tests()).toMatchObject({ passed: 2, stale: false, fixed: [expect.stringContaining('adds')] });
  expect(await writeReceipt(proving.handle)).toContain('with 2 tests passing');
});
