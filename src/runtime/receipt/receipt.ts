import { describeCost } from '../../engine/cost.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { isWithin } from '../../engine/paths.ts';
import { vouchingCommands } from '../../engine/proofs.ts';
import { type RunResult, resultOf, testsOf } from '../../engine/result.ts';
import type { Run } from '../../engine/run.ts';
import { redactAll } from '../../judge/redact-values.ts';
import { asVerified } from '../../view/summary.ts';
import { savedLines } from '../checks/saved-lines.ts';
import { titleOf } from '../delivery/commit-message.ts';
import { asCommitted } from '../delivery/prove-alone.ts';
import { pathsOfRun } from '../delivery/proven-files.ts';
import { type RunHandle, scopeIn } from '../runs/run-handle.ts';
import { concernsOf, decisionsOf, stepsOf, summaryOf } from './account.ts';
import { type Claims, RECEIPT_FORMAT, renderClaims } from './claims.ts';
import { historyOf, withoutUnseenByGit } from './commits.ts';
import { seal } from './envelope.ts';
import { joinBlocks, section, text } from './markdown.ts';
import { testedLinesOf } from './tested-lines.ts';

export const RECEIPT_NAME = 'receipt.md';

interface ReceiptOptions {
  /** It describes the proven files that were just committed, whatever else is on disk. */
  isOfCommits?: boolean;
  hasTitle?: boolean;
  /** In characters. Lists are cut shorter until the receipt fits. */
  longest?: number;
}

const LIST_LENGTHS = [100, 25, 5, 1];

const WARNINGS: Record<RunResult['verdict'], string | undefined> = {
  done: undefined,
  stale: '**This receipt is stale:** files have changed since they were proven. `steplamp check` proves them again.',
  failed: '**This run ended with a failed step.**',
  open: '**This run has not finished.**',
  abandoned: '**This run was abandoned.**',
};

/** A pull request's description, in Markdown, which `steplamp verify` can check. */
export async function writeReceipt(handle: RunHandle, options: ReceiptOptions = {}): Promise<string> {
  const { isOfCommits = false, hasTitle = true, longest = Infinity } = options;
  handle.refuseIfForeign();
  // Masked before it is escaped for Markdown, which would hide a secret from the patterns.
  const run = redactAll(asVerified(handle.store, handle.run));
  const finished = run.ended && run.tree;
  const tree = (isOfCommits && finished) || (await handle.workspace.snapshot());
  // The claims are about the files that the run finished with. If those have changed since, the verdict says so.
  const result = { ...resultOf(run, tree), tests: testsOf(run, finished || tree) };
  const tests = result.tests && asCommitted(handle, finished || tree, result.tests);
  const claims = redactAll(await claimsOf(handle, run, { ...result, tests }, finished || tree));
  const leftOut = result.tests?.fixed.filter((id) => !tests?.fixed.includes(id)) ?? [];
  const changes = await handle.workspace.changes(run.baseline, finished || tree);
  const outside = changes.flatMap(({ path }) =>
    handle.scope && handle.scope.standingOf(path) !== 'allowed' ? path : [],
  );
  let receipt = '';
  for (const most of LIST_LENGTHS) {
    const { files, tests } = claims;
    const cut = {
      ...claims,
      files: files.slice(0, most),
      tests: tests && { ...tests, fixed: tests.fixed.slice(0, most) },
    };
    const body = joinBlocks(
      WARNINGS[result.verdict],
      summaryOf(run, most),
      renderClaims(cut),
      concernsOf(run, result, { outside: redactAll(outside), leftOut }, most),
      testedLinesOf(redactAll(savedLines(handle, finished || tree)), most),
      decisionsOf(run, most),
      run.cost.requests > 0 && section('Cost', text(describeCost(run))),
      stepsOf(run, result, most),
      'Check this in any clone: save this description as `receipt.md`, and run `steplamp verify receipt.md`.',
    );
    receipt = joinBlocks(hasTitle && `# ${text(titleOf(run))}`, seal(body, cut));
    if (receipt.length <= longest) break;
  }
  return receipt;
}

async function claimsOf(handle: RunHandle, run: Run, { verdict, tests }: RunResult, tree: TreeId): Promise<Claims> {
  const paths = await pathsOfRun(handle, tree);
  const history = await historyOf(
    handle,
    paths.filter((path) => isWithin(path, '.')),
  );
  const own = new Set(paths);
  const changes = (await handle.workspace.changes(run.baseline, tree)).filter(({ path }) => own.has(path));
  const files = await withoutUnseenByGit(handle, tree, history, changes);
  const manifest = run.approvedManifest?.value;
  const { allowed, forbidden } = manifest ? scopeIn(handle.store, manifest) : { allowed: [], forbidden: [] };
  const checks = verdict === 'done' ? vouchingCommands(run) : vouchingCommands(run, run.steps);
  return {
    format: RECEIPT_FORMAT,
    ...history,
    scope: manifest && { allowed, forbidden, added: run.amendments },
    files: files.map(({ path, kind }) => ({ path, kind })),
    fileCount: files.length,
    isProven: verdict === 'done' && checks.length > 0,
    checks,
    tests: tests && {
      passed: tests.passed,
      fixed: tests.fixed,
      fixedCount: tests.fixed.length,
      alreadyFailing: tests.alreadyFailing,
    },
  };
}
