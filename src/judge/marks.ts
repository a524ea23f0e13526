// Text that exists only once a command runs is stood in for by a Unicode noncharacter,
// which travels through variables, pipes and paths as the real text would.

export const UNKNOWN = '\ufdd0';
/** Downloaded or decoded, so nobody has read it. */
export const UNREAD = '\ufdd1';
/** The value of a variable that is named like a credential. */
export const SECRET = '\ufdd2';
/** A listing of the whole environment. */
export const ENVIRONMENT = '\ufdd3';
/** Ends one argument and starts the next. */
export const SPLIT = '\ufdd4';

const MARKS = /[\ufdd0-\ufdd3]/g;

export function isKnown(text: string): boolean {
  return text.search(MARKS) < 0;
}

/** For text from outside, which must not pass for a mark. */
export function withoutMarks(text: string): string {
  return text.replace(/[\ufdd0-\ufddf]/g, '\ufffd');
}

export function replaceMarks(text: string, replacement: string): string {
  return text.replace(MARKS, replacement);
}

/** What is left of a text after a program has reworked it. */
export function reworked(text: string): string {
  return UNKNOWN + [UNREAD, SECRET, ENVIRONMENT].filter((mark) => text.includes(mark)).join('');
}

export function holdsSecret(text: string): boolean {
  return text.includes(SECRET) || text.includes(ENVIRONMENT);
}

export function isSecretName(name: string): boolean {
  return /(?:^|_)(?:SECRET|TOKEN|PASSWORD|PASSWD|PASS|CREDENTIALS|(?:API|ACCESS|SECRET|PRIVATE)_?KEY|KEY|PAT)$|^PGPASSWORD$|^DATABASE_URL$/.test(
    name,
  );
}
