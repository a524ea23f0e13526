import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { DISCOUNT_TEST } from '../../src/demo/stories/discount.ts';
import { CODEGEN, ONE_STEP } from '../../src/demo/stories/one-step.ts';
import { pipelineProject } from '../support/flows.ts';
import { git } from '../support/scratch.ts';

async function finished(pipeline, { task, scenes }) {
  const project = await pipelineProject(scenes);
  expect(await project.approving('run', task, '--pipeline', pipeline)).toMatchObject({ exitCode: 0 });
  await project.confirm(['finish']);
  return { ...project, committed: git(project.root, 'show', '--format=', '--name-only').split('\n') };
}

test.each([
  ['adversarial-build', ['probe']],
  ['build-and-review', ['right thing?', 'built right?']],
])('%s builds from its briefing, shows the diff to %j, and can be committed', async (pipeline, reviews) => {
  const { briefs, committed } = await finished(pipeline, ONE_STEP);
  for (const title of ['vet', 'build']) expect(briefs[title][0]).toContain('Give total() a second argument');
  for (const title of reviews) expect(briefs[title][0]).toContain(`diff --git a/${TOTAL}`);
  expect(committed).toEqual([TOTAL, DISCOUNT_TEST]);
});

test("codegen-build starts no role, and the generator's output can be committed", async () => {
  const { briefs, committed } = await finished('codegen-build', CODEGEN);
  expect(Object.keys(briefs)).toEqual(['manifest', 'name the generator']);
  expect(committed).toEqual(['src/cart/legacy-total.js']);
});
