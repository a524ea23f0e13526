import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { credentialsIn } from './credentials.ts';
import { listedEnvFiles, readNewSettings, searchForEnvFiles } from './env-files.ts';

export const MASK = '[redacted]';

type Variables = Record<string, string | undefined>;

/** Defaults that protect nothing. Masking them would blank out ordinary words. */
const PLACEHOLDER =
  /^(?:password|postgres(?:ql)?|secret|changeme|example|testing|development|production|localhost|default|disabled|enabled|required|undefined|rabbitmq|mongodb|mariadb|\$\{?\w+\}?)$/i;
const SHORTEST = 6;
/** A shorter value is masked only as a whole word. */
const UNMISTAKABLE = 12;
const LONGEST = 8000;
const REREAD_AFTER_MS = 2000;

interface Learned {
  /** Values are never removed, since an old log may hold a secret that has since been replaced. */
  secrets: Set<string>;
  rootsReadAt: Map<string, number>;
  snapshotsDirs: Map<string, string>;
  /** A password that is also the name of one of the project's folders would blank out every path through it. */
  folderNames: Set<string>;
  oldestReadAt: number;
  pattern?: RegExp;
}

// Kept on globalThis because the build copies this file into two bundles: one learns the secrets, and one prints.
const shared = globalThis as { steplampSecrets?: Learned };
shared.steplampSecrets ??= {
  secrets: new Set(),
  rootsReadAt: new Map(),
  snapshotsDirs: new Map(),
  folderNames: new Set(),
  oldestReadAt: Infinity,
};
const learned = shared.steplampSecrets;
const { secrets, rootsReadAt, snapshotsDirs, folderNames } = learned;

/**
 * From now on, masks the credentials in this environment and in the `.env` files under `root`: those that a short search
 * finds, and those that the snapshots in `snapshotsDir` have listed.
 */
export function learnSecrets(env: Variables, root?: string, snapshotsDir?: string): void {
  if (root !== undefined) {
    if (snapshotsDir !== undefined) snapshotsDirs.set(root, snapshotsDir);
    rootsReadAt.set(root, -Infinity);
    learned.oldestReadAt = -Infinity;
  }
  for (const name of root?.split('/') ?? []) folderNames.add(name);
  add(credentialsIn(Object.entries(env), false));
}

/** The same for these `.env` files, whose paths are from `root`. */
export function learnSecretsInFiles(root: string, paths: string[]): void {
  for (const path of paths) for (const name of path.split('/').slice(0, -1)) folderNames.add(name);
  for (const path of new Set(paths)) add(credentialsIn(readNewSettings(join(root, path)), true));
}

/** Masks the values that `learnSecrets` found, whatever their shape, and nothing else. */
export function maskKnownSecrets(text: string): string {
  if (countKnownSecrets() === 0) return text;
  learned.pattern ??= new RegExp(
    [...secrets]
      .sort((a, b) => b.length - a.length)
      .map(patternOf)
      .join('|'),
    'g',
  );
  const masked = text.replace(learned.pattern, MASK);
  return masked.includes('…') ? masked.replace(/\S{1,200}(?=…)/g, maskCutEnd) : masked;
}

/** Reads the `.env` files again if that is due. While the count stays the same, so does every masked text. */
export function countKnownSecrets(): number {
  if (performance.now() - learned.oldestReadAt < REREAD_AFTER_MS) return secrets.size;
  for (const [root, readAt] of rootsReadAt) {
    if (performance.now() - readAt < REREAD_AFTER_MS) continue;
    const { files, folders } = searchForEnvFiles(root);
    const snapshotsDir = snapshotsDirs.get(root);
    for (const folder of folders) folderNames.add(basename(folder));
    learnSecretsInFiles(root, [...files, ...(snapshotsDir === undefined ? [] : listedEnvFiles(snapshotsDir))]);
    if (existsSync(root)) rootsReadAt.set(root, performance.now());
    else rootsReadAt.delete(root);
  }
  learned.oldestReadAt = Math.min(...rootsReadAt.values());
  return secrets.size;
}

function add(values: string[]): void {
  for (const value of values) {
    if (value.length < SHORTEST || PLACEHOLDER.test(value) || folderNames.has(value)) continue;
    for (const spelling of spellingsOf(value)) {
      if (spelling.length > LONGEST || secrets.has(spelling)) continue;
      secrets.add(spelling);
      learned.pattern = undefined;
    }
  }
}

function spellingsOf(value: string): string[] {
  const lines = value.split(/\r?\n/).filter((line) => line.length >= UNMISTAKABLE && !line.startsWith('-----'));
  const base64 = Buffer.from(value).toString('base64').replace(/=+$/, '');
  const inMarkup = value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const escaped = [JSON.stringify(value).slice(1, -1), inMarkup, inMarkup.replaceAll('"', '&quot;')];
  return [value, ...lines, ...escaped, encodeURIComponent(value.toWellFormed()), base64];
}

function patternOf(secret: string): string {
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return secret.length >= UNMISTAKABLE ? literal : `(?:(?<![A-Za-z\\d])|(?<=\\\\[nrt]))${literal}(?![A-Za-z\\d])`;
}

/** Text that was shortened for display may end in the first part of a secret. */
function maskCutEnd(word: string): string {
  for (let from = 0; from <= word.length - SHORTEST; from++) {
    const end = word.slice(from);
    for (const secret of secrets) if (secret.startsWith(end)) return word.slice(0, from) + MASK;
  }
  return word;
}
