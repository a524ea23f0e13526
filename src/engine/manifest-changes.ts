import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import type { TreeId } from './evidence.ts';
import { openGate, withdrawGates } from './gates.ts';
import { sameCommand } from './manifest.ts';
import type { Pipeline, StepSpec } from './pipeline.ts';
import { planFaults } from './plan-faults.ts';
import { isReview } from './reduce-step.ts';
import type { ManifestFile } from './run.ts';
import { allCommands, approvedManifest, unapproved, writes } from './steps.ts';

/** Records a new draft of the manifest. If the person chose no pipeline, the run adopts the one that it proposes. */
export function draftManifest(draft: Draft, manifest: ManifestFile, pipeline: Pipeline | undefined): void {
  const { run } = draft;
  draft.emit({ type: 'manifest-drafted', manifest });
  if (!pipeline || !run.openPipeline || run.approvedManifest || pipeline.name === run.pipeline) return;
  withdrawGates(draft, () => true);
  const steps = withPackReviewers(withManifestGate(pipeline.steps), run.packReviewers);
  draft.emit({ type: 'pipeline-chosen', pipeline: pipeline.name, steps, taskSteps: pipeline.taskSteps });
}

/** A pipeline that the person did not choose is shown at a gate before anything is spent on it. */
function withManifestGate(steps: StepSpec[]): StepSpec[] {
  const manifest = steps.find(({ report }) => report === 'manifest');
  if (!manifest || (manifest.gate && manifest === steps[0])) return steps;
  const plan = steps.find(({ report }) => report === 'plan');
  const others = steps
    .filter((step) => step !== manifest)
    .map((step): StepSpec => {
      const needs = step.needs.flatMap((id) => (id === manifest.id ? manifest.needs : id));
      const backTo = step.backTo === manifest.id && plan ? plan.id : step.backTo;
      return { ...step, needs: needs.length > 0 ? needs : [manifest.id], backTo };
    });
  return [{ ...manifest, needs: [], instructions: undefined, gate: manifest.gate ?? 'Approve this scope?' }, ...others];
}

/** Handles an edited manifest file. An edit from the person's editor is approved at once; any other voids approval. */
export function seeManifest(draft: Draft, { manifest, tree, pipeline }: CommandOf<'see-manifest'>): void {
  const wasApproved = draft.run.approvedManifest !== undefined;
  if (manifest.text !== draft.run.manifest?.text) draftManifest(draft, manifest, pipeline);
  else if (!draft.byPerson) return;
  withdrawGates(draft, ({ kind, approvesManifest }) => kind === 'manifest-changed' && approvesManifest === true);
  if (wasApproved && draft.byPerson && manifest.value) approveManifest(draft, tree);
  showStepGatesAgain(draft);
  if (wasApproved && !approvedManifest(draft.run)) openManifestChanged(draft);
}

/** Opens a gate when Claude's hook settings change, since a new hook could rewrite calls that steplamp has allowed. */
export function seeSettings(draft: Draft, { path }: CommandOf<'see-settings'>): void {
  if (draft.run.gates.some(({ kind, paths }) => kind === 'manifest-changed' && paths?.includes(path))) return;
  openGate(draft, {
    kind: 'manifest-changed',
    question: "Claude's hook settings changed after you approved the run. Go on?",
    steps: [],
    paths: [path],
    details: ['The change takes effect only when Claude is restarted.'],
  });
}

function openManifestChanged(draft: Draft): void {
  const problem = draft.run.manifest?.problem;
  openGate(draft, {
    kind: 'manifest-changed',
    question: 'The manifest changed after you approved it. Use the new one?',
    steps: [],
    approvesManifest: true,
    commands: allCommands(draft.run),
    details: problem ? [problem] : [],
  });
}

export function approveManifest(draft: Draft, tree: TreeId): void {
  draft.emit({ type: 'manifest-approved', tree });
  const checks = draft.run.manifest?.value?.checks ?? [];
  withdrawGates(draft, ({ check }) => !!check && !checks.some((argv) => sameCommand(argv, check)));
  if (draft.run.pins.length === 0) draft.emit({ type: 'tests-pinned', tree });
  approveCommands(draft, checks);
}

export function approveCommands(draft: Draft, commands: string[][] = []): void {
  const fresh = unapproved(draft.run, commands);
  if (fresh.length > 0) draft.emit({ type: 'commands-approved', commands: fresh });
}

export function seePlan(draft: Draft, { step, report }: CommandOf<'see-plan'>): void {
  if (draft.run.tasks.length > 0)
    throw new Refusal('The plan cannot be edited, because its tasks have started. Use REPLAN or rewind to change it.');
  const faults = report.tasks ? planFaults(draft.run, report.tasks) : [];
  if (faults.length > 0) throw new Refusal(faults.join(' '));
  draft.emit({ type: 'report-edited', step, report });
  showStepGatesAgain(draft);
}

/** Reopens the step gates under new hashes, so that a decision on the old content is refused. */
function showStepGatesAgain(draft: Draft): void {
  withdrawGates(draft, ({ kind }) => kind === 'step');
}

/** Each of a pack's reviewers works beside the pipeline's last review, or after its last step if it has none. */
export function withPackReviewers(steps: StepSpec[], reviewers: string[]): StepSpec[] {
  const publishing = steps.findIndex(({ publishes }) => publishes);
  const unpublished = publishing < 0 ? steps : steps.slice(0, publishing);
  const review = unpublished.findLast(isReview);
  const writer = steps.findLast(writes);
  const anchor = review ?? (writer && steps.at(-1));
  if (!anchor) return steps;
  const { needs, backTo, rounds } = review ?? { ...anchor, needs: [anchor.id], backTo: writer?.id };
  const added = reviewers.map((worker, index): StepSpec => {
    const id = `pack-review-${index + 1}`;
    return { id, title: worker, worker, needs, backTo, rounds, owns: [], report: 'findings', artifact: `${id}.md` };
  });
  return steps.flatMap((step) => {
    if (step === anchor) return [step, ...added];
    return step.needs.includes(anchor.id) ? { ...step, needs: [...step.needs, ...added.map(({ id }) => id)] } : step;
  });
}
