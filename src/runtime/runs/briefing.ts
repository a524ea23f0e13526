import { type Artifact, artifactsText, type Briefing, briefFor, quoted } from '../../agents/claude/brief.ts';
import { formatCommand } from '../../engine/argv.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Role } from '../../engine/pipeline.ts';
import { isReview } from '../../engine/reduce-step.ts';
import type { Run, Step } from '../../engine/run.ts';
import { writes } from '../../engine/steps.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { MASK, redactProse } from '../../judge/redact.ts';
import { readText } from '../../store/files.ts';
import { sha256 } from '../../store/sha256.ts';
import { surveyProject } from '../../workspace/survey.ts';
import { messageBrief } from '../delivery/commit-message.ts';
import { MEMORY_HEADING, memoryBrief } from './remembered.ts';
import { reviewEvidence } from './review-evidence.ts';
import type { RunHandle } from './run-handle.ts';

const LONGEST_DIFF = 24_000;
/** How long a prepared brief stays valid. If the worker takes longer to start, as at a dialog, it is prepared again. */
const PREPARED_FOR_MS = 5000;

const prepared = new WeakMap<Step, { tree: TreeId; at: number; sections: Promise<GitSections> }>();

type GitSections = Record<'Commit message' | 'The change', string | undefined>;

/** Starts on the slow parts of a step's brief, so that they are ready by the time that its worker has started. */
export function prepareBriefing(handle: RunHandle, step: Step): void {
  const sections = gitSections(handle, step);
  sections.catch(() => prepared.delete(step));
  prepared.set(step, { tree: handle.run.tree, at: Date.now(), sections });
}

/** `role` is for a worker that was not started with that role's prompt, and `hasMemory` for one that has its entries. */
export async function briefing(
  handle: RunHandle,
  step: Step,
  { role, hasMemory, ...options }: { role?: Role; hasMemory?: boolean } & Omit<Briefing, 'artifacts' | 'extras'> = {},
): Promise<string> {
  const { run } = handle;
  const { pack } = run;
  const isAboutPlan =
    step.report === 'plan' || run.steps.some(({ id, report }) => id === step.backTo && report === 'plan');
  const styleRules = writes(step) || (isReview(step) && !isAboutPlan) ? pack?.styleRules : undefined;
  return briefFor(run, step, {
    artifacts: artifactsFor(handle, step, options.isFollowUp),
    ...options,
    extras: {
      'Your role': role?.prompt,
      'This project': step.report === 'manifest' ? draftingAids(handle) : undefined,
      [MEMORY_HEADING]: options.isFollowUp || hasMemory ? undefined : memoryBrief(handle, step),
      'Project knowledge': pack?.initialize && `Load the skill ${oneLine(pack.initialize)} before other work.`,
      "The project's style rules": styleRules && quoted(styleRules),
      "The project's architecture rules":
        isAboutPlan && pack?.architectureRules ? quoted(pack.architectureRules) : undefined,
      ...(await (takePrepared(run, step) ?? gitSections(handle, step))),
      'What the tests show': reviewEvidence(handle, step).join('\n\n') || undefined,
    },
  });
}

function takePrepared(run: Run, step: Step): Promise<GitSections> | undefined {
  const early = prepared.get(step);
  prepared.delete(step);
  return early?.tree === run.tree && Date.now() - early.at < PREPARED_FOR_MS ? early.sections : undefined;
}

async function gitSections(handle: RunHandle, step: Step): Promise<GitSections> {
  const [message, change] = await Promise.all([
    messageBrief(handle.workspace.root, handle.run, step),
    isReview(step) || step.report === 'decision' ? changeUnderReview(handle, step) : undefined,
  ]);
  return { 'Commit message': message, 'The change': change };
}

/** What the workers have handed in, for the lead to tell the person. */
export function reportsOf(handle: RunHandle): string {
  const steps = handle.run.steps.filter((step) => step.result && step.report !== 'manifest' && !step.task);
  const text = artifactsText(readArtifacts(handle, steps));
  return text && `## Reports of the run ${handle.id}\n${text}`;
}

function artifactsFor(handle: RunHandle, step: Step, isFollowUp = false): Artifact[] {
  const { run } = handle;
  const isRelevant = (other: Step): boolean => {
    // A worker that goes on in its conversation has the earlier artifacts, and needs only the reviews that sent it back.
    if (isFollowUp) return isReview(other) && other.attempt > 0 && other.backTo === step.id;
    // Its own last report, so that a second round builds on the first.
    if (other.id === step.id) return step.attempt > 1;
    if (other.phase !== 'ended') return isReview(other) && other.attempt > 0 && other.backTo === step.id;
    // A reviewer gets the manifest and the diff, but not the builder's report, which could bias it.
    const isBuilders = other.owns !== 'tests' && writes(other);
    const isRoutine =
      other.report === 'manifest' ||
      other.action === 'save-request' ||
      other.policy?.every(({ outcome }) => outcome !== 'fail');
    return (
      other.outcome !== 'omitted' &&
      (!other.task || other.task === step.task) &&
      !isRoutine &&
      !(isReview(step) && isBuilders)
    );
  };
  return readArtifacts(handle, run.steps.filter(isRelevant));
}

function readArtifacts(handle: RunHandle, steps: Step[]): Artifact[] {
  return [...new Set(steps.flatMap(({ artifact }) => artifact ?? []))].flatMap((name) => {
    const text = readText(handle.pathOf(name));
    if (text === undefined) return [];
    const { result } = steps.find((step) => step.result?.unmasked && step.result.digest === sha256(text)) ?? {};
    return { name, path: handle.pathOf(name), text: result?.unmasked ?? text };
  });
}

function draftingAids({ setup, store, run }: RunHandle): string {
  const found = surveyProject(store.project.root);
  const { checks, sources } = setup.config;
  const listed = (items: string[]): string => oneLine(listSome(items, 20)) || 'none found';
  const pipelines = [...setup.pipelines.values()]
    .filter(({ steps }) => steps.some(({ report }) => report === 'manifest'))
    .map(({ name, description }) => `- ${name}: ${oneLine(description)}`);
  return [
    `Specs and plans to cite: ${listed(sources.length > 0 ? sources : found.sources)}`,
    `Its checks: ${listed((checks.length > 0 ? checks : found.checks).map(formatCommand))}`,
    ...(run.openPipeline && !run.approvedManifest
      ? [`Set "type" to the lightest pipeline that fits (now ${run.pipeline}):`, ...pipelines]
      : []),
  ].join('\n');
}

async function changeUnderReview({ run, workspace }: RunHandle, step: Step): Promise<string | undefined> {
  const tree = await workspace.snapshot();
  const { from, paths } = step.task ? taskChange(run, step.task) : { from: run.baseline, paths: undefined };
  const changed = paths ?? (await workspace.changes(from, tree)).map(({ path }) => path);
  if (changed.length === 0) return undefined;
  const diff = redactProse(await workspace.diff(from, tree, paths));
  const masked = diff.includes(MASK)
    ? `\nWhere this says ${MASK}, steplamp may have masked a value. The file has it.`
    : '';
  const rest = diff.length > LONGEST_DIFF ? '\nThe diff is cut short here. Read the files for the rest.' : '';
  return `Files: ${oneLine(listSome(changed, 200))}\n${quoted(clip(diff, LONGEST_DIFF))}${rest}${masked}`;
}

function taskChange(run: Run, task: string): { from: string; paths: string[] } {
  const edits = run.edits.filter(({ step }) => step.startsWith(`${task}.`));
  return { from: edits[0]?.from ?? run.tree, paths: [...new Set(edits.flatMap(({ paths }) => paths))] };
}
