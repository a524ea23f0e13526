import { readReply } from '../../engine/keywords.ts';
import type { StepStatus, StepView } from '../../view/model.ts';
import { type FileInfo, type Files, readEnd, readRows, readStart } from '../disk.ts';
import { inferProgress, reportedStep } from '../reading.ts';
import { textOf, timeOf, yamlText } from '../scan.ts';
import { decisionIn } from './reports.ts';
import type { RunLog, StageEvent } from './run-log.ts';
import type { Stage } from './stages.ts';

export interface RunFolder {
  dir: string;
  files: Files;
  log: RunLog;
}

export interface Progress {
  steps: StepView[];
  outcome?: string;
}

/** A stage's log event and artifact. Either shows progress, since the log often records only the first stage. */
interface Trace extends Stage {
  event?: StageEvent;
  file?: FileInfo;
}

const REVIEWERS = ['verifier', 'drift-detector', 'critic'];
const OUTCOMES: Record<string, string> = { PROMOTE: 'PROMOTED', BLOCK: 'BLOCKED', REPLAN: 'NEEDS_REPLAN' };

export function progressOf(stages: Stage[], run: RunFolder): Progress {
  const { files, log } = run;
  const control = readStart(files.get('active-control-state.md'));
  const decision = decisionIn(files);
  const traces = withLoggedStages(stages, log).map((stage): Trace => {
    const isPromotion = stage.artifact === 'auto-promote-report.md' && decision?.isAutomatic;
    const file = files.get(isPromotion ? 'manager-decision.md' : (stage.artifact ?? ''));
    const isWhole = stage.artifact === 'manager-decision.md' ? decision !== undefined : Boolean(file?.size);
    const { id, role, hasGate } = stage;
    return { id, role, hasGate, event: log.stages.get(stage.id), file: isWhole ? file : undefined };
  });
  const lastTraced = traces.findLastIndex(({ event, file }) => event || file);
  const current = yamlText(control, 'current_stage');
  const running = traces.findIndex(({ id }, index) => id === current && index > lastTraced);
  const isReviewing = REVIEWERS.includes(traces[lastTraced]?.role ?? '');

  const steps = traces.map((trace, index) => {
    const isPassed = running > index || traces.some((later, place) => place > index && cameAfter(later, trace));
    let status = index === running ? 'active' : statusOf(trace, isPassed);
    if (status === 'reported' && trace.hasGate && !isPassed && !isApproved(trace, run, control)) status = 'waiting';
    if (trace.role === 'manager' && decision?.isAutomatic) status = 'reported';
    // The three reviews may run side by side, and finish in any order.
    if (status === 'queued' && isReviewing && index < lastTraced && REVIEWERS.includes(trace.role)) status = 'active';
    const detail = status === 'failed' || status === 'skipped' ? trace.event?.note.replace(/^\((.*)\)$/, '$1') : '';
    const endedAt = status === 'reported' ? (trace.event?.at ?? trace.file?.changedAt) : undefined;
    return reportedStep(trace.id, trace.role, status, { detail: detail || undefined, endedAt });
  });

  const isThrough = steps.at(-1)?.status === 'reported' && !steps.some(({ status }) => status === 'active');
  const outcome = log.outcome ?? (isThrough ? (OUTCOMES[decision?.word ?? ''] ?? 'complete') : undefined);
  return { steps: inferProgress(outcome ? steps.map(settle) : steps, outcome !== undefined), outcome };
}

/** A project may log stages that its pipeline file lacks. Each goes after the stage that was logged before it. */
function withLoggedStages(stages: Stage[], log: RunLog): Stage[] {
  const all = [...stages];
  let place = 0;
  for (const id of [...log.stages.keys()].slice(0, 100)) {
    const index = all.findIndex((stage) => stage.id === id);
    if (index >= 0) place = index + 1;
    else if (!/^directive|^run$|gate$/.test(id)) all.splice(place++, 0, { id, role: 'pipeline', hasGate: false });
  }
  return all;
}

/** Whether `later` ran after `earlier`. A failed review sends the run back, so a later stage's record may be older. */
function cameAfter(later: Trace, earlier: Trace): boolean {
  if (later.event && earlier.event) return later.event.line > earlier.event.line;
  return Boolean(later.event ?? later.file);
}

function statusOf({ event, file, role }: Trace, isPassed: boolean): StepStatus {
  if (event?.kind === 'failed' || event?.kind === 'blocked') return 'failed';
  if (event?.kind === 'skipped') return 'skipped';
  if (event?.kind === 'started' && !isPassed) return 'active';
  if (role === 'pipeline' && /^\W*(?:POLICY|PREFLIGHT): .*FAILED/m.test(readEnd(file, 1024))) return 'failed';
  return event || file ? 'reported' : 'queued';
}

function isApproved({ id, role, event, file }: Trace, { dir, files, log }: RunFolder, control: string): boolean {
  if (event?.kind === 'approved' || yamlText(control, 'last_completed_gate') === id) return true;
  if (id === 'manifest' && (event || files.has('manifest.sha') || log.stages.has('directive-bound'))) return true;
  if (role === 'manager' && (event?.at || yamlText(control, 'active_run') === 'false')) return true;
  // Many approvals are never logged, but the plugin's hooks keep each prompt.
  return readRows(`${dir}/memory/turns.jsonl`).some(
    ({ timestamp, message }) =>
      (timeOf(timestamp) ?? 0) > (file?.changedAt ?? Number.POSITIVE_INFINITY) &&
      readReply(textOf(message).split(/\s/, 1)[0] ?? '')?.keyword === 'APPROVE',
  );
}

/** Nothing waits or runs in a run that has ended. */
function settle(step: StepView): StepView {
  if (step.status === 'waiting') return { ...step, status: 'reported' };
  return step.status === 'active' ? { ...step, status: 'queued' } : step;
}
