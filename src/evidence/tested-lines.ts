import type { TreeId } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { CouldNotTell, failingInCopy, isWorse, orUnknown, requireCopyIsUsed } from './control.ts';
import { type CopyOptions, openCopy, type RunInCopy } from './copy.ts';
import { type Hunk, hunksOf } from './hunks.ts';
import type { TestReport } from './report.ts';
import type { TestRun } from './run-tests.ts';
import { splitChange } from './test-side.ts';

export interface TriedHunk extends Omit<Hunk, 'without'> {
  /** Whether any test failed once it was taken back. */
  verdict: 'noticed' | 'unnoticed' | 'untried';
}

export interface TestedLines {
  hunks: TriedHunk[];
  /** Why some are untried. */
  why?: string;
}

export interface TestedLinesJob {
  workspace: Workspace;
  from: TreeId;
  to: TreeId;
  /** The test commands, with their results on `to`. */
  checks: { argv: Argv; report: TestReport }[];
  /** Calls `work` when the command may run, with the options to run it with. */
  inTurn(argv: Argv, work: (options: CopyOptions) => Promise<TestRun>): Promise<TestRun>;
  /** Whether there is time to run the checks that many more times. */
  hasTime(runs: number): boolean;
  signal?: AbortSignal;
  /** Called with all that is known so far, after each hunk. */
  onProgress?(lines: TestedLines): void;
}

/** A change that was taken back may loop for ever. */
const SLOWEST = { times: 5, plusMs: 5000 };

/** Takes each changed hunk of source back in turn, in a copy of the project, and sees whether any test notices. */
export async function findTestedLines(job: TestedLinesJob): Promise<TestedLines> {
  const { workspace, from, to, checks, signal } = job;
  const verdicts = new Map<Hunk, TriedHunk['verdict']>();
  let hunks: Hunk[] = [];
  // Until some test has failed in the copy, passing there shows nothing.
  let isCopyUsed = false;
  const soFar = (): TriedHunk[] =>
    hunks.map((hunk) => {
      const { without: _, ...place } = hunk;
      return { ...place, verdict: (isCopyUsed && verdicts.get(hunk)) || 'untried' };
    });

  const failure = await orUnknown(async () => {
    const commands = checks.map(({ argv }) => argv);
    const { source } = await splitChange(
      workspace,
      from,
      to,
      commands,
      checks.map(({ report }) => report),
    );
    // Whole files, since a hunk's line is a line of the file as it is.
    hunks = hunksOf(
      await workspace.versions(
        from,
        to,
        source.map(({ path }) => path),
      ),
    );
    if (hunks.length === 0) return;
    if (!job.hasTime(2)) throw new CouldNotTell('the tests take too long to repeat');
    let copy: RunInCopy | undefined;
    const run: RunInCopy = (argv, overlay, more) =>
      job.inTurn(argv, (options) => {
        copy ??= openCopy({ workspace, tree: to }, options);
        return copy(argv, overlay, { ...options, ...more });
      });
    const controls: Control[] = [];
    for (const { argv, report } of checks) {
      const usual = await run(argv, new Map());
      const isWhole =
        report.kind === 'read' ? failingInCopy(usual, report, []).length === 0 : usual.outcome === 'passed';
      controls.push({ argv, usual, isWhole });
    }
    for (const hunk of hunks) {
      if (!job.hasTime(1)) break;
      const verdict = await tryHunk(run, hunk, controls);
      verdicts.set(hunk, verdict);
      isCopyUsed ||= verdict === 'noticed';
      job.onProgress?.({ hunks: soFar() });
    }
    for (const { argv, usual } of controls) {
      if (isCopyUsed || verdicts.size === 0) break;
      const changed = hunks.map(({ path }) => path);
      isCopyUsed = !(await orUnknown(() =>
        requireCopyIsUsed(run, { root: workspace.root, argv, changed, usual, skip: [] }),
      ));
    }
    if (!isCopyUsed && verdicts.size > 0)
      throw new CouldNotTell('the tests do not load the source from a copy of the project');
    if (verdicts.size < hunks.length) throw new CouldNotTell('the time for it ran out');
    if ([...verdicts.values()].includes('untried'))
      throw new CouldNotTell('some tests hang or do not pass in a copy of the project');
  });
  return {
    hunks: soFar(),
    ...(failure && { why: signal?.aborted ? 'steplamp stopped before it was done' : failure.why }),
  };
}

interface Control {
  argv: Argv;
  usual: TestRun;
  /** Every test that passes in the project passes in the copy, so none that could notice is missing. */
  isWhole: boolean;
}

async function tryHunk(run: RunInCopy, hunk: Hunk, controls: Control[]): Promise<TriedHunk['verdict']> {
  let isSure = true;
  for (const { argv, usual, isWhole } of controls) {
    const timeoutMs = usual.durationMs * SLOWEST.times + SLOWEST.plusMs;
    const result = await run(argv, new Map([[hunk.path, hunk.without()]]), { timeoutMs });
    const hasEnded = result.outcome === 'passed' || result.outcome === 'failed';
    if (hasEnded && isWorse(result, usual)) return 'noticed';
    isSure &&= hasEnded && isWhole;
  }
  return isSure ? 'unnoticed' : 'untried';
}
