import type { ProofRecord } from '../../engine/run.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import { dependsOnDetection, withoutTestDetection } from '../../evidence/test-detection.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { extraRun, runsTests } from './extra-run.ts';

/** The source files that newly detect the test run, unless the tests are seen to pass without that. */
export async function testAwareSource(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  source: Versions[],
): Promise<string[]> {
  const overlay = withoutTestDetection(source);
  if (overlay.size === 0) return [];
  for (const proof of proofs.filter(runsTests)) {
    const about = { label: 'without-detection', purpose: 'without the source that detects tests' };
    const key = codeOfTree(handle.run.baseline);
    const ran = await extraRun(handle, setting, proof, { ...about, key }, (job) => dependsOnDetection(job, overlay));
    if (ran.kind === 'unknown' || ran.depends) return [...overlay.keys()];
  }
  return [];
}
