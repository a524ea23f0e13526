// The judge runs nothing, so it cannot know what a command prints. A "mark", which is a Unicode noncharacter, stands in
// for such text, and travels through variables, pipes and paths as the real text would.

export const UNKNOWN = '\ufdd0';
/** Text that was downloaded or decoded, so that nobody has reviewed it. */
export const UNREAD = '\ufdd1';
/** The value of a variable that is named like a credential. */
export const SECRET = '\ufdd2';
/** A listing of the whole environment. */
export const ENVIRONMENT = '\ufdd3';
/** Ends one argument and starts the next. */
export const SPLIT = '\ufdd4';
/** What a credential file or a secret store holds. */
export const STORED = '\ufdd5';
/** The `NAME=value` lines of a `.env` file, or of a container's environment. */
export const SETTINGS = '\ufdd6';
/** One value out of SETTINGS. A program may use it as it would after `source .env`. */
export const SETTING_VALUE = '\ufdd7';
/** A service's configuration. Reading it is everyday work, but searching it for credentials is not. */
export const CONFIGURATION = '\ufdd8';

const MARKS = /[\ufdd0-\ufdd3\ufdd5-\ufdd8]/g;

export function isKnown(text: string): boolean {
  return text.search(MARKS) < 0;
}

/** Removes marks from input, so that a command cannot contain a fake one. */
export function withoutMarks(text: string): string {
  return text.replace(/[\ufdd0-\ufddf]/g, '\ufffd');
}

export function replaceMarks(text: string, replacement: string): string {
  return text.replace(MARKS, replacement);
}

/** The marks for a text after a program has transformed it. It is still secret or unread, but its format is unknown. */
export function reworked(text: string): string {
  const shapeless = text.replaceAll(SETTINGS, STORED);
  const kept = [UNREAD, SECRET, ENVIRONMENT, STORED, SETTING_VALUE, CONFIGURATION];
  return UNKNOWN + kept.filter((mark) => shapeless.includes(mark)).join('');
}

export function holdsSecret(text: string): boolean {
  return text.includes(SECRET) || text.includes(ENVIRONMENT) || holdsFetchedSecret(text);
}

/** A secret that this call took from a file or a store, and that was not in the environment already. */
export function holdsFetchedSecret(text: string): boolean {
  return /[\ufdd5-\ufdd7]/.test(text);
}
