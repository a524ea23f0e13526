import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import type { RunCommand } from '../../engine/commands.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Edit } from '../../engine/evidence.ts';
import { LEAD, type Run } from '../../engine/run.ts';
import { plural } from '../../engine/text.ts';
import { claim } from '../../store/claim.ts';
import { makeDir, PRIVATE_DIR, PRIVATE_FILE } from '../../store/files.ts';
import { restoreNoteOf, restoresDir, storesWithNotes } from '../../store/restores.ts';
import type { Store } from '../../store/store.ts';
import { reversed, writeFiles } from '../../workspace/undo/write-files.ts';
import { applyUndo, type PreparedUndo, prepareUndo, type UndoPlan } from '../../workspace/undo.ts';
import { withProgress } from '../progress.ts';
import { ProjectSetup } from './project-setup.ts';
import { RunHandle } from './run-handle.ts';

// The files and the journal cannot be changed atomically together. So a note with everything needed for both is written
// first, and if the process is killed, the next command finishes the work from that note.

type CommandOf<Type> = Extract<RunCommand, { type: Type }>;

/** What the journal is to say once the files are written, and what the lead is told. */
export interface RestoreRecord {
  command?: Omit<CommandOf<'rewind'>, 'edit'> | Omit<CommandOf<'undo'>, 'tree'> | CommandOf<'decide'>;
  message?: string;
}

interface Note extends PreparedUndo, RestoreRecord {
  run: string;
  /** The run's count of undos beforehand. Every restore changes it, so it shows whether this one was journalled. */
  undos: number;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Carries out a plan and journals it, both or neither. */
export async function restoreFiles(
  handle: RunHandle,
  plan: () => Promise<UndoPlan>,
  record: RestoreRecord,
): Promise<Edit> {
  handle.refuseIfForeign();
  const { store, workspace } = handle;
  store.refuseIfCheckoutGone();
  const edit = await whileClaimed(store, async (path) => {
    if (existsSync(path)) await finishNoted(store, path);
    const note: Note = {
      ...(await prepareUndo(workspace, await plan())),
      ...record,
      run: handle.id,
      undos: countUndos(handle.run),
    };
    try {
      writeFileSync(`${path}.tmp`, serialize(note), { mode: PRIVATE_FILE, flush: true });
      renameSync(`${path}.tmp`, path);
    } finally {
      rmSync(`${path}.tmp`, { force: true });
    }
    return carryOut(handle, note, path);
  });
  if (!edit) throw new Refusal('Another rewind, revert or undo is under way here. Wait for it to end.');
  return edit;
}

/** Finishes what was cut short in any checkout of this repository. */
export async function finishInterruptedRestores(store: Store): Promise<void> {
  for (const each of storesWithNotes(store))
    await whileClaimed(each, async (path) => existsSync(path) && finishNoted(each, path));
}

async function finishNoted(store: Store, path: string): Promise<void> {
  const note: Note = deserialize(readFileSync(path));
  // The folder may have been deleted since, and another project made in its place.
  const isStale = !store.hasCheckout || !store.runIds().includes(note.run);
  if (isStale || countUndos(store.readRun(note.run)) !== note.undos) rmSync(path);
  else await carryOut(new RunHandle(new ProjectSetup(store), note.run), note, path);
}

async function carryOut(handle: RunHandle, note: Note, path: string): Promise<Edit> {
  const { workspace } = handle;
  const ignore = (): void => {};
  for (const signal of SIGNALS) process.on(signal, ignore);
  try {
    const edit = await withProgress(handle.store.project.root, `Restoring ${plural(note.swaps.size, 'file')}`, () =>
      applyUndo(workspace, note),
    );
    journal(handle, note, edit);
    rmSync(path);
    return edit;
  } catch (error) {
    // If this fails too, the note stays for the next command.
    if (countUndos(handle.run) === note.undos) writeFiles(workspace, reversed(note.swaps));
    rmSync(path);
    throw error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, ignore);
  }
}

function journal(handle: RunHandle, { command: given, message }: Note, edit: Edit): void {
  if (!given) return;
  const command = withEdit(given, edit);
  handle.rehearse('person', command);
  // Sent before the run changes, or the app would restart Claude without telling it why.
  if (message && handle.run.session) handle.store.issue('person', { type: 'send', to: LEAD, text: message });
  handle.issue('person', command);
}

function withEdit(command: NonNullable<RestoreRecord['command']>, edit: Edit): RunCommand {
  switch (command.type) {
    case 'rewind':
      return { ...command, edit };
    case 'undo':
      return { ...command, tree: edit.to };
    case 'decide':
      return { ...command, reverted: edit };
  }
}

/** Gives undefined if a live process is restoring files in this checkout. */
async function whileClaimed<Result>(
  store: Store,
  work: (notePath: string) => Promise<Result>,
): Promise<Result | undefined> {
  const path = restoreNoteOf(store.stateDir, store.project.root);
  makeDir(restoresDir(store.stateDir), PRIVATE_DIR);
  const turn = claim(`${path}.claim`);
  if (!turn.held) return undefined;
  try {
    return await work(path);
  } finally {
    turn.release();
  }
}

function countUndos({ undo }: Run): number {
  let count = 0;
  for (let each = undo; each; each = each.earlier) count++;
  return count;
}
