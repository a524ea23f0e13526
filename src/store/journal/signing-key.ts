import { createHash, createHmac, randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { createFile, PRIVATE_DIR, readText, syncToDisk } from '../files.ts';

export interface SigningKey {
  /** Public. Tells this user's lines from those that arrived in a clone. */
  id: string;
  sign(text: string): string;
}

export function loadSigningKey(stateDir: string): SigningKey {
  const path = join(stateDir, 'key');
  const secret = Buffer.from((readText(path) ?? createKey(stateDir, path)).trim());
  if (secret.length === 0)
    throw new Refusal(`The signing key ${path} is empty. Restore it, or delete it and adopt your runs again.`);
  return {
    id: sha256(secret).slice(0, 8),
    sign: (text) => createHmac('sha256', secret).update(text).digest('base64url'),
  };
}

export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

function createKey(stateDir: string, path: string): string {
  mkdirSync(stateDir, { recursive: true, mode: PRIVATE_DIR });
  createFile(path, `${randomBytes(32).toString('hex')}\n`, { flush: true });
  syncToDisk(stateDir);
  return readText(path) ?? '';
}
