import { normalize } from './outbox.ts';
import type { Worker, WorkerState } from './worker.ts';

/** How long after it was sent a typed line may still become a prompt. */
const WITNESS_MS = 15_000;
/** The keystrokes come through another thread, and may be a moment behind the hook. */
const LATE_WITNESS_MS = 250;

/** A model can forge a prompt, so one counts as the person's word only if steplamp saw it typed. Each line counts once. */
export async function takeTyped(worker: Worker, prompt: string, arrivedAt: number): Promise<WorkerState['typed']> {
  const take = (): WorkerState['typed'] => {
    const { typed } = worker.state.now;
    if (!typed || arrivedAt - typed.endedAt > WITNESS_MS || !couldBecome(typed.text, prompt)) return undefined;
    worker.state.set({ typed: undefined });
    return typed;
  };
  return worker.shared.checkout.changes.until(take, AbortSignal.timeout(LATE_WITNESS_MS)).catch(() => undefined);
}

/** Completion adds letters that nobody typed, and keys that went to a dialog or to vim mode add ones that never arrive. */
function couldBecome(typed: string, prompt: string): boolean {
  const [keys, text] = [normalize(typed), normalize(prompt)];
  if (!text) return typed.trim() === prompt.trim();
  return isSubsequence(text, keys) || (keys.length * 2 >= text.length && isSubsequence(keys, text));
}

function isSubsequence(part: string, whole: string): boolean {
  let found = 0;
  for (let at = 0; at < whole.length; at++) if (whole[at] === part[found]) found++;
  return found >= part.length;
}
