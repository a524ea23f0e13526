import MiniSearch from 'minisearch';
import { cleanPath, isWithin, literalPrefix } from '../engine/paths.ts';
import type { Entry } from './entry.ts';
import { termsOf } from './terms.ts';

/** An entry with its words stemmed ahead of time, since stemming is most of a search's work. */
export interface Indexed {
  entry: Entry;
  terms: { text: string; task: string; paths: string };
}

export interface Query {
  text: string;
  /** The files, folders or patterns that the work may write. */
  paths: string[];
  /** Entries that Mem0 found by meaning, best first. */
  hits?: string[];
}

export interface Ranked {
  entry: Entry;
  score: number;
  /** Every file that it is about is gone. */
  isFaded: boolean;
}

const FIELD_WEIGHTS = { text: 1, task: 0.5, paths: 0.4 };
const MOST_QUERY_TERMS = 200;
const PATH_WEIGHT = 1.5;
const BESIDE_SCOPE_WEIGHT = 0.5;
const SCOPE_WORD_WEIGHT = 0.25;
/** A test's name shares many words with any task nearby, and seldom matters to it. */
const FLAKY_WEIGHT = 0.5;
const HIT_WEIGHT = 1;
const PERSON_WEIGHT = 1.1;
const SAME_RUN_WEIGHT = 0.2;
/** A rule holds beyond the work that it was said about. */
const GENERAL_RULE = /\b(?:never|always|any\w*|every\w*|all|no|nothing|must)\b/i;
const RULE_WEIGHT = 1.2;
const FADED_WEIGHT = 0.25;

export function indexed(entry: Entry): Indexed {
  const stems = (text: string): string => termsOf(text).join(' ');
  const { text, about = '', task, paths } = entry;
  return { entry, terms: { text: stems(`${text} ${about}`), task: stems(task), paths: stems(paths.join(' ')) } };
}

/** The best `most` of the entries that share words or files with the query. */
export function rank(all: Indexed[], query: Query, exists: (path: string) => boolean, most: number): Ranked[] {
  const byWords = wordScores(all, query);
  const byPaths = pathScores(all, query.paths);
  const { hits = [] } = query;
  const related = all.flatMap(({ entry }, index) => {
    const hit = hits.indexOf(entry.id);
    const score =
      (byWords.get(index) ?? 0) + PATH_WEIGHT * (byPaths[index] ?? 0) + (hit < 0 ? 0 : HIT_WEIGHT / (1 + hit / 2));
    return score > 0 ? { entry, score } : [];
  });
  // One good match suggests that its run was about the same thing, and so that the run's other entries are too.
  const bestOfRun = new Map<string, number>();
  for (const { entry, score } of related) bestOfRun.set(entry.run, Math.max(score, bestOfRun.get(entry.run) ?? 0));
  const scored = related.map(({ entry, score }) => ({
    entry,
    score: (score + SAME_RUN_WEIGHT * (bestOfRun.get(entry.run) ?? 0)) * weightOf(entry),
  }));
  // Fading only lowers a score, so the disk is asked about the front of the list alone.
  return best(scored, most * 5)
    .map(({ entry, score }) => {
      const isFaded = entry.paths.length > 0 && !entry.paths.some(exists);
      return { entry, isFaded, score: isFaded ? score * FADED_WEIGHT : score };
    })
    .sort(byScore)
    .slice(0, most);
}

function weightOf({ author, shared, kind, text }: Entry): number {
  if (kind === 'flaky') return FLAKY_WEIGHT;
  return (author === 'person' && !shared ? PERSON_WEIGHT : 1) * (GENERAL_RULE.test(text) ? RULE_WEIGHT : 1);
}

/** BM25, scaled so that the best entry has 1. */
function wordScores(all: Indexed[], { text, paths }: Query): Map<number, number> {
  const said = new Set(termsOf(text));
  const wanted = new Set([...new Set([...said, ...termsOf(paths.join(' '))])].slice(0, MOST_QUERY_TERMS));
  // Indexing only the query's own terms is many times faster, and gives the same scores.
  const index = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: (terms) => terms.split(' '),
    processTerm: (term) => wanted.has(term) && term,
  });
  index.addAll(all.map(({ terms }, id) => ({ id, ...terms })));
  const found = index.search([...wanted].join(' '), {
    boost: FIELD_WEIGHTS,
    boostTerm: (term) => (said.has(term) ? 1 : SCOPE_WORD_WEIGHT),
  });
  // MiniSearch multiplies by the number of terms matched, which lets a few common words beat one rare one.
  const scores = found.map(({ id, score, queryTerms }): [number, number] => [id, score / queryTerms.length]);
  const top = scores.reduce((highest, [, score]) => Math.max(highest, score), 0);
  return new Map(scores.map(([id, score]) => [id, score / top]));
}

/** By the smallest folder that an entry shares with the scope: the fewer entries lie in it, the more that says. */
function pathScores(all: Indexed[], paths: string[]): number[] {
  const scope = paths.map((path) => literalPrefix(cleanPath(path)));
  const places = [...new Set(scope.flatMap(withFolders))].slice(0, MOST_QUERY_TERMS);
  const scores = all.map(() => 0);
  for (const place of places) {
    const inside = all.flatMap(({ entry }, index) => (entry.paths.some((path) => isWithin(path, place)) ? index : []));
    const rarity = Math.log(1 + all.length / inside.length) / Math.log(1 + all.length);
    const isInScope = scope.includes(place);
    // Lying side by side in a top folder, such as src, says nothing.
    if (!isInScope && !place.includes('/')) continue;
    for (const index of inside)
      scores[index] = Math.max(scores[index] ?? 0, rarity * (isInScope ? 1 : BESIDE_SCOPE_WEIGHT));
  }
  return scores;
}

function withFolders(path: string): string[] {
  return path.split('/').map((_, index, names) => names.slice(0, index + 1).join('/'));
}

function best<Item extends Omit<Ranked, 'isFaded'>>(items: Item[], most: number): Item[] {
  return items.sort(byScore).slice(0, most);
}

function byScore(first: Omit<Ranked, 'isFaded'>, second: Omit<Ranked, 'isFaded'>): number {
  return second.score - first.score || second.entry.at - first.entry.at;
}
