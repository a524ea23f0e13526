import { Refusal } from '../engine/errors.ts';
import { visible } from '../engine/text.ts';

/** A refusal's message, or the stack of anything unforeseen. */
export function describeFailure(error: unknown): string {
  if (error instanceof Refusal) return `steplamp: ${visible(error.message)}`;
  return visible((error instanceof Error && error.stack) || String(error));
}
