import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Argv } from '../../engine/manifest.ts';
import { isOfTask, passed } from '../../engine/proofs.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import { countsTests, filesUnderTest, passesWhenBroken } from '../../evidence/no-tests.ts';
import { asksForTests, followScripts } from '../../evidence/test-scripts.ts';
import { readText } from '../../store/files.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { extraRun } from './extra-run.ts';
import { PROOFS_DIR } from './running-proof.ts';

/** Unlike `test:types`, these promise that the code is run. */
const WHOLE_SUITE = /^(?:t|tests?|specs?)$/;

/**
 * The test commands that gave only an exit code, and ran no test. One that prints a count needs no extra run.
 * `hasTests` says that another command gave a result for each test.
 */
export async function testlessCommands(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  hasTests: boolean,
): Promise<Argv[]> {
  const { workspace, run } = handle;
  const hasCounted = ({ log, tail }: ProofRecord): boolean | undefined =>
    countsTests(stripVTControlCharacters(readText(join(handle.dir, PROOFS_DIR, basename(log))) ?? tail));

  async function ranNone(proof: ProofRecord): Promise<boolean> {
    const reach = await followScripts(workspace, proof.argv, proof.tree);
    if (!asksForTests(proof.argv) && reach.testScripts.length === 0) return false;
    const counted = hasCounted(proof);
    if (counted !== undefined) return !counted;
    const others = proofs.filter((other) => other !== proof && asksForTests(other.argv));
    // The project's own tests cover what a task's proof picks out, so each task need not cost a run.
    if (isOfTask(run, proof) && others.some((other) => !isOfTask(run, other))) return false;
    const files = await filesUnderTest(workspace, proof.argv, run.baseline, proof.tree, reach);
    if (files.paths.length === 0) return false;
    const mustRunCode =
      !hasTests && !others.some(hasCounted) && reach.testScripts.some((name) => WHOLE_SUITE.test(name));
    const key = [codeOfTree(run.baseline), mustRunCode];
    const about = { label: 'broken-code', purpose: 'with the code broken on purpose', key };
    const ran = await extraRun(handle, setting, proof, about, (job) =>
      passesWhenBroken(job, run.baseline, files, mustRunCode),
    );
    return ran.kind === 'measured' && ran.passes;
  }
  const found: Argv[] = [];
  for (const proof of proofs.filter((each) => passed(each) && !each.tests && !each.unreadable))
    if (await ranNone(proof)) found.push(proof.argv);
  return found;
}
