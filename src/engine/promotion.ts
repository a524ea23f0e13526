import { openDoubts } from './doubts.ts';
import type { TreeId } from './evidence.ts';
import { isReview } from './reduce-step.ts';
import { objectionsIn } from './reports.ts';
import type { Run, Step } from './run.ts';
import { shownSteps, statusOf } from './status.ts';
import { expectsRed, hasFailed, writes } from './steps.ts';
import { plural } from './text.ts';
import { isSameCode } from './tree-id.ts';

export interface Lamp {
  name: string;
  state: 'on' | 'off' | 'stale';
  why: string;
}

const DRIFT_ROLE = 'drift-detector';

/** The conditions for promotion without a person. Steps count by what they do, whatever they are called. */
export function promotionLamps(run: Run, tree: TreeId): Lamp[] {
  const steps = shownSteps(run);
  const lamp = (name: string, own: Step[], why: string | undefined): Lamp => {
    if (why) return { name, state: 'off', why };
    return own.every((step) => isSameCode(step.tree, tree))
      ? { name, state: 'on', why: 'holds for the current files' }
      : { name, state: 'stale', why: 'files have changed since' };
  };
  const ifAny = (name: string, own: Step[], fault: (run: Run, step: Step) => string | undefined): Lamp[] =>
    own.length > 0 ? [lamp(name, own, own.map((step) => fault(run, step)).find(Boolean))] : [];
  // Only final reviews are conditions. A review of the plan or of one task saw older files, and counts only if it
  // failed.
  const lastWrite = steps.findLastIndex((step) => writes(step) && !step.publishes);
  const reviews = steps.slice(lastWrite + 1).filter((step) => isReview(step) && !step.task);
  const verifiers = reviews.filter(({ report }) => report === 'criteria');
  const drift = reviews.filter(({ report, worker }) => report === 'findings' && worker === DRIFT_ROLE);
  const critics = reviews.filter((step) => !verifiers.includes(step) && !drift.includes(step));
  const policy = steps.filter(({ action }) => action === 'policy').slice(-1);
  const tests = steps.filter((step) => step.proof === 'checks' && !expectsRed(step)).slice(-1);
  const refused = run.refusedCalls;
  return [
    ...ifAny('verifier-clean', verifiers, reviewFault),
    ...(reviews.length > 0
      ? ifAny('critic-clean', critics, reviewFault)
      : [lamp('critic-clean', [], 'no step reviews the work')]),
    ...ifAny('drift-clean', drift, reviewFault),
    ...ifAny('policy-passed', policy, proofFault),
    {
      name: 'judge-clean',
      state: refused ? 'off' : 'on',
      why: refused ? `${plural(refused, 'call')} refused` : 'no call refused',
    },
    lamp('tests-passed', tests, testsFault(run, tests[0], tree)),
    ...(run.steps.some(expectsRed) ? [lamp('change-tested', [], fixFault(run))] : []),
  ];
}

/** Why a person must decide. Empty when the run may be promoted. */
export function promotionObjections(run: Run, tree: TreeId): string[] {
  const unlit = promotionLamps(run, tree).filter(({ state }) => state !== 'on');
  return [
    ...unlit.map(({ name, why }) => `${name}: ${why}`),
    ...run.steps.filter(hasFailed).map(({ title }) => `${title} failed`),
    ...(run.manifest?.value?.risk === 'high' ? ['the manifest says that the risk is high'] : []),
  ];
}

function reviewFault(_run: Run, step: Step): string | undefined {
  const objections = objectionsIn(step.result);
  if (objections.length > 0) return `${plural(objections.length, 'objection')}, first ${objections[0]}`;
  const isAccepted = step.outcome === 'claimed' || step.outcome === 'approved' || step.outcome === 'proven';
  return isAccepted && step.result ? undefined : unfinished(step);
}

function proofFault(run: Run, step: Step): string | undefined {
  return statusOf(run, step) === 'proven' ? undefined : unfinished(step);
}

function testsFault(run: Run, step: Step | undefined, tree: TreeId): string | undefined {
  if (!step) return 'no step runs the checks';
  if (!run.manifest?.value?.checks.length) return 'the manifest has no checks';
  const awaitsComparison = isSameCode(step.tree, tree) && !isSameCode(run.comparison?.tree, tree);
  return openDoubts(run)[0]?.text ?? proofFault(run, step) ?? (awaitsComparison ? 'still comparing tests' : undefined);
}

/** Why `change-tested` does not hold, if so. It applies to pipelines with an `expect: fail` step. */
function fixFault(run: Run): string | undefined {
  const red = shownSteps(run).filter(expectsRed);
  if (red.some(({ phase }) => phase !== 'ended')) return 'no test has been seen to fail yet';
  if (red.length === 0 || red.some(({ outcome }) => outcome !== 'proven')) return 'no new test was seen to fail';
  // With exit codes only, a check that turned red and then green is all that can be known.
  const hasTests = run.proofs.some(({ tests }) => tests);
  return !hasTests || run.comparison?.fixed.length ? undefined : 'no test fails without the change and passes with it';
}

function unfinished({ title, outcome }: Step): string {
  return outcome ? `${title} ended as ${outcome}` : `${title} has not finished`;
}
