import { redact } from '../judge/redact.ts';
import { currentProgress, onProgress } from '../runtime/progress.ts';
import { namesIn } from '../store/files.ts';
import { NOTE_SUFFIX, restoresDir, storesWithNotes } from '../store/restores.ts';
import { userStateDir } from '../store/user-state.ts';

/**
 * Runs before every verb. It completes any rewind that was killed part-way, so that no verb sees half-restored files.
 */
export async function beforeVerb(): Promise<void> {
  if (process.stderr.isTTY) onProgress(showProgress);
  if (!namesIn(restoresDir(userStateDir())).some((name) => name.endsWith(NOTE_SUFFIX))) return;
  const store = new (await import('../store/store.ts')).Store(process.cwd());
  if (storesWithNotes(store).length > 0)
    await (await import('../runtime/runs/restore.ts')).finishInterruptedRestores(store);
}

/** Shows progress on one line, which is erased before the verb prints. */
function showProgress(): void {
  const text = currentProgress();
  process.stderr.write(`\r\x1b[K${text ? `${redact(text).slice(0, process.stderr.columns - 2)}…` : ''}`);
}
