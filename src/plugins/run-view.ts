import { basename } from 'node:path';
import { clip, oneLine } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import type { GateView, RunSummary, RunView, StepView } from '../view/model.ts';
import type { Candidate, Gate, Reading } from './reading.ts';
import { statusIn } from './status-of.ts';

export interface FoundRun extends Pick<Candidate, 'source' | 'name' | 'dir' | 'elsewhere'>, Reading {
  id: string;
}

const MOST_KEPT = 200;

export function toSummary(run: FoundRun, isLive: boolean): RunSummary {
  const { id, source, updatedAt, outcome } = run;
  return {
    id,
    source,
    title: shown(run.goal ?? run.name, 120),
    pipeline: shown(run.pipeline, 60),
    state: outcome ? 'done' : isLive ? 'foreground' : 'dormant',
    lamp: shown(`${lampOf(run)} — reported by ${source}`),
    updatedAt: Math.round(updatedAt),
  };
}

export function toView(run: FoundRun, isLive: boolean): RunView {
  const { artifacts, gate, steps = run.steps(), lanes = [], promotion = [], notes = [], verdicts = [] } = run.details();
  const verdictCounts = { allow: 0, block: 0, revise: 0, escalate: 0 };
  for (const { verdict } of verdicts) verdictCounts[verdict]++;
  return {
    ...toSummary(run, isLive),
    goal: shown(run.goal ?? run.name),
    dir: run.dir,
    steps: steps.map((step) => withShown(step, ['title', 'worker', 'detail', 'condition'])),
    gate: gate && toGate(gate, run.id),
    artifacts: [...artifacts]
      .map(([name, file]) => ({ name, path: file.path, changedAt: Math.round(file.changedAt), status: statusIn(file) }))
      .sort((a, b) => a.changedAt - b.changedAt),
    changes: [],
    proofs: [],
    lanes: lanes.map((lane) => withShown(lane, ['role', 'task', 'action'])),
    promotion: promotion.map((lamp) => withShown(lamp, ['name', 'why'])),
    notes: notes.slice(-MOST_KEPT).map((note) => shown(note)),
    verdicts: verdicts.slice(-MOST_KEPT).map((verdict) => withShown(verdict, ['tool', 'action', 'reason'])),
    verdictCounts,
  };
}

function lampOf(run: Reading): string {
  if (run.outcome) return `Done: ${run.outcome}`;
  const steps = run.steps();
  const first = (...statuses: string[]): StepView | undefined => steps.find(({ status }) => statuses.includes(status));
  const failed = steps.findLast(({ status }) => status === 'failed');
  const step = first('waiting') ?? first('active') ?? failed ?? first('queued') ?? steps.at(-1);
  return step ? `Step ${steps.indexOf(step) + 1}/${steps.length} ${step.status}: ${step.title}` : 'No steps';
}

function toGate({ step, subject, question, details, ...rest }: Gate, runId: string): GateView {
  return {
    ...rest,
    id: `${runId}:${step}`,
    hash: `${subject.changedAt}:${subject.size}`,
    kind: 'step',
    question: shown(question),
    details: details.map((line) => shown(line)),
    openedAt: Math.round(subject.changedAt),
    commands: [],
    paths: [],
    findings: [],
    subject: { kind: 'file', path: subject.path, title: basename(subject.path) },
  };
}

/** Redacts before it clips, so that no secret is cut into something that looks harmless. */
function shown(text: string, length = 1000): string {
  return clip(oneLine(redact(text.slice(0, 4000))), length);
}

function withShown<Item extends object>(item: Item, keys: (keyof Item)[]): Item {
  const texts = keys.flatMap((key) => (typeof item[key] === 'string' ? [[key, shown(item[key])]] : []));
  return { ...item, ...Object.fromEntries(texts) };
}
