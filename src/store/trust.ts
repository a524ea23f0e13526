import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, readText } from './files.ts';
import { sha256 } from './journal/signing-key.ts';
import type { Store } from './store.ts';

// A project's settings that run code or loosen a check. Trust is per user and project, and for that exact text.

export function isTrusted(store: Store, item: string): boolean {
  return readText(trustFile(store))?.includes(digestOf(store, item)) ?? false;
}

export function trust(store: Store, items: string[]): void {
  appendFileSync(trustFile(store), items.map((item) => `${digestOf(store, item)}\n`).join(''), { mode: PRIVATE_FILE });
}

function trustFile({ stateDir }: Store): string {
  return join(stateDir, 'trusted');
}

function digestOf({ project }: Store, item: string): string {
  return sha256(JSON.stringify([project.root, item]));
}
