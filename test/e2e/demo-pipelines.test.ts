import { expect, test } from 'vitest';
import { PIPELINES } from '../support/engine.ts';
import { type } from '../support/flows.ts';
import { scratchProject } from '../support/project.ts';

const GATES = {
  quick: ['Approve this scope?'],
  feature: ['Approve this scope?', 'Approve this plan?'],
  bugfix: ['Approve this scope?'],
  release: ['Approve this scope?', 'Prepare the release', 'The rehearsal is over'],
  audit: [],
  team: ['Should half a cent round', 'Approve this scope and plan?'],
  workflow: ['Should half a cent round', 'Approve this scope and plan?'],
};

test.each([...PIPELINES.keys()])('the demo plays %s to its end with no screen', async (pipeline) => {
  const result = await scratchProject().cli(['demo', '--headless', '--pipeline', pipeline]);
  expect(result.error).toBeUndefined();
  expect(result).toMatchObject({ ok: true, outcome: 'done', exitCode: 0, scripted: true });
  expect(result.steps.filter(({ status }) => !/^(?:proven|claimed|approved)$/.test(status))).toEqual([]);
});

test.each(Object.entries(GATES))('the demo plays %s on the screen', async (pipeline, gates) => {
  const terminal = scratchProject().open(['demo', '--pipeline', pipeline], { rows: 50 });
  for (const question of gates) {
    await terminal.waitFor(new RegExp(`^ \\w+ +${question}`, 'm'));
    await type(terminal, 'APPROVE');
  }
  const screen = await terminal.waitFor('The run is over');
  expect(screen).not.toMatch(/know only this one task|not due/);
});
