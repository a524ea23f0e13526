import { finalReviews } from '../../engine/closing.ts';
import type { Change, Edit } from '../../engine/evidence.ts';
import { allCommands } from '../../engine/steps.ts';
import { weakenedProofs } from '../../workspace/pins.ts';
import { isInScope, runChanges } from '../checks/ignored-changes.ts';
import { type LineRange, savedLines, unnoticedIn } from '../checks/saved-lines.ts';
import { editsOf, findStep } from './rewind.ts';
import type { RunHandle } from './run-handle.ts';

export interface RunDiff {
  title: string;
  files: (Change & { inScope: boolean; isIgnored?: true })[];
  text: string;
  /** The changed lines that no test notices. */
  unnoticed: LineRange[];
}

/** Without `paths`, it covers every file. */
type Span = Omit<Edit, 'paths'> & { paths?: string[] };

/** What the run, or one step of it, has changed. `tree` is the disk as it is now. */
export async function diffOfRun(handle: RunHandle, tree: string, stepName?: string): Promise<RunDiff> {
  handle.refuseIfForeign();
  const { run } = handle;
  if (stepName === undefined)
    return diffOf(handle, 'Changes in this run', [{ from: run.baseline, to: run.ended ? run.tree : tree }]);
  const step = findStep(run, stepName);
  const edits = await editsOf(handle, [step]);
  const [from, to] = [edits[0]?.from ?? tree, edits.at(-1)?.to ?? tree];
  return diffOf(handle, `Changes in ${step.title}`, [{ from, to, paths: edits.flatMap(({ paths }) => paths) }]);
}

/** The changes that a gate asks about. A test that the run added and then weakened would not show in the run's diff. */
export async function diffOfGate(handle: RunHandle, tree: string, id: string): Promise<RunDiff> {
  handle.refuseIfForeign();
  const { run, workspace } = handle;
  const gate = run.gates.find((open) => open.id === id);
  if (!gate?.paths || (gate.kind !== 'closing' && gate.kind !== 'drift' && !gate.doubts))
    return diffOfRun(handle, tree);
  const left = new Set(gate.paths);
  const spans: Span[] = [];
  const take = (from: string, changes: Change[]): void => {
    const paths = changes.map(({ path }) => path).filter((path) => left.delete(path));
    if (paths.length > 0) spans.push({ from, to: tree, paths });
  };
  if (gate.kind !== 'drift') {
    const weakenedSince = (pin: string): Promise<Change[]> => weakenedProofs(workspace, pin, tree, allCommands(run));
    // A new baseline is also the way out when snapshots have been lost.
    for (const pin of run.earlierPins) {
      const changes = await weakenedSince(pin).catch(() => []);
      take(
        pin,
        changes.filter(({ path }) => run.weakenedEarlier.includes(path)),
      );
    }
    // The latest pin comes first, since a test that was added and then weakened shows only against that one.
    for (const pin of run.pins.toReversed()) take(pin, await weakenedSince(pin));
    for (const seen of finalReviews(run).flatMap((step) => step.tree ?? []))
      take(seen, await workspace.changes(seen, tree));
  }
  take(run.baseline, await runChanges(handle, run.baseline, tree));
  return diffOf(handle, 'Changes that the gate asks about', spans);
}

async function diffOf(handle: RunHandle, title: string, spans: Span[]): Promise<RunDiff> {
  const diff: RunDiff = { title, files: [], text: '', unnoticed: [] };
  for (const { from, to, paths } of spans) {
    const wanted = paths && new Set(paths);
    const changes = (await runChanges(handle, from, to)).filter(({ path }) => wanted?.has(path) ?? true);
    if (changes.length === 0) continue;
    diff.files = diff.files.concat(
      changes.map(({ isRoutine, ...change }) => ({ ...change, inScope: isInScope(handle, { ...change, isRoutine }) })),
    );
    const shown = new Set(changes.map(({ path }) => path));
    diff.unnoticed.push(...unnoticedIn(savedLines(handle, to)).filter(({ path }) => shown.has(path)));
    diff.text += await handle.workspace.withIgnored.diff(
      from,
      to,
      changes.map(({ path }) => path),
    );
  }
  return diff;
}
