import { messageOf, Refusal } from '../../engine/errors.ts';
import type { Task } from '../../engine/pipeline.ts';
import type { ManifestFile, Run, Step } from '../../engine/run.ts';
import type { Actor } from '../../engine/stamp.ts';
import { isLive } from '../../engine/steps.ts';
import { listSome } from '../../engine/text.ts';
import { unmask } from '../../judge/redact-values.ts';
import { ifPresent, readText, replaceFile } from '../../store/files.ts';
import { readPlanTasks } from '../../store/formats/artifacts.ts';
import { parseManifest } from '../../store/formats/manifest-file.ts';
import { readTextFile } from '../../store/formats/text-file.ts';
import { sha256 } from '../../store/sha256.ts';
import { noticeRisks } from '../checks/proof-risk.ts';
import { maskedCopyOf, writeMaskedManifest } from './masked-manifest.ts';
import { MANIFEST_NAME, type RunHandle, scopeIn } from './run-handle.ts';

/** Tells the engine of any edit to the files that a person approves. `actor` is `person` only for their own editor. */
export function noticeEdits(handle: RunHandle, actor: Actor = 'steplamp'): void {
  if (!isLive(handle.run) || handle.journal.isForeign) return;
  noticeManifest(handle, actor);
  noticePlan(handle, actor);
  noticeRisks(handle);
}

/** Adds to a manifest that nobody has been asked about yet. Returns whether there is such a draft. */
export function widenDraft(handle: RunHandle, paths: string[], reason: string): boolean {
  const { manifest, approvedManifest, gates } = handle.run;
  if (!manifest?.value || approvedManifest || gates.length > 0) return false;
  const scope = scopeIn(handle.store, manifest.value, []);
  const banned = paths.filter((path) => scope.standingOf(path) === 'forbidden');
  if (banned.length > 0)
    throw new Refusal(
      `The manifest forbids ${listSome(banned)}. Plan without that, or report BLOCKED and say why it is needed.`,
    );
  const allowed_paths = [...new Set([...manifest.value.allowed_paths, ...paths])];
  replaceFile(handle.pathOf(MANIFEST_NAME), writeMaskedManifest({ ...manifest.value, allowed_paths }));
  handle.issue('steplamp', { type: 'widen-draft', paths, reason });
  noticeEdits(handle);
  return true;
}

/** The plan, while it waits for approval. */
export function editablePlan(run: Run): Step | undefined {
  const isAtGate = run.tasks.length === 0 && run.gates.some(({ kind }) => kind === 'step');
  return isAtGate ? run.steps.findLast((step) => step.report === 'plan' && step.result && step.artifact) : undefined;
}

/** Gives tasks whose commands were masked the commands that they stand for. */
function withWholeCommands(tasks: Task[] | undefined, whole: Task[] = []): Task[] | undefined {
  const known = whole.flatMap(({ proof, generator }) => [proof, generator].filter((argv) => argv !== undefined));
  return tasks?.map(({ proof, generator, ...task }) => ({
    ...task,
    proof: proof && unmask(proof, known),
    generator: generator && unmask(generator, known),
  }));
}

function noticeManifest(handle: RunHandle, actor: Actor): void {
  const { manifest, approvedManifest, manifestSource, tree } = handle.run;
  if (!manifest) return;
  const path = handle.pathOf(MANIFEST_NAME);
  const sourceText = manifestSource && readLimited(manifestSource.path);
  let copy: ManifestFile | undefined;
  if (manifestSource && sourceText !== undefined && sourceText !== manifestSource.text) {
    copy = maskedCopyOf(parsed(sourceText, handle.store.project.root, path));
    replaceFile(path, copy.text);
    handle.issue('steplamp', { type: 'see-manifest-source', path: manifestSource.path, text: sourceText });
  }
  const text = readLimited(path) ?? '';
  if (text === manifest.text && actor !== 'person') return;
  const seen = text === copy?.text ? copy : parsed(text, handle.store.project.root, path);
  const known = [manifest, approvedManifest].flatMap((file) => file?.value?.checks ?? []);
  if (seen.value) seen.value.checks = seen.value.checks.map((argv) => unmask(argv, known));
  const pipeline = handle.run.openPipeline ? handle.setup.findPipeline(seen.value?.type) : undefined;
  handle.issue(actor, { type: 'see-manifest', manifest: seen, tree, pipeline });
}

function readLimited(path: string): string | undefined {
  try {
    return ifPresent(() => readTextFile(path));
  } catch {
    return undefined;
  }
}

function parsed(text: string, root: string, path: string): ManifestFile {
  try {
    return { text, value: parseManifest(text, root, path) };
  } catch (error) {
    return { text, problem: messageOf(error) };
  }
}

function noticePlan(handle: RunHandle, actor: Actor): void {
  const plan = editablePlan(handle.run);
  if (!plan?.result || !plan.artifact) return;
  const path = handle.pathOf(plan.artifact);
  const text = readText(path) ?? '';
  const digest = sha256(text);
  if (digest === plan.result.digest) return;
  const tasks = plan.result.tasks && withWholeCommands(readPlanTasks(text, path), plan.result.tasks);
  handle.issue(actor, {
    type: 'see-plan',
    step: plan.id,
    report: { ...plan.result, tasks, digest, unmasked: undefined },
  });
}
