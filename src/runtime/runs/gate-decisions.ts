import { splitCommand } from '../../engine/argv.ts';
import { LONGEST_NOTE, refuseUnlessLive } from '../../engine/decide.ts';
import { gateToDecide } from '../../engine/decisions.ts';
import { Refusal } from '../../engine/errors.ts';
import { type Argv, sameCommand } from '../../engine/manifest.ts';
import type { Decision, Gate, ManifestFile, Run } from '../../engine/run.ts';
import { listSome } from '../../engine/text.ts';
import { readText, replaceFile } from '../../store/files.ts';
import { planUndo, type UndoPlan } from '../../workspace/undo.ts';
import { uncoveredHint } from '../checks/drift.ts';
import { noteRoutine, runChanges } from '../checks/ignored-changes.ts';
import { whyNotApprovable } from '../checks/release.ts';
import { acceptRepository } from '../delivery/repository-gate.ts';
import { refuseWhileHalted } from './foreground.ts';
import { writeMaskedManifest } from './masked-manifest.ts';
import { restoreFiles } from './restore.ts';
import { editablePlan, noticeEdits } from './run-files.ts';
import { MANIFEST_NAME, type RunHandle } from './run-handle.ts';

export type Choice = Pick<Decision, 'gate' | 'keyword' | 'note' | 'via'> & { hash: string };

/** The file that a gate is about. */
export function subjectOf(run: Run, gate: Gate): string | undefined {
  const step = run.steps.find(({ id }) => id === gate.steps[0]);
  const own = gate.kind === 'step' ? (step?.artifact ?? editablePlan(run)?.artifact) : undefined;
  return own ?? (gate.approvesManifest ? MANIFEST_NAME : undefined);
}

/** Applies a person's decision, whether it came from a key, a typed keyword or the command line. */
export async function decideGate(handle: RunHandle, choice: Choice): Promise<void> {
  const { keyword } = choice;
  refuseWhileHalted(handle.store);
  handle.refuseIfForeign();
  if (choice.note.length > LONGEST_NOTE) throw new Refusal(`A note holds up to ${LONGEST_NOTE} characters.`);
  const tree = await handle.workspace.snapshot();
  // An edit that does not parse must not be approved, but may still be sent back.
  try {
    noticeEdits(handle);
  } catch (error) {
    if (keyword === 'APPROVE') throw error;
  }
  const { run } = handle;
  refuseUnlessLive(run);
  const gate = gateToDecide(run, choice.gate, choice.hash, keyword);
  const gated = gate.kind === 'step' ? run.steps.find(({ id }) => gate.steps.includes(id)) : undefined;
  const unproven = keyword === 'APPROVE' && (await whyNotApprovable(handle, gated, tree));
  if (unproven) throw new Refusal(unproven);
  if (gate.kind === 'repository' && keyword === 'APPROVE') await acceptRepository(handle, gate, tree);
  const artifact = subjectOf(run, gate);
  const text =
    artifact && (keyword === 'REVISE' || keyword === 'REPLAN') ? readText(handle.pathOf(artifact)) : undefined;
  const turnedDown = artifact && text !== undefined ? { artifact, text } : undefined;
  const revertsFiles = keyword === 'REVERT' && gate.kind !== 'manifest-changed';
  if (keyword === 'REVERT' && !revertsFiles) revertManifest(handle);
  if (keyword === 'APPROVE' && gate.kind === 'drift') await noteKept(handle, gate, tree);
  const manifest = gate.check && withoutCheck(run, gate.check, choice);
  if (manifest) replaceFile(handle.pathOf(MANIFEST_NAME), manifest.text);
  const command = {
    type: 'decide' as const,
    ...choice,
    note: choice.note.trim(),
    tree,
    turnedDown,
    manifest,
  };
  if (revertsFiles) await restoreFiles(handle, () => planRevert(handle, gate, tree), { command });
  else handle.issue('person', command);
  // One pull or branch switch may have opened a gate for each of several steps.
  if (gate.kind === 'repository' && keyword !== 'BLOCK') handle.issue('person', { type: 'recheck' });
  await handle.coverSiblings();
}

/** APPROVE drops a check that cannot run, and REVISE puts the command in its note in that one's place. */
function withoutCheck(run: Run, check: Argv, { keyword, note }: Choice): ManifestFile | undefined {
  const approved = run.approvedManifest?.value;
  if (!approved || (keyword !== 'APPROVE' && !(keyword === 'REVISE' && note.trim()))) return undefined;
  const replacement = keyword === 'REVISE' ? [splitCommand(note)] : [];
  const checks = approved.checks.flatMap((argv) => (sameCommand(argv, check) ? replacement : [argv]));
  return { text: writeMaskedManifest({ ...approved, checks }), value: { ...approved, checks } };
}

function revertManifest(handle: RunHandle): void {
  const { approvedManifest, manifest } = handle.run;
  replaceFile(handle.pathOf(`turned-down-${MANIFEST_NAME}`), manifest?.text ?? '');
  replaceFile(handle.pathOf(MANIFEST_NAME), approvedManifest?.text ?? '');
}

async function planRevert(handle: RunHandle, { paths = [] }: Gate, tree: string): Promise<UndoPlan> {
  const { strays, baseline } = handle.run;
  const strayed = strays.map((stray) => ({ ...stray, paths: stray.paths.filter((path) => paths.includes(path)) }));
  const others = paths.filter((path) => !strayed.some((stray) => stray.paths.includes(path)));
  const plan = await planUndo(handle.workspace, [...strayed, { from: baseline, to: tree, paths: others }]);
  if (plan.files.length + plan.conflicts.length > 0) return plan;
  const why =
    plan.uncopied.length > 0
      ? `There is no copy of ${listSome(plan.uncopied)}, because of its size. Restore it yourself, or keep the change.`
      : await uncoveredHint(handle, tree, paths);
  if (why) throw new Refusal(`Nothing was reverted. ${why}`);
  return plan;
}

/** Marks the ignored files that the person kept as routine, so that later runs do not ask about a database again. */
async function noteKept(handle: RunHandle, { paths = [] }: Gate, tree: string): Promise<void> {
  const { baseline, knownWrites } = handle.run;
  const kept = new Set(paths.filter((path) => !knownWrites.includes(path)));
  noteRoutine(
    handle,
    (await runChanges(handle, baseline, tree)).filter(({ path }) => kept.has(path)),
  );
}
