import { createHash, createHmac, randomBytes, randomUUID } from 'node:crypto';
import { linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../engine/errors.ts';
import { PRIVATE_DIR, PRIVATE_FILE, readText, syncToDisk } from './files.ts';

export interface SigningKey {
  /** Public. Tells this user's lines from those that arrived in a clone. */
  id: string;
  sign(text: string): string;
}

export function loadSigningKey(stateDir: string): SigningKey {
  const path = join(stateDir, 'key');
  const secret = Buffer.from((readText(path) ?? createKey(stateDir, path)).trim());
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
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, `${randomBytes(32).toString('hex')}\n`, { mode: PRIVATE_FILE, flush: true });
    // A link never replaces, so of two first writers one key wins.
    linkSync(draft, path);
    syncToDisk(stateDir);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  return readText(path) ?? '';
}
