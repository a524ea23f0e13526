import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { credentialsIn, settingsIn } from './credentials.ts';
import { isEnvFile, readNewSettings } from './env-files.ts';
import { EnvSearch, NEAREST_FOLDERS, type SearchNotes } from './env-search.ts';
import { patternFor, replaceCut, SHORTEST, spellingsOf } from './spellings.ts';

export const MASK = '[redacted]';

type Variables = Record<string, string | undefined>;

/** Defaults that protect nothing. Masking them would blank out ordinary words. */
const PLACEHOLDER =
  /^(?:password|postgres(?:ql)?|secret|changeme|example|testing|development|production|localhost|default|disabled|enabled|required|undefined|rabbitmq|mongodb|mariadb|\$\{?\w+\}?)$/i;
const LONGEST = 8000;
const REREAD_AFTER_MS = 2000;
const FOLDERS_BETWEEN_PAUSES = 100;

interface Learned {
  /** Values are never removed, since an old log may hold a secret that has since been replaced. */
  secrets: Set<string>;
  roots: Map<string, { search: EnvSearch; readAt: number }>;
  /** A password that is also the name of one of the project's folders would blank out every path through it. */
  folderNames: Set<string>;
  oldestReadAt: number;
  isInHurry?: boolean;
  pattern?: RegExp;
}

// Kept on globalThis because the build copies this file into two bundles: one learns the secrets, and one prints.
const shared = globalThis as { steplampSecrets?: Learned };
shared.steplampSecrets ??= { secrets: new Set(), roots: new Map(), folderNames: new Set(), oldestReadAt: Infinity };
const learned = shared.steplampSecrets;
const { secrets, roots, folderNames } = learned;

/** From now on, masks the credentials in this environment and in the `.env` files under `root`. */
export function learnSecrets(env: Variables, root?: string, how?: { notes: SearchNotes; levelsUp: number }): void {
  if (root !== undefined) {
    const known = roots.get(root)?.search;
    const search = known && (known.notes || !how) ? known : new EnvSearch(root, how?.notes, how?.levelsUp);
    roots.set(root, { search, readAt: -Infinity });
    learned.oldestReadAt = -Infinity;
  }
  for (const name of root?.split('/') ?? []) folderNames.add(name);
  learnValues(credentialsIn(Object.entries(env), false));
}

/**
 * From now on, masking does not wait for a search of the whole project. That is for a verb that only prints, and for a
 * process that answers hooks, which must call `searchForSecrets` before it takes in new text.
 */
export function maskInHurry(): void {
  learned.isInHurry = true;
}

/** Learns the secrets in every `.env` file under `root`. It pauses often, since hooks are answered meanwhile. */
export async function searchForSecrets(root: string): Promise<void> {
  if (!roots.has(root)) learnSecrets({}, root);
  const [files, folders]: [string[], string[]] = [[], []];
  for (const folder of roots.get(root)?.search.whole(files) ?? [])
    if (folders.push(folder) % FOLDERS_BETWEEN_PAUSES === 0) await setImmediate();
  learnFound(root, { files, folders });
}

/** A diff of a `.env` file shows values that the file no longer has. */
export function learnSecretsInPatch(patch: string): void {
  for (const file of patch.split(/^diff --git /m)) {
    if (!isEnvFile(file.slice(0, file.indexOf('\n')).replace(/"$/, ''))) continue;
    const hunks = file.slice(file.indexOf('\n@@'));
    learnValues(credentialsIn(settingsIn(hunks.replace(/^[-+ ]|\r$/gm, '')), true));
  }
}

/** Masks the values that `learnSecrets` found, whatever their shape, and nothing else. */
export function maskKnownSecrets(text: string): string {
  return replaceKnown(text, () => MASK);
}

/** The parts of a text that `maskKnownSecrets` would mask. */
export function knownSecretsIn(text: string): string[] {
  const found = new Set<string>();
  replaceKnown(text, (secret) => {
    found.add(secret);
    return MASK;
  });
  return [...found];
}

function replaceKnown(text: string, replace: (secret: string) => string): string {
  if (countKnownSecrets() === 0) return text;
  learned.pattern ??= patternFor(secrets);
  const whole = text.replace(learned.pattern, replace);
  return whole.includes('…') || whole.includes('...') ? replaceCut(whole, secrets, replace) : whole;
}

/** Reads the `.env` files again if that is due. While the count stays the same, so does every masked text. */
export function countKnownSecrets(): number {
  if (performance.now() - learned.oldestReadAt < REREAD_AFTER_MS) return secrets.size;
  for (const [root, { search, readAt }] of roots) {
    if (performance.now() - readAt < REREAD_AFTER_MS) continue;
    const files: string[] = [];
    learnFound(
      root,
      learned.isInHurry ? search.nearest(NEAREST_FOLDERS / roots.size) : { files, folders: [...search.whole(files)] },
    );
  }
  learned.oldestReadAt = Math.min(...[...roots.values()].map(({ readAt }) => readAt));
  return secrets.size;
}

function learnFound(root: string, { files, folders }: { files: string[]; folders: string[] }): void {
  for (const folder of folders.slice(0, NEAREST_FOLDERS)) folderNames.add(basename(folder));
  for (const path of files) for (const name of path.split('/').slice(0, -1)) folderNames.add(name);
  for (const path of new Set(files)) learnValues(credentialsIn(readNewSettings(join(root, path)), true));
  const known = roots.get(root);
  if (known && existsSync(root)) known.readAt = performance.now();
  else roots.delete(root);
}

export function learnValues(values: string[]): void {
  for (const value of values) {
    if (secrets.has(value) || value.length < SHORTEST || PLACEHOLDER.test(value) || folderNames.has(value)) continue;
    for (const spelling of spellingsOf(value)) {
      if (spelling.length > LONGEST || secrets.has(spelling)) continue;
      secrets.add(spelling);
      learned.pattern = undefined;
    }
  }
}
