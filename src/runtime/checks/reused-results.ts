import { basename, join } from 'node:path';
import type { TreeId } from '../../engine/evidence.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { START } from '../../engine/start.ts';
import { readText, replaceFile } from '../../store/files.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { newLogPath, type ProofSetting } from './command-turn.ts';
import { recentResult } from './recent-result.ts';
import { tallyOf } from './run-proof.ts';
import { PROOFS_DIR } from './running-proof.ts';

/** A recent result of the same command on the same files, from any run, copied into this one as its starting result. */
export async function reusedResult(
  handle: RunHandle,
  setting: ProofSetting,
  argv: Argv,
  tree: TreeId,
): Promise<ProofRecord | undefined> {
  const recent = await recentResult(handle, setting, argv, tree);
  if (!recent) return undefined;
  const { dir, proof, saved } = recent;
  const logPath = newLogPath(handle, START);
  replaceFile(logPath, readText(join(dir, PROOFS_DIR, basename(proof.log))) ?? proof.tail);
  const tests = tallyOf(saved.report, saved.report);
  return { ...proof, step: START, tree, log: basename(logPath), tests, isReused: true };
}
