import type { Changes } from '../changes.ts';
import { normalize } from './outbox.ts';

export interface TypedPrompt {
  text: string;
  startedAt: number;
}

/** How long after it was sent a typed line may still become a prompt. */
const WITNESS_MS = 15_000;
/** The keystrokes come through another thread, and may be a moment behind the hook. */
const LATE_WITNESS_MS = 250;
const LINES_KEPT = 20;

/** A model can forge a prompt, so one counts as the person's word only if steplamp saw it typed. Each line counts once. */
export class Witness {
  /** The person may send a second line, or press Enter again, before the first one's hook is answered. */
  private lines: (TypedPrompt & { endedAt: number })[] = [];

  constructor(private readonly changes: Changes) {}

  /** The latest line that no prompt has been matched with. */
  get latest(): TypedPrompt | undefined {
    return this.lines.at(-1);
  }

  saw({ text, startedAt }: TypedPrompt): void {
    this.lines = [...this.lines, { text, startedAt, endedAt: Date.now() }].slice(-LINES_KEPT);
    this.changes.notify();
  }

  /** The typed line that became `prompt`, if there is one. */
  take(prompt: string, arrivedAt: number): Promise<TypedPrompt | undefined> {
    const find = (): TypedPrompt | undefined => {
      const recent = this.lines.filter(({ endedAt }) => arrivedAt - endedAt <= WITNESS_MS);
      const line =
        recent.findLast(({ text }) => text.trim() === prompt.trim()) ??
        recent.findLast(({ text }) => couldBecome(text, prompt));
      this.lines = this.lines.filter((each) => each !== line);
      return line;
    };
    return this.changes.until(find, AbortSignal.timeout(LATE_WITNESS_MS)).catch(() => undefined);
  }
}

/**
 * Whether the typed keys could have produced this prompt. The match is loose, since completion adds letters, and keys
 * sent to a dialog or to vim mode never reach the prompt.
 */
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
