import { join } from 'node:path';
import { compileScope } from '../../engine/scope.ts';
import { loadManifest } from '../../store/formats/manifest-file.ts';
import type { GateView, StepView } from '../../view/model.ts';
import { attempt, type Files, filesUnder, foldersIn, infoOf, latestChange, readEnd, readStart } from '../disk.ts';
import { AGENT_RUNS } from '../folders.ts';
import { type Candidate, choices, type Details, type Gate, type Reading } from '../reading.ts';
import { yamlText } from '../scan.ts';
import { type Progress, progressOf } from './progress.ts';
import { countsIn, decisionIn, promotionIn } from './reports.ts';
import { readRunLog } from './run-log.ts';
import { type Stage, stageFinder } from './stages.ts';
import { verdictsIn } from './verdicts.ts';

const TELLTALES = ['run.log', 'hook-events.jsonl'];
const DRAFTING = ['run.log', 'intake.md', 'draft-provenance.md', 'active-control-state.md', 'manifest.yaml'];
const BOOKKEEPING = /\.sha(?:256)?$|^state\.json$|^memory\/(?!handoff_current\.md$)/;

export function agentPipelineRuns(root: string): Candidate[] {
  const stagesOf = stageFinder(root);
  return foldersIn(join(root, AGENT_RUNS)).map((name) => {
    const dir = join(root, AGENT_RUNS, name);
    return { source: 'agent-pipeline', name, dir, activityFiles: TELLTALES, read: () => readRun(dir, root, stagesOf) };
  });
}

function readRun(dir: string, root: string, stagesOf: (type: string) => Stage[]): Reading | undefined {
  const files = filesUnder(dir, 0);
  const manifest = readStart(files.get('manifest.yaml'));
  const log = readRunLog(readEnd(files.get('run.log')));
  const pipeline = (yamlText(manifest, 'type') ?? log.pipeline ?? guessType(files, log.stages)).toLowerCase();
  const stages = stagesOf(pipeline);
  if (![...DRAFTING, ...stages.map(({ artifact }) => artifact)].some((name) => name && files.has(name)))
    return undefined;
  const follow = (): Progress => progressOf(stages, { dir, files, log });
  const progress = log.outcome ? undefined : follow();
  const steps = (): StepView[] => (progress ?? follow()).steps;
  return {
    goal: yamlText(manifest, 'goal'),
    pipeline,
    steps,
    updatedAt: latestChange(files),
    outcome: log.outcome ?? progress?.outcome,
    details: () => detailsOf(dir, root, stages, steps()),
  };
}

function guessType(files: Files, logged: ReadonlyMap<string, unknown>): string {
  if (files.has('reproduction-report.md') || logged.has('reproduce') || logged.has('patch')) return 'bugfix';
  return [...files.keys(), ...logged.keys()].some((name) => /^phase\d\w?-(?:re|pre)/.test(name))
    ? 'module-release'
    : 'feature';
}

function detailsOf(dir: string, root: string, stages: Stage[], plainSteps: StepView[]): Details {
  const files = filesUnder(dir, 2);
  const artifactOf = (step: StepView): string => stages.find(({ id }) => id === step.id)?.artifact ?? '';
  const decision = decisionIn(files)?.word;
  const steps = plainSteps.map((step) => {
    const counts = /verifier|critic|drift/.test(step.worker) ? countsIn(files.get(artifactOf(step))) : undefined;
    return { ...step, detail: step.detail ?? counts ?? (step.worker === 'manager' ? decision : undefined) };
  });
  const waiting = steps.find(({ status }) => status === 'waiting');
  const subject = waiting && (files.get(artifactOf(waiting)) ?? infoOf(join(dir, 'run.log')));
  const control = readStart(files.get('active-control-state.md'));
  const stop = yamlText(control, 'stop_condition') ?? 'none';
  return {
    steps,
    artifacts: new Map([...files].filter(([name]) => !BOOKKEEPING.test(name))),
    gate: waiting && subject && { step: waiting.id, subject, scope: scopeOf(dir, root), ...questionAt(waiting, steps) },
    promotion: promotionIn(files),
    verdicts: verdictsIn(files),
    notes: stop === 'none' ? [] : [`Stopped (${stop}): ${yamlText(control, 'next_required_action') ?? ''}`],
  };
}

function questionAt(step: StepView, steps: StepView[]): Pick<Gate, 'question' | 'details' | 'choices'> {
  const VIEW = 'read it';
  if (step.id === 'manifest') {
    const keywords = choices({ APPROVE: 'start the run', REVISE: 'ask for changes', VIEW });
    return { question: 'Approve this manifest?', details: [], choices: keywords };
  }
  // APPROVE there accepts whatever the manager recommends, even BLOCK, so the question has to name it.
  const recommended = step.worker === 'manager' ? `the manager's ${step.detail ?? 'decision'}` : undefined;
  return {
    question: recommended ? `Accept ${recommended}?` : `Approve ${step.id}?`,
    details: steps.flatMap(({ id, detail, status }) =>
      detail && status !== 'skipped' && id !== step.id ? `${id}: ${detail}` : [],
    ),
    choices: choices({
      APPROVE: recommended ? `accept ${recommended}` : 'go on',
      REPLAN: 'plan again',
      BLOCK: 'stop',
      VIEW,
    }),
  };
}

function scopeOf(dir: string, root: string): GateView['scope'] {
  const scope = attempt(() => compileScope(loadManifest(join(dir, 'manifest.yaml'), root)));
  return scope && { allowed: [...new Set(scope.allowed)], forbidden: [...new Set(scope.forbidden)], lockfiles: [] };
}
