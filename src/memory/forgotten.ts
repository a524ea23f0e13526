import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE, readText } from '../store/files.ts';
import { FORGOTTEN_FILE, prepareRunsDir } from '../store/project.ts';
import type { Store } from '../store/store.ts';
import type { Entry } from './entry.ts';

export type IsForgotten = (entry: Pick<Entry, 'id' | 'run'> & { at?: number }) => boolean;

/**
 * An entry is forgotten in each run that was known to hold it, and wherever else it had been said by then, as by a
 * teammate whose copy was not fetched yet. So it comes back only if someone says it again.
 */
export function readForgotten(store: Store): IsForgotten {
  const own = readText(forgottenPath(store)) ?? '';
  // Earlier versions kept one list for all of a user's repositories.
  const copies = new Set(`${own}\n${readText(join(store.stateDir, 'forgotten')) ?? ''}`.split('\n'));
  const times = new Map([...own.matchAll(/^(\w+) before (\d+)$/gm)].map(([, id, time]) => [id, Number(time)]));
  return ({ id, run, at = Infinity }) => at < (times.get(id) ?? -Infinity) || copies.has(lineOf(id, run));
}

export function markForgotten(store: Store, id: string, runs: string[]): void {
  const lines = [...runs.map((run) => lineOf(id, run)), `${id} before ${Date.now()}`];
  prepareRunsDir(store.project);
  appendFileSync(forgottenPath(store), `\n${lines.join('\n')}\n`, { mode: PRIVATE_FILE, flush: true });
}

export function forgottenPath({ project }: Store): string {
  return join(project.runsDir, FORGOTTEN_FILE);
}

function lineOf(id: string, run: string): string {
  return `${id} ${JSON.stringify(run)}`;
}
