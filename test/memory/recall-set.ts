import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { indexed, rank } from '../../src/memory/rank.ts';
import { recall } from '../../src/memory/recall.ts';

// Each folder is a made-up project: its `entries.jsonl`, and files of tasks. All are model-labelled. The ranking was
// adjusted on those named `tuning`, and on no others.
const FIXTURES = join(import.meta.dirname, '../fixtures/recall');

export function labelledSets() {
  return globSync('*/*.jsonl', { cwd: FIXTURES, ignore: '*/entries.jsonl' })
    .sort()
    .map((path) => ({
      name: path.replace('.jsonl', ''),
      entries: join(FIXTURES, dirname(path), 'entries.jsonl'),
      tasks: join(FIXTURES, path),
    }));
}

/** The percentage of the tasks for which the entry that matters is among those that a worker is given. */
export function recallRate(entriesFile, tasksFile, { withPaths = true } = {}) {
  const entries = readLines(entriesFile).map((entry, at) => indexed({ ...entry, run: entry.task, at }));
  const memory = { search: (query, most) => rank(entries, query, () => true, most) };
  const tasks = readLines(tasksFile);
  const found = tasks.filter(({ task, paths, matters }) =>
    recall(memory, { text: task, paths: withPaths ? paths : [] }).some(({ id }) => id === matters),
  );
  return (100 * found.length) / tasks.length;
}

function readLines(path) {
  return readFileSync(path, 'utf8')
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => JSON.parse(line));
}
