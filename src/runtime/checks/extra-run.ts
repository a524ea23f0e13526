import type { ProofRecord } from '../../engine/run.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import type { OtherTreeJob } from '../../evidence/approved-tests.ts';
import type { Unknown } from '../../evidence/control.ts';
import { type Clone, runWithout } from '../../evidence/needed-files.ts';
import type { TestReport } from '../../evidence/report.ts';
import { asksForTests } from '../../evidence/test-scripts.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { inTurn, mayRepeat, type ProofSetting } from './command-turn.ts';
import { remembered, savedResults } from './saved-results.ts';

interface About {
  label: string;
  purpose: string;
  key: unknown;
}

/** Runners whose time in the project predicts their time in a copy. The others must first compile everything there. */
const UNCOMPILED_RUNNERS = [
  'node:test',
  'jest',
  'vitest',
  'mocha',
  'pytest',
  'unittest',
  'minitest',
  'test-unit',
  'rspec',
];
/** Old source may loop for ever under a new test, which must not cost the whole of a proof's time limit. */
const SLOWEST = { times: 10, plusMs: 60_000 };

export function runsTests({ argv, tests }: ProofRecord): boolean {
  return tests !== undefined || asksForTests(argv);
}

/** Repeats a proof's command on another version of the files, if that is allowed, and once for each `key`. */
export async function extraRun<Result>(
  handle: RunHandle,
  setting: ProofSetting,
  { argv, tree, durationMs }: ProofRecord,
  { label, purpose, key }: About,
  work: (job: Omit<OtherTreeJob, 'from' | 'before'>) => Promise<Result>,
): Promise<Result | Unknown> {
  if (!mayRepeat(handle, argv))
    return { kind: 'unknown', why: 'extra runs are turned off, or the command reaches outside this machine' };
  return remembered(handle, [label, argv, key, codeOfTree(tree)], () =>
    inTurn(handle, setting, { label, argv, purpose }, ({ options }) => {
      const now: TestReport = savedResults(handle, argv, tree)?.report ?? { kind: 'exit-code-only' };
      const isUncompiled = now.kind === 'read' && now.runners.every((runner) => UNCOMPILED_RUNNERS.includes(runner));
      const enoughMs = isUncompiled ? durationMs * SLOWEST.times + SLOWEST.plusMs : Number.POSITIVE_INFINITY;
      const timeoutMs = Math.min(options.timeoutMs, enoughMs);
      return work({ workspace: handle.workspace, argv, to: tree, now, options: { ...options, timeoutMs } });
    }),
  );
}

/** Whether any test fails in such a clone. Undefined if that could not be told. */
export async function failsInClone(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  about: About,
  clone: Clone,
): Promise<boolean | undefined> {
  let isMeasured = proofs.some(runsTests);
  for (const proof of proofs.filter(runsTests)) {
    const ran = await extraRun(handle, setting, proof, about, (job) => runWithout(job, clone));
    if (ran.kind !== 'measured') isMeasured = false;
    else if (ran.failing.length > 0) return true;
  }
  return isMeasured ? false : undefined;
}
