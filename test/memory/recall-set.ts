import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { indexed, rank } from '../../src/memory/rank.ts';
import { GUESS_REQUEST, recall } from '../../src/memory/recall.ts';

// Each folder is a made-up project: its `entries.jsonl`, and files of tasks. All are model-labelled. The ranking was
// adjusted on those named `tuning`, and on no others. docs/performance.md says how each task's `guesses` were made.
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

/**
 * The percentages of the tasks for which the entry that matters is among those given: to a step that has the scope and
 * the drafter's guesses, to one that has only the scope, to one with another task's guesses, and to the drafter.
 */
export function recallRates(entriesFile, tasksFile) {
  const entries = readLines(entriesFile).map((entry, at) => indexed({ ...entry, run: entry.task, at }));
  const memory = { search: (query, most) => rank(entries, query, () => true, most) };
  const tasks = readLines(tasksFile);
  const rate = (given) =>
    (100 * tasks.filter((each, index) => given(each, index).some(({ id }) => id === each.matters)).length) /
    tasks.length;
  const others = (index) => tasks.at(index - Math.floor(tasks.length / 2));
  return {
    drafted: rate(({ task, paths, guesses }) => recall(memory, { text: task, paths, guesses })),
    scopeOnly: rate(({ task, paths }) => recall(memory, { text: task, paths })),
    misled: rate(({ task, paths }, index) => recall(memory, { text: task, paths, guesses: others(index).guesses })),
    drafter: rate(({ task }) => recall(memory, { text: task, paths: [] }, GUESS_REQUEST)),
  };
}

function readLines(path) {
  return readFileSync(path, 'utf8')
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => JSON.parse(line));
}
