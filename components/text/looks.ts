import type { Severity, StatusWord, VerdictWord } from '../../src/engine/evidence.ts';
import type { TabState } from '../../src/terminal/host.ts';
import type {
  LaneView,
  PromotionLamp,
  ProofView,
  RunState,
  RunSummary,
  StepStatus,
  StepView,
  View,
} from '../../src/view/model.ts';
import { ACCENT, type Span, type Style, span } from './line.ts';

/** How a state shows. The glyph and the word each tell it apart without colour. */
export interface Look {
  glyph: string;
  word: string;
  style: Style;
}

export function glyphOf({ glyph, style }: Look): Span {
  return span(`${glyph} `, style);
}

export function wordOf({ word, style }: Look): Span {
  return span(word, style);
}

function look(glyph: string, word: string, style: Style): Look {
  return { glyph, word, style };
}

const STALE = look('↻', 'stale', 'yellow');

const AT_REST = look('○', 'at rest', 'dim');
const REPORTED = look('✓', 'done', ACCENT);

const STEPS: Record<StepStatus, Look> = {
  queued: look('○', 'queued', 'dim'),
  active: look('●', 'active', ACCENT),
  checking: look('◐', 'proving', ACCENT),
  waiting: look('◆', 'needs you', 'yellow'),
  proven: look('✓', 'proven', 'green'),
  claimed: look('?', 'claimed', 'yellow'),
  approved: look('✓', 'approved', ACCENT),
  skipped: look('–', 'skipped', 'dim'),
  failed: look('×', 'failed', 'red'),
  reported: look('◇', 'reported', 'magenta'),
};

export const ENDINGS: (Look & { meaning: string })[] = [
  { ...STEPS.proven, meaning: 'steplamp ran its proof and saw the result.' },
  { ...STEPS.approved, meaning: 'A person approved it.' },
  { ...REPORTED, meaning: 'Its report was handed in. Research and reviews have nothing to prove.' },
  { ...STEPS.claimed, meaning: 'Its worker says that it is finished, but no check proves it.' },
  { ...STALE, meaning: 'The files have changed since it finished.' },
  { ...STEPS.skipped, meaning: 'It was skipped, and nothing about it is proven.' },
  { ...STEPS.reported, meaning: 'Another plugin’s files say that it is finished. steplamp has not checked.' },
];

export function stepLook(step: StepView): Look {
  if (step.stale && isFinished(step)) return STALE;
  return step.isReport && step.status === 'claimed' ? REPORTED : STEPS[step.status];
}

export function isUnderWay({ status }: StepView): boolean {
  return status === 'active' || status === 'checking' || status === 'waiting' || status === 'failed';
}

export function isFinished(step: StepView): boolean {
  return step.status !== 'queued' && !isUnderWay(step);
}

export const TESTS = {
  broken: look('×', 'broken', 'red'),
  gone: look('×', 'gone', 'red'),
  alreadyFailing: look('!', 'failed before', 'yellow'),
  flaky: look('!', 'flaky', 'yellow'),
  fixed: look('✓', 'fixed', 'green'),
};

export function proofLook({ outcome, exitCode, stale, tests }: ProofView): Look {
  switch (outcome) {
    case 'passed':
      if (stale) return STALE;
      if (tests?.failed) return look('!', `${tests.failed} failing`, 'yellow');
      return tests?.passed === 0 ? look('?', '0 tests ran', 'yellow') : look('✓', 'passed', 'green');
    case 'failed':
      return look('×', exitCode === undefined ? 'failed' : `exit ${exitCode}`, 'red');
    case 'timeout':
      return look('×', 'timed out', 'red');
    case 'not-run':
      return look('!', 'did not run', 'red');
  }
}

/** A report's status is its author's claim, so even a clean one is not green. */
export const REPORTS: Record<StatusWord, Look> = {
  CLEAN: look('◇', 'says clean', 'dim'),
  DONE_WITH_CONCERNS: look('!', 'concerns', 'yellow'),
  NEEDS_CONTEXT: look('?', 'needs context', 'yellow'),
  BLOCKED: look('×', 'blocked', 'red'),
  ERRORS_REMAINING: look('×', 'errors left', 'red'),
  PARTIAL: look('◐', 'partial', 'yellow'),
};

export const LANES: Record<LaneView['status'], Look> = {
  ...REPORTS,
  working: look('●', 'working', ACCENT),
  asking: STEPS.waiting,
  paused: look('=', 'paused', 'yellow'),
  silent: look('!', 'silent', 'yellow'),
  looping: look('↻', 'looping', 'red'),
};

export const VERDICTS: Record<VerdictWord, Look> = {
  allow: look('✓', 'allowed', 'green'),
  block: look('×', 'blocked', 'red'),
  revise: look('↻', 'sent back', 'yellow'),
  escalate: look('◆', 'escalated', 'yellow'),
};

export const LAMPS: Record<PromotionLamp['state'], Look> = {
  on: look('●', 'on', 'green'),
  off: look('○', 'off', 'dim'),
  stale: STALE,
};

export const FINDINGS: Record<Severity, Look> = {
  blocker: look('×', 'blocker', 'red'),
  critical: look('×', 'critical', 'red'),
  major: look('!', 'major', 'yellow'),
  minor: look('·', 'minor', 'dim'),
};

const RUNS: Record<RunState, Look> = {
  foreground: look('●', 'foreground', ACCENT),
  dormant: look('○', 'dormant', 'dim'),
  done: REPORTED,
  halted: look('■', 'halted', 'red'),
};

/** Where a run stands among the runs. A dormant one says why, if the person stopped it. */
export function standingLook({ state, stopped, steps = [] }: RunSummary & { steps?: StepView[] }): Look {
  if (stopped) return look(stopped === 'parked' ? '○' : '–', stopped, 'dim');
  if (state !== 'done') return RUNS[state];
  const ending = endingLook(steps);
  const isClean = ending === STEPS.proven || ending === REPORTED;
  return { ...ending, word: isClean ? 'done' : `done, ${ending.word}` };
}

/** The worst of a finished run's steps. It is green only if something was proven and nothing is in doubt. */
function endingLook(steps: StepView[]): Look {
  const looks = steps.map(stepLook);
  const doubt = looks.find(({ style }) => style === 'red') ?? looks.find(({ style }) => style === 'yellow');
  return doubt ?? (looks.includes(STEPS.proven) ? STEPS.proven : REPORTED);
}

export const GUARDS: Record<View['guard'], Look> = {
  starting: look('○', 'starting', 'dim'),
  guarded: look('✓', 'guarded', 'green'),
  'not-guarded': look('!', 'not guarded', 'yellow'),
  absent: look('○', 'Claude not running', 'dim'),
};

export function needsPerson({ mark, activity }: TabState): boolean {
  return mark === 'needs-person' || activity === 'blocked';
}

/** A tick says only that the worker has finished, so it is not green. */
export function tabLook(tab: TabState): Look {
  if (needsPerson(tab)) return STEPS.waiting;
  if (tab.mark === 'failed') return STEPS.failed;
  if (tab.mark === 'done') return look('✓', 'finished', 'dim');
  if (!tab.isRunning) return look('–', 'ended', 'dim');
  return tab.activity === 'working' ? LANES.working : AT_REST;
}

/** What the session as a whole is doing, where that is known. */
export function activityLook(view: View): Look | undefined {
  if (view.halt) return RUNS.halted;
  if (view.escalation || view.run?.gate || view.activity === 'blocked') return look('◆', 'waiting for you', 'yellow');
  if (view.paused) return LANES.paused;
  if (view.run?.runningProof) return STEPS.checking;
  if (view.activity === 'working') return LANES.working;
  return view.activity === 'idle' ? look('○', 'waiting for you', 'dim') : undefined;
}

/** A run's lamp in the list of runs. It is green only when a run has completed with nothing left unproven. */
export function runLook({ run, halt, problem, paused, activity, guard }: View, isNeedy: boolean): Look {
  if (isNeedy) return STEPS.waiting;
  if (problem ?? run?.problem) return look('×', 'problem', 'red');
  if (run?.state === 'done') return endingLook(run.steps);
  if (halt) return RUNS.halted;
  if (guard === 'not-guarded') return GUARDS[guard];
  if (paused) return LANES.paused;
  if (run?.state === 'dormant') return standingLook(run);
  const isAtRest = !run || (activity === 'idle' && !run.runningProof);
  return isAtRest && activity !== 'working' ? AT_REST : LANES.working;
}

export function haltedBy({ by }: NonNullable<View['halt']>): string {
  return { person: 'you', lead: 'Claude', role: 'one of Claude’s agents' }[by] ?? by;
}
