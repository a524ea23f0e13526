import type { TreeId } from './evidence.ts';
import { objectionsIn } from './reports.ts';
import type { Run, Step } from './run.ts';
import { expectsRed } from './steps.ts';
import { plural } from './text.ts';

export interface Lamp {
  name: string;
  state: 'on' | 'off' | 'stale';
  why: string;
}

/** The six conditions for promotion without a person, from typed reports and steplamp's own runs on one tree. */
export function promotionLamps(run: Run, tree: TreeId): Lamp[] {
  const named = (id: string): Step | undefined => run.steps.find((step) => step.id === id);
  const lamp = (name: string, steps: (Step | undefined)[], fault: (step: Step) => string | undefined): Lamp => {
    const why = steps.map((step) => (step ? fault(step) : 'no step checks this')).find(Boolean);
    if (why) return { name, state: 'off', why };
    const isFresh = steps.every((step) => step?.tree === tree);
    return isFresh
      ? { name, state: 'on', why: 'holds on this tree' }
      : { name, state: 'stale', why: 'files have changed since' };
  };
  const packReviews = run.steps.filter(({ id }) => id.startsWith('pack-review-'));
  const tests = run.steps.findLast(
    (step) => step.proof === 'checks' && !expectsRed(step) && step.outcome !== 'omitted',
  );
  const refused = run.refusedCalls;
  return [
    lamp('verifier-clean', [named('verify')], reviewFault),
    lamp('critic-clean', [named('critique'), ...packReviews], reviewFault),
    lamp('drift-clean', [named('drift')], reviewFault),
    lamp('policy-passed', [named('policy')], proofFault),
    {
      name: 'judge-clean',
      state: refused ? 'off' : 'on',
      why: refused ? `${plural(refused, 'call')} refused` : 'no call refused',
    },
    lamp('tests-passed', [tests], (step) =>
      run.manifest?.value?.checks.length ? proofFault(step) : 'the manifest has no checks',
    ),
  ];
}

/** Why a person must decide. Empty when the run may be promoted. */
export function promotionObjections(run: Run, tree: TreeId): string[] {
  const unlit = promotionLamps(run, tree).filter(({ state }) => state !== 'on');
  return [
    ...unlit.map(({ name, why }) => `${name}: ${why}`),
    ...(run.manifest?.value?.risk === 'high' ? ['the manifest says that the risk is high'] : []),
  ];
}

function reviewFault(step: Step): string | undefined {
  const objections = objectionsIn(step.result);
  if (objections.length > 0) return `${plural(objections.length, 'objection')}, first ${objections[0]}`;
  const isAccepted = step.outcome === 'claimed' || step.outcome === 'approved' || step.outcome === 'proven';
  return isAccepted && step.result ? undefined : unfinished(step);
}

function proofFault(step: Step): string | undefined {
  return step.outcome === 'proven' ? undefined : unfinished(step);
}

function unfinished({ title, outcome }: Step): string {
  return outcome ? `${title} ended as ${outcome}` : `${title} has not finished`;
}
