import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { RunCommand } from '../../engine/commands.ts';
import { refuseUnlessLive } from '../../engine/decide.ts';
import { messageOf, Refusal } from '../../engine/errors.ts';
import { PRIVATE_DIR, readText, replaceFile } from '../../store/files.ts';
import { readPlanTasks } from '../../store/formats/artifacts.ts';
import { parseManifest } from '../../store/formats/manifest-file.ts';
import { readTextFile } from '../../store/formats/text-file.ts';
import { sha256 } from '../../store/sha256.ts';
import type { Host } from '../../terminal/host.ts';
import { runEditor } from './editor.ts';
import { editablePlan, noticeEdits } from './run-files.ts';
import { MANIFEST_NAME, type RunHandle } from './run-handle.ts';

/**
 * The person edits a copy, which replaces the file only once it is valid, so a mistake neither voids the approval nor
 * stops the run. An invalid copy is kept, and the next edit starts from it.
 */
export async function editArtifact(host: Pick<Host, 'lendTerminal'>, handle: RunHandle, name: string): Promise<string> {
  handle.refuseIfForeign();
  refuseUnlessLive(handle.run);
  const path = handle.pathOf(name);
  const original = readText(path) ?? '';
  const folder = handle.pathOf(`.edit-${sha256(original).slice(0, 8)}`);
  const copy = join(folder, name);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_DIR });
  if (readText(copy) === undefined) replaceFile(copy, original);

  const code = await runEditor(copy, handle.store.env, (argv) => host.lendTerminal(argv));
  const isChanged = code === 0 && readText(copy) !== original;
  if (isChanged && (readText(path) ?? '') !== original)
    throw new Refusal(`${name} changed while you were editing it, and stays as it is. Your version is in ${copy}`);
  if (isChanged) await putInPlace(handle, name, copy);
  rmSync(folder, { recursive: true, force: true });
  if (code !== 0) throw new Refusal(`The editor exited with ${code}, so ${name} stays as it was.`);
  return isChanged ? 'Saved and checked' : 'Nothing was changed';
}

async function putInPlace(handle: RunHandle, name: string, copy: string): Promise<void> {
  const text = readTextFile(copy);
  try {
    handle.rehearse('person', commandFor(handle, name, text));
  } catch (error) {
    throw new Refusal(`Not saved; e opens your edit again. ${messageOf(error)}`);
  }
  replaceFile(handle.pathOf(name), text);
  noticeEdits(handle, name === MANIFEST_NAME ? 'person' : 'steplamp');
  await handle.coverSiblings();
}

function commandFor({ run, store }: RunHandle, name: string, text: string): RunCommand {
  if (name === MANIFEST_NAME) {
    return {
      type: 'see-manifest',
      manifest: { text, value: parseManifest(text, store.project.root, name) },
      tree: run.tree,
    };
  }
  const plan = editablePlan(run);
  if (!plan?.result || plan.artifact !== name)
    throw new Refusal(`${name} can be edited only while it waits at its gate.`);
  return {
    type: 'see-plan',
    step: plan.id,
    report: { ...plan.result, tasks: plan.result.tasks && readPlanTasks(text, name) },
  };
}
