import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { credentialsIn, type Setting, settingsIn } from './credentials.ts';

export const MASK = '[redacted]';

type Variables = Record<string, string | undefined>;

/** Defaults that protect nothing. Masking them would blank out ordinary words. */
const PLACEHOLDER =
  /^(?:password|postgres(?:ql)?|secret|changeme|example|testing|development|production|localhost|default|disabled|enabled|required|undefined|rabbitmq|mongodb|mariadb|\$\{?\w+\}?)$/i;
const SHORTEST = 6;
/** A shorter value is masked only as a whole word. */
const UNMISTAKABLE = 12;
const LONGEST = 8000;

const ENV_FILE =
  /^(?!.*\.(?:example|sample|template|dist)$)(?:\.(?:flask)?env(?:rc)?(?:[._-].+)?|.+\.env|\.dev\.vars)$/i;
const NOT_SEARCHED = /^(?:\.(?!devcontainer$|docker$|vercel$)|(?:node_modules|vendor|target|dist|build|venv)$)/;
const DEEPEST = 3;
const MOST_FOLDERS = 300;
const LARGEST_FILE = 1024 * 1024;
const REREAD_AFTER_MS = 2000;

interface Learned {
  /** Values are never removed, since an old log may hold a secret that has since been replaced. */
  secrets: Set<string>;
  rootsReadAt: Map<string, number>;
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
  folderNames: new Set(),
  oldestReadAt: Infinity,
};
const learned = shared.steplampSecrets;
const { secrets, rootsReadAt, folderNames } = learned;

/** From now on, masks the credentials in this environment and in the `.env` files under `root`. */
export function learnSecrets(env: Variables, root?: string): void {
  if (root !== undefined) {
    rootsReadAt.set(root, -Infinity);
    learned.oldestReadAt = -Infinity;
  }
  for (const name of root?.split('/') ?? []) folderNames.add(name);
  add(credentialsIn(Object.entries(env), false));
}

/** The same for those of `paths` that are `.env` files. A snapshot finds ones that are too deep for the search here. */
export function learnSecretsInFiles(root: string, paths: Iterable<string>): void {
  for (const path of paths) {
    if (!ENV_FILE.test(basename(path))) continue;
    for (const name of path.split('/').slice(0, -1)) folderNames.add(name);
    add(credentialsIn(readEnvFile(join(root, path)), true));
  }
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
    for (const path of envFilesUnder(root)) add(credentialsIn(readEnvFile(path), true));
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

/** Finds `.env` files, nearest folders first. The search is bounded, since every command that prints waits for it. */
function envFilesUnder(root: string): string[] {
  const folders = [{ dir: root, depth: 0 }];
  const files: string[] = [];
  for (const { dir, depth } of folders) {
    for (const entry of ifReadable(() => readdirSync(dir, { withFileTypes: true })) ?? []) {
      if (!entry.isDirectory()) {
        if (ENV_FILE.test(entry.name)) files.push(join(dir, entry.name));
      } else if (depth < DEEPEST && folders.length < MOST_FOLDERS && !NOT_SEARCHED.test(entry.name)) {
        folderNames.add(entry.name);
        folders.push({ dir: join(dir, entry.name), depth: depth + 1 });
      }
    }
  }
  return files;
}

function readEnvFile(path: string): Setting[] {
  // Some password managers put a named pipe there, and reading it would wait for them.
  const stat = ifReadable(() => statSync(path));
  const bytes = stat?.isFile() && stat.size <= LARGEST_FILE ? ifReadable(() => readFileSync(path)) : undefined;
  // Windows PowerShell saves in UTF-16.
  const encoding = bytes?.[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  return settingsIn(new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n'));
}

function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
