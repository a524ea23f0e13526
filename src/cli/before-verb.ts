import { currentProgress, onProgress } from '../runtime/progress.ts';
import { namesIn } from '../store/files.ts';
import { NOTE_SUFFIX, restoresDir, storesWithNotes } from '../store/restores.ts';
import { userStateDir } from '../store/user-state.ts';

/** No verb may see the files of a rewind that was killed half-way. */
export async function beforeVerb(): Promise<void> {
  if (process.stderr.isTTY) onProgress(showProgress);
  if (!namesIn(restoresDir(userStateDir())).some((name) => name.endsWith(NOTE_SUFFIX))) return;
  const store = new (await import('../store/store.ts')).Store(process.cwd());
  if (storesWithNotes(store).length > 0)
    await (await import('../runtime/runs/restore.ts')).finishInterruptedRestores(store);
}

/** One line, which is gone again before the verb prints. */
function showProgress(): void {
  const text = currentProgress();
  process.stderr.write(`\r\x1b[K${text ? `${text.slice(0, process.stderr.columns - 2)}…` : ''}`);
}
