import type { Entry } from './entry.ts';
import { meaningOf, meaningScores } from './meaning.ts';
import { nearnessScores } from './nearness.ts';
import { termsOf } from './terms.ts';
import { type Fields, wordScores } from './word-scores.ts';

/** Raise this when the same journal would give other entries, terms or meanings, since they are stored. */
export const INDEX_VERSION = 2;

/** An entry with its stems and meaning worked out ahead of time, since that would be most of a search's work. */
export interface Indexed {
  entry: Entry;
  terms: Fields;
  meaning: string;
}

export interface Query {
  text: string;
  /** The files, folders or patterns that the work may write. */
  paths: string[];
  /** What a model expects the entries that matter to say. These have the words that the task itself lacks. */
  guesses?: string[];
  /** Entries that Mem0 found by meaning, best first. */
  hits?: string[];
  /** Added to each entry's score, for what makes it worth having whatever the words and paths. */
  merit?: (entry: Entry) => number;
}

export interface Ranked {
  entry: Entry;
  score: number;
  /** Every file that it is about is gone. */
  isFaded: boolean;
}

// A score is a sum of log-odds: one point more makes an entry about e times as likely to be the one that matters.
const WORD_WEIGHT = 3.5;
export const GUESS_WEIGHT = 6;
const MEANING_WEIGHT = 4;
const PATH_WEIGHT = 8;
const HIT_WEIGHT = 4;
const FADED_PENALTY = 4;
/** Any two texts are a little alike. An entry that shares no word or folder needs this likeness, or this score. */
const LEAST_UNSHARED = { meaning: 0.25, score: 1.5 };

export function indexed(entry: Entry): Indexed {
  const stems = (text: string): string => termsOf(text).join(' ');
  const { text, about = '', task, paths } = entry;
  const terms = { text: stems(`${text} ${about}`), task: stems(task), paths: stems(paths.join(' ')) };
  return { entry, terms, meaning: meaningOf(Object.values(terms).flatMap((each) => [...new Set(each.split(' '))])) };
}

/** The best `most` of the entries that share words, meaning or files with the query. */
export function rank(all: Indexed[], query: Query, exists: (path: string) => boolean, most: number): Ranked[] {
  if (all.length === 0) return [];
  const { text, paths, guesses = [], hits = [], merit } = query;
  const [byWords, byGuesses] = wordScores(
    all.map(({ terms }) => terms),
    [{ text, context: paths.join(' ') }, { text: guesses.join(' ') }],
  );
  const byMeaning = meaningScores(
    all.map(({ meaning }) => meaning),
    termsOf(text),
  );
  const byPaths = nearnessScores(
    all.map(({ entry }) => entry.paths),
    paths,
  );
  const related = all.flatMap(({ entry }, index) => {
    const hit = hits.indexOf(entry.id);
    const shared =
      WORD_WEIGHT * (byWords?.[index] ?? 0) +
      GUESS_WEIGHT * (byGuesses?.[index] ?? 0) +
      PATH_WEIGHT * (byPaths[index] ?? 0) +
      (hit < 0 ? 0 : HIT_WEIGHT / (1 + hit / 2));
    const meaning = Math.max(byMeaning[index] ?? 0, 0);
    const score = shared + MEANING_WEIGHT * meaning + (merit?.(entry) ?? 0);
    const isRelated = shared > 0 || meaning >= LEAST_UNSHARED.meaning || score >= LEAST_UNSHARED.score;
    return isRelated ? { entry, score } : [];
  });
  // Fading only lowers a score, so the disk is asked about the front of the list alone.
  return related
    .sort(byScore)
    .slice(0, most * 3)
    .map(({ entry, score }) => {
      const isFaded = entry.paths.length > 0 && !entry.paths.some(exists);
      return { entry, isFaded, score: isFaded ? score - FADED_PENALTY : score };
    })
    .sort(byScore)
    .slice(0, most);
}

function byScore(first: Omit<Ranked, 'isFaded'>, second: Omit<Ranked, 'isFaded'>): number {
  return second.score - first.score || second.entry.at - first.entry.at;
}
