import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { indexed, rank } from '../../src/memory/rank.ts';
import { recall } from '../../src/memory/recall.ts';

// Model-labelled, and written without sight of the ranking. The ranking was adjusted on `tasks`, never on `held-out`.

function readLines(name) {
  const text = readFileSync(join(import.meta.dirname, '../fixtures/recall', `${name}.jsonl`), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** For each task of a set: whether the entry that matters is among those that a worker is given. */
export function tryRecall(set, { withPaths = true } = {}) {
  const entries = readLines('entries').map((entry, at) => indexed({ ...entry, run: entry.task, at }));
  const memory = { search: (query, most) => rank(entries, query, () => true, most) };
  return readLines(set).map(({ task, paths, matters }) => {
    const given = recall(memory, { text: task, paths: withPaths ? paths : [] });
    return { task, paths, matters, isGiven: given.some(({ id }) => id === matters), given };
  });
}
