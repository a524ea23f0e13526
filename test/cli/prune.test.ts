import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { holdingsOf, pruneIfDue } from '../../src/runtime/runs/prune.ts';
import { chainProject, refusal } from '../support/chain.ts';

const MB = 2 ** 20;
const STEPS = ['One|a', 'Two|b', 'Three|c', 'Four|d'];
const megabytes = async (project) => Math.round((await holdingsOf(project.store())).bytes / MB);

/** Each step writes a new version of a 1 MB file. Resolves to the versions. */
async function runWithVersions(project, count) {
  const versions = Array.from({ length: count }, () => randomBytes(MB));
  for (const version of versions) {
    project.write({ 'src/model.bin': version });
    await project.cli(['step-done']);
  }
  return versions;
}

test('prune frees what finished runs held, keeps their diff, and costs an unfinished run nothing', async () => {
  const project = await chainProject(STEPS, { title: 'Unfinished' });
  const [first] = await runWithVersions(project, 3);
  await chainProject(STEPS, { project, title: 'Finished' });
  await runWithVersions(project, 4);
  expect(await megabytes(project)).toBe(7);
  expect(await project.cli(['prune'])).toMatchObject(refusal(/Only a person/));

  const { screen } = await project.confirm(['prune']);
  expect(screen).toMatch(
    /Snapshots take 7\.\d MB, for 1 unfinished and 1 finished run[\s\S]*About 3\.\d MB can be freed/,
  );
  expect(await megabytes(project)).toBe(4);
  expect((await project.cli(['diff'])).files).toMatchObject([{ path: 'src/model.bin', kind: 'modified' }]);
  expect(await project.cli(['rewind', '2'])).toMatchObject(refusal(/pruned/));

  await project.cli(['switch', 'unfinished']);
  await project.confirm(['rewind', '4']);
  await project.confirm(['rewind', '2']);
  expect(readFileSync(join(project.root, 'src/model.bin')).equals(first)).toBe(true);
});

test('past its budget the store drops the oldest finished runs by itself', async () => {
  const project = await chainProject(STEPS, { title: 'Oldest' });
  await runWithVersions(project, 4);
  rmSync(join(project.root, 'src/model.bin'));
  await chainProject(STEPS, { project, title: 'Latest' });
  const [first] = await runWithVersions(project, 4);
  await pruneIfDue(project.store(), 20 * MB);
  expect(await megabytes(project)).toBe(8);
  await pruneIfDue(project.store(), 2 * MB);
  expect(await megabytes(project)).toBe(5);
  await project.confirm(['rewind', '2']);
  expect(readFileSync(join(project.root, 'src/model.bin')).equals(first)).toBe(true);
});
