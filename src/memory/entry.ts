import { localDate } from '../engine/text.ts';

export const KINDS = ['instruction', 'answer', 'refusal', 'decision', 'parked', 'finding', 'flaky'] as const;
export const AUTHORS = ['person', 'model', 'steplamp'] as const;

export const LONGEST_TEXT = 1200;
export const LONGEST_CONTEXT = 200;
export const MOST_PATHS = 12;

/** One thing that an earlier run learned. It is context for a worker, and never decides anything. */
export interface Entry {
  /** Made from the words, so that a correction given in three runs is one entry. */
  id: string;
  kind: (typeof KINDS)[number];
  /** Who wrote `text`. */
  author: (typeof AUTHORS)[number];
  text: string;
  /** The question that it answers, or the call that it refuses. A model may have written this. */
  about?: string;
  run: string;
  /** What that run was for. */
  task: string;
  at: number;
  paths: string[];
  /** It came from Mem0, so its author cannot be checked here. */
  shared?: true;
}

export function authorOf({ author, shared }: Entry): string {
  if (shared)
    return `Mem0, said to be from ${{ person: 'a teammate', model: 'a model', steplamp: 'a test run' }[author]}`;
  return { person: 'the person', model: 'a model', steplamp: 'a test run' }[author];
}

export function dateOf({ at }: Entry): string {
  return localDate(new Date(at));
}

/** The last of each id, in the place of the first. */
export function distinctEntries(entries: Entry[]): Entry[] {
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()];
}
