import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, readText } from './files.ts';
import { sha256 } from './sha256.ts';
import type { Store } from './store.ts';

// Records which project settings the user trusts. Trust is per user and project, and ends if a setting's text changes.

export function isTrusted(store: Store, item: string): boolean {
  const { mainRoot, root } = store.project;
  const trusted = readText(trustFile(store)) ?? '';
  return [mainRoot, root].some((place) => trusted.includes(digestOf(place, item)));
}

export function trust(store: Store, items: string[]): void {
  appendFileSync(trustFile(store), items.map((item) => `${digestOf(store.project.mainRoot, item)}\n`).join(''), {
    mode: PRIVATE_FILE,
  });
}

function trustFile({ stateDir }: Store): string {
  return join(stateDir, 'trusted');
}

function digestOf(root: string, item: string): string {
  return sha256(JSON.stringify([root, item]));
}
