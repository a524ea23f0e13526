import { Refusal } from '../../engine/errors.ts';
import type { Edit } from '../../engine/evidence.ts';
import { LEAD, type Run, type Step } from '../../engine/run.ts';
import { shownSteps } from '../../engine/status.ts';
import { stepsAfter } from '../../engine/steps.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import type { RewindPreview } from '../../view/model.ts';
import { applyUndo, planUndo } from '../../workspace/undo.ts';
import { pathsOutOfScope, stillClaudes } from '../checks/drift.ts';
import type { RunHandle } from './run-handle.ts';

/** Takes an id, a title or a number as the lamp shows it. */
export function findStep(run: Run, name: string): Step {
  const steps = shownSteps(run);
  const wanted = name.trim().toLowerCase();
  const step =
    steps.find(({ id }) => id.toLowerCase() === wanted) ??
    steps.find(({ title }) => title.toLowerCase() === wanted) ??
    steps[Number(wanted) - 1];
  if (step) return step;
  const names = steps.map(({ title }, index) => `${index + 1} ${oneLine(title)}`);
  throw new Refusal(`There is no step "${name}". Give a number or a title: ${listSome(names, 20)}.`);
}

export async function previewRewind(handle: RunHandle, name: string): Promise<RewindPreview> {
  const { steps, edits } = await rewound(handle, name);
  const { files, conflicts } = await planUndo(handle.workspace, edits);
  const named = new Set(handle.run.edits.flatMap((edit) => (edits.includes(edit) ? (edit.known ?? []) : [])));
  const marked = files.map((file) => ({
    ...file,
    ...(handle.run.session && !named.has(file.path) && { isUnsure: true }),
  }));
  return { files: marked, conflicts, steps: steps.map(({ title }) => title) };
}

export async function rewind(handle: RunHandle, name: string): Promise<void> {
  const { steps, edits } = await rewound(handle, name);
  const [step] = steps as [Step];
  const { tree } = handle.run;
  handle.rehearse('person', { type: 'rewind', step: step.id, edit: { from: tree, to: tree, paths: [] } });
  const edit = await takeBack(handle, edits);
  tellLead(
    handle,
    `REWIND: I took the run back to the start of "${oneLine(step.title)}". Files have changed; read them again.`,
  );
  handle.issue('person', { type: 'rewind', step: step.id, edit });
}

export async function undo(handle: RunHandle): Promise<void> {
  const last = handle.run.undo;
  if (!last) throw new Refusal('There is no rewind or revert to undo.');
  const { to } = await takeBack(handle, [last.edit]);
  tellLead(handle, 'UNDO: I put back what I had rewound or reverted. Files have changed; read them again.');
  handle.issue('person', { type: 'undo', tree: to });
}

/** Takes back Claude's own writes outside the scope, and no one else's. */
export async function undoOwnDrift(handle: RunHandle): Promise<string[]> {
  const { edits } = handle.run;
  const tree = await handle.workspace.snapshot();
  const own = await stillClaudes(handle, tree, await pathsOutOfScope(handle, tree));
  await takeBack(
    handle,
    edits.map((edit) => ({ ...edit, paths: edit.paths.filter((path) => own.includes(path)) })),
  );
  return own;
}

export async function takeBack(handle: RunHandle, edits: Edit[]): Promise<Edit> {
  handle.refuseIfForeign();
  return applyUndo(
    handle.workspace,
    await planUndo(
      handle.workspace,
      edits.filter(({ paths }) => paths.length > 0),
    ),
  );
}

/** What the steps wrote. With no supervised Claude nobody saw who wrote what, so it is all that changed during them. */
export async function editsOf({ run, workspace }: RunHandle, steps: Step[]): Promise<Edit[]> {
  if (run.session) return run.edits.filter((edit) => steps.some(({ id }) => id === edit.step));
  const edits: Edit[] = [];
  for (const { startTree: from, endTree, phase } of steps) {
    if (from === undefined || phase === 'queued') continue;
    const to = endTree ?? (await workspace.snapshot());
    edits.push({ from, to, paths: (await workspace.changes(from, to)).map(({ path }) => path) });
  }
  return edits;
}

async function rewound(handle: RunHandle, name: string): Promise<{ steps: Step[]; edits: Edit[] }> {
  handle.refuseIfForeign();
  const { run, scope } = handle;
  const step = findStep(run, name);
  if (step.phase === 'queued') throw new Refusal(`${step.title} has not started, so there is nothing to rewind.`);
  const steps = [
    step,
    ...stepsAfter(run, step.id).filter(({ phase, outcome }) => phase !== 'queued' && outcome !== 'omitted'),
  ];
  const edits = await editsOf(handle, steps);
  if (run.session || !scope) return { steps, edits };
  // An unseen change outside the manifest is taken for the person's own, even one that they chose to keep.
  const isTheRuns = (path: string): boolean => scope.standingOf(path) === 'allowed' && !run.amendments.includes(path);
  return { steps, edits: edits.map((edit) => ({ ...edit, paths: edit.paths.filter(isTheRuns) })) };
}

/** Before the run moves, or the app would first send Claude to work without a word of why. */
function tellLead({ store, run }: RunHandle, text: string): void {
  if (run.session) store.issue('person', { type: 'send', to: LEAD, text });
}
