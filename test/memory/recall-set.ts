import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { indexed, rank } from '../../src/memory/rank.ts';
import { recall } from '../../src/memory/recall.ts';

// Model-labelled, and written without sight of the ranking. The ranking was adjusted on `tuning`, never on `held-out`.

function readLines(name) {
  const text = readFileSync(join(import.meta.dirname, '../fixtures/recall', `${name}.jsonl`), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The percentage of a set's tasks for which the entry that matters is among those that a worker is given. */
export function recallRate(set, { withPaths = true } = {}) {
  const entries = readLines('entries').map((entry, at) => indexed({ ...entry, run: entry.task, at }));
  const memory = { search: (query, most) => rank(entries, query, () => true, most) };
  const tasks = readLines(set);
  const found = tasks.filter(({ task, paths, matters }) =>
    recall(memory, { text: task, paths: withPaths ? paths : [] }).some(({ id }) => id === matters),
  );
  return (100 * found.length) / tasks.length;
}
