import { expect, test } from 'vitest';
import { demoFor } from '../../src/demo/demo-play.ts';
import { PIPELINES } from '../support/engine.ts';
import { type } from '../support/flows.ts';
import { scratchProject } from '../support/project.ts';

const LONGEST_ACT_MS = 120_000;

const GATES = {
  quick: ['Approve this scope?'],
  feature: ['Approve this scope?', 'Approve this plan?'],
  bugfix: ['Approve this scope?'],
  release: ['Approve this scope?', 'Prepare the release', 'The rehearsal is over'],
  audit: [],
  team: ['Which approach', 'Should half a cent round', 'Approve this scope and plan?'],
  workflow: ['Should half a cent round', 'Approve this scope and plan?'],
};

test.each([...PIPELINES.keys()])('the demo plays %s to its end with no screen', async (pipeline) => {
  const result = await scratchProject().cli(['demo', '--headless', '--pipeline', pipeline]);
  expect(result.error).toBeUndefined();
  expect(result).toMatchObject({ ok: true, outcome: 'done', exitCode: 0, scripted: true });
  expect(result.steps.filter(({ status }) => !/^(?:proven|claimed|approved)$/.test(status))).toEqual([]);
});

// Side by side, since a demo spends most of its time waiting to be read.
test.each([[['quick', 'bugfix', 'team']], [['audit', 'feature', 'release', 'workflow']]])(
  'the demo plays %j on the screen, with its agents in the background',
  (pipelines) => Promise.all(pipelines.map(watchDemo)),
);

test('the default demo hears a change of mind, catches a weakened test, and names the fixed tests', async () => {
  const terminal = scratchProject().open(['demo'], { columns: 160, rows: 50 });
  await terminal.waitFor(/^ GATE +Approve this scope/m, LONGEST_ACT_MS);
  await type(terminal, 'APPROVE');
  await terminal.waitFor(/You said[\s\S]*» Never take off more than 50%/, LONGEST_ACT_MS);
  expect(await terminal.waitFor('I am a second Claude', LONGEST_ACT_MS)).not.toMatch(/run is over/);
  const caught = await terminal.waitFor(/^ GATE +The checks pass/m, LONGEST_ACT_MS);
  expect(caught).toMatch(/! These[\s\S]*adds up the/);
  expect(caught).not.toMatch(/run is over/);
  await type(terminal, 'REVISE');
  const screen = await terminal.waitFor(/The run is over[\s\S]*f finish/, LONGEST_ACT_MS);
  expect(screen).toMatch(/✓ build +proven[\s\S]*takes a percentage off +fixed[\s\S]*takes off half at most +fixed/);
}, 240_000);

test('with no screen, the script sends the weakened test back', async () => {
  const result = await scratchProject().cli(['demo', '--headless']);
  expect(result).toMatchObject({ outcome: 'done', doubts: [], tests: { passed: 3, broken: [] } });
  expect(result.tests.fixed).toHaveLength(2);
});

test('the lead does not call the run over while other workers are at it', () => {
  const move =
    'Next: end your turn. Other workers have review. You will be told when a step is yours, or the run is over.';
  expect(demoFor('feature', () => {}).atRest(`[steplamp] Step 3/3\n${move}`)).not.toMatch(/over/);
});

async function watchDemo(pipeline) {
  const terminal = scratchProject().open(['demo', '--pipeline', pipeline], { rows: 50 });
  for (const question of GATES[pipeline]) {
    await terminal.waitFor(new RegExp(`^ \\w+ +${question}`, 'm'), LONGEST_ACT_MS);
    await type(terminal, 'APPROVE');
  }
  const screen = await terminal.waitFor('The run is over', LONGEST_ACT_MS);
  if (pipeline !== 'audit') expect(screen).toMatch(/Changes.* \d files?/);
  expect(screen).not.toMatch(/know only this one task|not due/);
}
