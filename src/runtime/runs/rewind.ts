import { Refusal } from '../../engine/errors.ts';
import type { Edit } from '../../engine/evidence.ts';
import type { Run, Step } from '../../engine/run.ts';
import { START } from '../../engine/start.ts';
import { shownSteps } from '../../engine/status.ts';
import { stepsAfter } from '../../engine/steps.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import type { RewindPreview } from '../../view/model.ts';
import { planUndo, type UndoPlan } from '../../workspace/undo.ts';
import { pathsOutOfScope, stillClaudes } from '../checks/drift.ts';
import { emptyFoldersBetween, runChanges } from '../checks/ignored-changes.ts';
import { restoreFiles } from './restore.ts';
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
  const { files, conflicts, uncopied } = await planUndo(handle.workspace, edits);
  const named = new Set(
    handle.run.edits.flatMap(({ step, known = [] }) => (steps.some(({ id }) => id === step) ? known : [])),
  );
  const marked = files.map((file) => ({
    ...file,
    ...(handle.run.isSupervised && !named.has(file.path.replace(/\/$/, '')) && { isUnsure: true }),
  }));
  return { files: marked, conflicts, uncopied, steps: steps.map(({ title }) => title) };
}

/** `shown` are the files that the person saw in the preview. No other is touched. */
export async function rewind(handle: RunHandle, name: string, shown: readonly string[]): Promise<void> {
  const { steps, edits } = await rewound(handle, name);
  const [step] = steps as [Step];
  const { tree } = handle.run;
  const command = { type: 'rewind', step: step.id } as const;
  handle.rehearse('person', { ...command, edit: { from: tree, to: tree, paths: [] } });
  async function plan(): Promise<UndoPlan> {
    const made = await planUndo(handle.workspace, edits);
    const seen = new Set(shown);
    const unseen = made.files.flatMap(({ path }) => (seen.has(path) ? [] : path));
    if (unseen.length === 0) return made;
    throw new Refusal(`Nothing was undone: ${listSome(unseen)} changed after the preview. Try again.`);
  }
  const message = `REWIND: I took the run back to the start of "${oneLine(step.title)}". Files have changed; read them again.`;
  await restoreFiles(handle, plan, { command, message });
}

export async function undo(handle: RunHandle): Promise<void> {
  function plan(): Promise<UndoPlan> {
    const last = handle.run.undo;
    if (!last) throw new Refusal('There is no rewind or revert to undo.');
    return planUndo(handle.workspace, [last.edit]);
  }
  const message = 'UNDO: I put back what I had rewound or reverted. Files have changed; read them again.';
  await restoreFiles(handle, plan, { command: { type: 'undo' }, message });
}

/** Takes back Claude's own writes outside the scope, and no one else's. */
export async function undoOwnDrift(handle: RunHandle): Promise<string[]> {
  const { edits } = handle.run;
  const tree = await handle.workspace.snapshot();
  const own = await stillClaudes(handle, tree, await pathsOutOfScope(handle, tree));
  const ownEdits = edits.map((edit) => ({ ...edit, paths: edit.paths.filter((path) => own.includes(path)) }));
  await restoreFiles(handle, () => planUndo(handle.workspace, ownEdits), {});
  return own;
}

/**
 * The edits that the steps made. With no supervised Claude the author is unknown, so it is all that changed meanwhile.
 */
export async function editsOf(handle: RunHandle, steps: Step[]): Promise<Edit[]> {
  const { run, workspace } = handle;
  if (run.isSupervised) return run.edits.filter((edit) => steps.some(({ id }) => id === edit.step));
  const edits: Edit[] = [];
  for (const { id, startTree: from, endTree, phase } of steps) {
    if (from === undefined || phase === 'queued') continue;
    const to = endTree ?? (await workspace.snapshot());
    edits.push({ from, to, paths: (await runChanges(handle, from, to)).map(({ path }) => path) });
    // A step ends at the tree that its checks began on, and they may have changed ignored files.
    edits.push(...run.edits.filter((edit) => edit.step === id && edit.from === endTree));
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
  const isRewound = (edit: { step: string }): boolean => steps.some(({ id }) => id === edit.step);
  // The checks that ran before any work began go back with the first step that wrote.
  const isFirst = run.edits.every((edit) => isRewound(edit) || edit.step === START || edit.paths.length === 0);
  const own = run.edits.filter((edit) => isRewound(edit) || (isFirst && edit.step === START));
  if (run.isSupervised)
    return { steps, edits: own.map((edit) => ({ ...edit, paths: [...edit.paths, ...(edit.byproducts ?? [])] })) };
  // Nobody saw who made these changes, so those outside the manifest count as the person's and are not rewound.
  const byChecks = new Set(run.edits.flatMap(({ paths }) => paths));
  const isTheRuns = (path: string): boolean =>
    !scope || byChecks.has(path) || (scope.standingOf(path) === 'allowed' && !run.amendments.includes(path));
  const work: Edit[] = [];
  for (const edit of await editsOf(handle, steps)) {
    const folders = await emptyFoldersBetween(handle, edit.from, edit.to);
    work.push({ ...edit, paths: [...edit.paths, ...folders].filter(isTheRuns) });
  }
  return { steps, edits: [...work, ...own.map((edit) => ({ ...edit, paths: edit.byproducts ?? [] }))] };
}
