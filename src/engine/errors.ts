/** A failure whose message is written for the person or the model to read, with no stack trace. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

const DISK_FAULTS: Record<string, string> = {
  ENOSPC: 'The disk is full. Free some space and try again',
  EDQUOT: 'The disk quota is used up. Free some space and try again',
  EROFS: 'The disk is read-only. Make it writable, or move the state with STEPLAMP_HOME and XDG_STATE_HOME',
  EACCES: 'Permission was denied. Make it writable, or move the state with STEPLAMP_HOME and XDG_STATE_HOME',
};

/** The message, led by the cause and the way out where the fault is the disk's. */
export function describeError(error: unknown): string {
  const advice = DISK_FAULTS[codeOf(error) ?? ''];
  return advice ? `${advice}; nothing recorded was lost. (${messageOf(error)})` : messageOf(error);
}
