/** A failure whose message is written for the person or the model to read, with no stack trace. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

const FREE_SPACE = 'Free some space and try again';
const MAKE_WRITABLE = 'Make it writable, or move the state with STEPLAMP_HOME and XDG_STATE_HOME';

/** `words` recognises the fault in the output of a program such as git, which gives no error code. */
const DISK_FAULTS: [codes: string[], words: string | undefined, advice: string][] = [
  [['ENOSPC'], 'No space left on device', `The disk is full. ${FREE_SPACE}`],
  [['EDQUOT'], 'Disk quota exceeded', `The disk quota is used up. ${FREE_SPACE}`],
  [['EROFS'], 'Read-only file system', `The disk is read-only. ${MAKE_WRITABLE}`],
  [['EACCES', 'EPERM'], undefined, `Permission was denied. ${MAKE_WRITABLE}`],
  [['EFBIG'], undefined, 'A file size limit was reached. Raise it (ulimit -f) and try again'],
];

/** Whether `describeError` produced this message for a full or read-only disk. */
export function isDiskFault(message: string): boolean {
  return DISK_FAULTS.some(([, words, advice]) => words !== undefined && message.startsWith(advice));
}

/** The error's message. For a disk error, it is prefixed with the cause and what to do. */
export function describeError(error: unknown): string {
  const message = messageOf(error);
  const advice = DISK_FAULTS.find(
    ([codes, words]) => codes.includes(codeOf(error) ?? '') || (words && message.includes(words)),
  )?.[2];
  return advice && !message.startsWith(advice) ? `${advice}; nothing recorded was lost. (${message})` : message;
}
