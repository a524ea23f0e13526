import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';

export const MASK = '[redacted]';

type Variables = Record<string, string | undefined>;

const CREDENTIAL_NAME =
  /(?:token|secret|passw(?:or)?d|passphrase|credential|apikey|webhook)|(?:^|_)(?:keys?|pass|pw|pat|auth|authorization|dsn|salt|pepper|cookie|creds?)(?:_|\d*$)|_pwd$/i;
/** Names of variables that describe a credential or say where it is, but do not hold one. */
const OTHER_NAME =
  /_(?:path|file|dir|name|user(?:name)?|sock|type|method|provider|header|prefix|ttl|timeout|expiry|region|host|domain|helper|command|backend|algorithm|tokens)$|(?<!key)_id$|(?:^|_)(?:public|publishable)_key|^GIT_CONFIG_KEY_|^TOKENIZERS_/i;
/** Defaults that protect nothing. Masking them would blank out ordinary words. */
const PLACEHOLDER =
  /^(?:password|postgres(?:ql)?|secret|changeme|example|testing|development|production|localhost|default|disabled|enabled|required|undefined|rabbitmq|mongodb|mariadb|\$\{?\w+\}?)$/i;
const RANDOM = /(?:^|[^a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const URL_PASSWORD = /:\/\/([^\s:/@]*):([^\s/]+)@/;
const SHORTEST = 6;
/** A shorter value is masked only as a whole word. */
const UNMISTAKABLE = 12;
const LONGEST = 8000;

const ENV_FILE = /^(?!.*\.(?:example|sample|template|dist)$)(?:\.env(?:rc)?(?:[.-].+)?|.+\.env|\.dev\.vars)$/i;
const NOT_SEARCHED = /^(?:\.|(?:node_modules|vendor|target|dist|build|venv)$)/;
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
  add(credentialsIn(env, false));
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

/** In a `.env` file, a long random value counts under any name. */
function credentialsIn(variables: Variables, isEnvFile: boolean): string[] {
  return Object.entries(variables).flatMap(([name, given = '']) => {
    const value = given.trim();
    const [, user, password] = URL_PASSWORD.exec(value) ?? [];
    if (password !== undefined) return password === user ? [] : [password, percentDecoded(password)];
    if (OTHER_NAME.test(name) || isPath(value)) return [];
    const isCredential = CREDENTIAL_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2'));
    if (/^https?:\/\//.test(value)) return RANDOM.test(value) && (isCredential || isEnvFile) ? [value] : [];
    if (!isCredential) return isEnvFile && RANDOM.test(value) ? [value] : [];
    return [value, value.replace(/^(?:bearer|basic|token) /i, '')];
  });
}

/** Whether a value is a file path. A base64 key may begin with a slash too, and must not be taken for one. */
function isPath(value: string): boolean {
  return /^(?:~|\.{0,2})\//.test(value) && !/^[\w+/=]{20,}$/.test(value.replace(/^\/(?:home|Users|etc|tmp)\/.*/, ''));
}

function spellingsOf(value: string): string[] {
  const lines = value.split(/\r?\n/).filter((line) => line.length >= UNMISTAKABLE && !line.startsWith('-----'));
  const base64 = Buffer.from(value).toString('base64').replace(/=+$/, '');
  return [value, ...lines, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed()), base64];
}

function percentDecoded(text: string): string {
  return new URLSearchParams(`value=${text.replace(/[+&]/g, encodeURIComponent)}`).get('value') ?? text;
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

function readEnvFile(path: string): Variables {
  // Some password managers put a named pipe there, and reading it would wait for them.
  const stat = ifReadable(() => statSync(path));
  const bytes = stat?.isFile() && stat.size <= LARGEST_FILE ? ifReadable(() => readFileSync(path)) : undefined;
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  // A shell keeps a # inside a word, where dotenv starts a comment, so a value is taken both ways.
  const asShell = Object.entries(parseEnv(text.replace(/(?<=[^\s"'#])#/g, '\ue000')) as Variables);
  return {
    ...parseEnv(text),
    ...Object.fromEntries(asShell.map(([name, value]) => [`_${name}`, value?.replaceAll('\ue000', '#')])),
  };
}

function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
