import type { Keyword } from '../engine/keywords.ts';
import type { Choice, GateView, RunSource, RunView, StepStatus, StepView } from '../view/model.ts';
import type { FileInfo, Files } from './disk.ts';

export type PluginSource = Exclude<RunSource, 'steplamp'>;

/** A folder that may hold a run. Finding one reads none of its files. */
export interface Candidate {
  source: PluginSource;
  name: string;
  dir: string;
  /** Files whose modification times, with the folder's own, show cheaply whether the run changed recently. */
  activityFiles: string[];
  /** It belongs to a branch that is not checked out, so nobody is working on it here. */
  elsewhere?: boolean;
  read(): Reading | undefined;
}

/** What a plugin's files say: enough for a list at once, and the rest on demand. */
export interface Reading {
  goal?: string;
  pipeline: string;
  /** A function, so that `steplamp list` need not compute the steps of a run that has ended. */
  steps(): StepView[];
  updatedAt: number;
  /** How it ended, such as `PROMOTED`, if it has. */
  outcome?: string;
  details(): Details;
}

export interface Details extends Partial<Pick<RunView, 'steps' | 'lanes' | 'promotion' | 'notes' | 'verdicts'>> {
  artifacts: Files;
  gate?: Gate;
}

export interface Gate extends Pick<GateView, 'question' | 'details' | 'scope'> {
  step: string;
  subject: FileInfo;
  choices: Choice[];
}

export function reportedStep(id: string, worker: string, status: StepStatus, more?: Partial<StepView>): StepView {
  return Object.assign({ id, title: id, status, worker, proof: [] }, more);
}

/**
 * Infers the status of steps that left no file or log line. Those before the latest recorded step are skipped. In an
 * unfinished run, the step after it is active, unless another is active, waiting or failed.
 */
export function inferProgress(steps: StepView[], hasEnded: boolean): StepView[] {
  const last = steps.findLastIndex(({ status }) => status !== 'queued');
  const isHeld = steps[last]?.status === 'failed' || steps.some(({ status }) => ['active', 'waiting'].includes(status));
  return steps.map((step, index) => {
    if (step.status !== 'queued') return step;
    if (index < last || hasEnded) return { ...step, status: 'skipped', detail: 'no record' };
    return index === last + 1 && !isHeld ? { ...step, status: 'active' } : step;
  });
}

export function choices(labels: Partial<Record<Keyword, string>>): Choice[] {
  return (Object.entries(labels) as [Keyword, string][]).map(([keyword, label]) => ({
    keyword,
    label,
    note: keyword === 'REVISE' ? 'required' : 'optional',
  }));
}
