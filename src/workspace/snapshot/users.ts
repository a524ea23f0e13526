import { randomUUID } from 'node:crypto';
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../engine/evidence.ts';
import { ownIdentity, runningPid } from '../../store/claim.ts';
import { namesIn, readText } from '../../store/files.ts';
import { statOf } from '../disk.ts';
import type { Store } from './store.ts';

// A process holds snapshots that no journal names yet, such as the one that a running proof is about. It leaves notes
// in the store, so that pruning spares them.

const RECENT_KEPT = 20;

/**
 * Takes a snapshot, and protects it from pruning while it is being taken and while it is among this process's latest.
 */
export async function whileNoted(store: Store, take: () => Promise<TreeId>, last?: TreeId): Promise<TreeId> {
  store.prepare();
  const notes = join(store.dir, 'users', ownIdentity());
  const scanning = `${notes}.${randomUUID()}`;
  writeFileSync(scanning, '');
  try {
    const tree = await take();
    if (tree !== last) appendFileSync(notes, `${tree}\n`);
    return tree;
  } finally {
    rmSync(scanning, { force: true });
  }
}

/**
 * The snapshots that running processes hold, and when the oldest unfinished one began. Deletes dead processes' notes.
 */
export function readUsers(store: Store): { trees: TreeId[]; scanningSince: number } {
  const users = { trees: [] as TreeId[], scanningSince: Date.now() };
  for (const name of namesIn(join(store.dir, 'users'))) {
    const path = join(store.dir, 'users', name);
    const [identity = '', isScan] = name.split('.');
    if (runningPid(identity) === undefined) rmSync(path, { force: true });
    else if (isScan) users.scanningSince = Math.min(users.scanningSince, Number(statOf(path)?.mtimeMs ?? Infinity));
  }
  // Read after the snapshots in progress, so that one which ends in between is found here.
  for (const name of namesIn(join(store.dir, 'users')))
    users.trees.push(...(readText(join(store.dir, 'users', name)) ?? '').split('\n').slice(-RECENT_KEPT));
  return users;
}
