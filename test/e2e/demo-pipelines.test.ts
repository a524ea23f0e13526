import { expect, test } from 'vitest';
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
