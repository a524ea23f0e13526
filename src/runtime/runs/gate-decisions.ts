import { LONGEST_NOTE, refuseUnlessLive } from '../../engine/decide.ts';
import { gateToDecide } from '../../engine/decisions.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Edit } from '../../engine/evidence.ts';
import type { Decision, Gate, Run } from '../../engine/run.ts';
import { redactProse } from '../../judge/redact.ts';
import { readText, replaceFile } from '../../store/files.ts';
import { uncoveredHint } from '../checks/drift.ts';
import { clearRisks } from '../checks/proof-risk.ts';
import { whyNotApprovable } from '../checks/release.ts';
import { refuseWhileHalted } from './foreground.ts';
import { takeBack } from './rewind.ts';
import { editablePlan, noticeEdits } from './run-files.ts';
import { MANIFEST_NAME, type RunHandle } from './run-handle.ts';

export type Choice = Pick<Decision, 'gate' | 'keyword' | 'note' | 'via'> & { hash: string };

/** The file that a gate is about. */
export function subjectOf(run: Run, gate: Gate): string | undefined {
  const step = run.steps.find(({ id }) => id === gate.steps[0]);
  const own = gate.kind === 'step' ? (step?.artifact ?? editablePlan(run)?.artifact) : undefined;
  return own ?? (gate.approvesManifest ? MANIFEST_NAME : undefined);
}

/** A person's decision, by whichever way it came. */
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
  const artifact = subjectOf(run, gate);
  const text =
    artifact && (keyword === 'REVISE' || keyword === 'REPLAN') ? readText(handle.pathOf(artifact)) : undefined;
  const turnedDown = artifact && text !== undefined ? { artifact, text: redactProse(text) } : undefined;
  const reverted = keyword === 'REVERT' ? await revert(handle, gate, tree) : undefined;
  if (keyword === 'APPROVE') clearRisks(handle, gate.commands ?? []);
  handle.issue('person', {
    type: 'decide',
    ...choice,
    note: redactProse(choice.note.trim()),
    tree,
    turnedDown,
    reverted,
  });
  await handle.coverSiblings();
}

async function revert(handle: RunHandle, { kind, paths = [] }: Gate, tree: string): Promise<Edit | undefined> {
  const { approvedManifest, manifest, strays, baseline } = handle.run;
  if (kind === 'manifest-changed') {
    replaceFile(handle.pathOf(`turned-down-${MANIFEST_NAME}`), manifest?.text ?? '');
    replaceFile(handle.pathOf(MANIFEST_NAME), approvedManifest?.text ?? '');
    return undefined;
  }
  const strayed = strays.map((stray) => ({ ...stray, paths: stray.paths.filter((path) => paths.includes(path)) }));
  const others = paths.filter((path) => !strayed.some((stray) => stray.paths.includes(path)));
  const edit = await takeBack(handle, [...strayed, { from: baseline, to: tree, paths: others }]);
  const uncovered = edit.paths.length === 0 && (await uncoveredHint(handle, paths));
  if (uncovered) throw new Refusal(`Nothing was reverted. ${uncovered}`);
  return edit;
}
