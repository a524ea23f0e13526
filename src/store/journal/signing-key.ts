import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { createFile, makeDir, PRIVATE_DIR, readText, syncToDisk } from '../files.ts';
import { sha256 } from '../sha256.ts';

export interface SigningKey {
  /** Public. Tells this user's lines from those that arrived in a clone. */
  id: string;
  sign(text: string): string;
  seal(text: string): string;
  /** Gives `undefined` for what another key sealed. */
  unseal(sealed: string): string | undefined;
}

const CIPHER = 'aes-256-gcm';

export function loadSigningKey(stateDir: string): SigningKey {
  const path = join(stateDir, 'key');
  const secret = Buffer.from((readText(path) ?? createKey(stateDir, path)).trim());
  if (secret.length === 0)
    throw new Refusal(
      `The signing key ${path} is empty. Restore it. Or delete it, and take each run over with "steplamp adopt RUN"; secrets in their commands then stay masked.`,
    );
  const cipherKey = createHmac('sha256', secret).update('\0seal').digest();
  return {
    id: sha256(secret).slice(0, 8),
    sign: (text) => createHmac('sha256', secret).update(text).digest('base64url'),
    seal: (text) => seal(cipherKey, text),
    unseal: (sealed) => unseal(cipherKey, sealed),
  };
}

function seal(key: Buffer, text: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return [nonce, cipher.getAuthTag(), body].map((part) => part.toString('base64url')).join('.');
}

function unseal(key: Buffer, sealed: string): string | undefined {
  const part = (at: number): Buffer => Buffer.from(sealed.split('.')[at] ?? '', 'base64url');
  try {
    const decipher = createDecipheriv(CIPHER, key, part(0), { authTagLength: 16 }).setAuthTag(part(1));
    return Buffer.concat([decipher.update(part(2)), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

function createKey(stateDir: string, path: string): string {
  makeDir(stateDir, PRIVATE_DIR);
  createFile(path, `${randomBytes(32).toString('hex')}\n`, { flush: true });
  syncToDisk(stateDir);
  return readText(path) ?? '';
}
