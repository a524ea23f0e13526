import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Argv } from '../../engine/manifest.ts';
import { isOfTask, passed } from '../../engine/proofs.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import { countsTests, filesUnderTest, passesWhenBroken } from '../../evidence/no-tests.ts';
import { asksForTests, leadsToTests } from '../../evidence/test-scripts.ts';
import { readText } from '../../store/files.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { extraRun } from './extra-run.ts';
import { PROOFS_DIR } from './running-proof.ts';

/** The test commands that gave only an exit code, and ran no test. One that prints a count needs no extra run. */
export async function testlessCommands(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
): Promise<Argv[]> {
  async function ranNone(proof: ProofRecord): Promise<boolean> {
    const output = readText(join(handle.dir, PROOFS_DIR, basename(proof.log))) ?? proof.tail;
    const hasCounted = countsTests(stripVTControlCharacters(output));
    if (hasCounted !== undefined) return !hasCounted;
    // The project's own tests cover what a task's proof picks out, so each task need not cost a run.
    if (isOfTask(handle.run, proof) && proofs.some((other) => !isOfTask(handle.run, other) && asksForTests(other.argv)))
      return false;
    const { baseline } = handle.run;
    const files = await filesUnderTest(handle.workspace, proof.argv, baseline, proof.tree);
    if (files.paths.length === 0) return false;
    const about = { label: 'broken-code', purpose: 'with the code broken on purpose', key: codeOfTree(baseline) };
    const ran = await extraRun(handle, setting, proof, about, (job) => passesWhenBroken(job, baseline, files));
    return ran.kind === 'measured' && ran.passes;
  }
  const isForTests = async ({ argv, tree }: ProofRecord): Promise<boolean> =>
    asksForTests(argv) || leadsToTests(handle.workspace, argv, tree);
  const found: Argv[] = [];
  for (const proof of proofs.filter((each) => passed(each) && !each.tests && !each.unreadable))
    if ((await isForTests(proof)) && (await ranNone(proof))) found.push(proof.argv);
  return found;
}
