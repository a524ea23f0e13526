import MiniSearch from 'minisearch';
import { cleanPath, literalPrefix } from '../engine/paths.ts';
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
const PATH_WEIGHT = 0.6;
const HIT_WEIGHT = 0.7;
const PERSON_WEIGHT = 1.25;
const FADED_WEIGHT = 0.25;

export function indexed(entry: Entry): Indexed {
  const stems = (text: string): string => termsOf(text).join(' ');
  const { text, about = '', task, paths } = entry;
  return { entry, terms: { text: stems(`${text} ${about}`), task: stems(task), paths: stems(paths.join(' ')) } };
}

/** The best `most` of the entries that share words or files with the query. */
export function rank(all: Indexed[], query: Query, exists: (path: string) => boolean, most: number): Ranked[] {
  const byWords = wordScores(all, query.text);
  const wanted = query.paths.map((path) => literalPrefix(cleanPath(path)));
  const { hits = [] } = query;
  const scored = all.flatMap(({ entry }, index) => {
    const hit = hits.indexOf(entry.id);
    const relevance =
      (byWords.get(index) ?? 0) +
      PATH_WEIGHT * nearness(entry.paths, wanted) +
      (hit < 0 ? 0 : HIT_WEIGHT / (1 + hit / 2));
    const weight = entry.author === 'person' && !entry.shared ? PERSON_WEIGHT : 1;
    return relevance > 0 ? { entry, score: relevance * weight } : [];
  });
  // Fading only lowers a score, so the disk is asked about the front of the list alone.
  return best(scored, most * 5)
    .map(({ entry, score }) => {
      const isFaded = entry.paths.length > 0 && !entry.paths.some(exists);
      return { entry, isFaded, score: isFaded ? score * FADED_WEIGHT : score };
    })
    .sort(byScore)
    .slice(0, most);
}

/** BM25, scaled so that the best entry has 1. */
function wordScores(all: Indexed[], text: string): Map<number, number> {
  const wanted = new Set([...new Set(termsOf(text))].slice(0, MOST_QUERY_TERMS));
  // Indexing only the query's own terms is many times faster, and gives the same scores.
  const index = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: (terms) => terms.split(' '),
    processTerm: (term) => wanted.has(term) && term,
  });
  index.addAll(all.map(({ terms }, id) => ({ id, ...terms })));
  const found = index.search([...wanted].join(' '), { boost: FIELD_WEIGHTS });
  // MiniSearch multiplies by the number of terms matched, which lets a few common words beat one rare one.
  const scores = found.map(({ id, score, queryTerms }): [number, number] => [id, score / queryTerms.length]);
  const top = scores.reduce((highest, [, score]) => Math.max(highest, score), 0);
  return new Map(scores.map(([id, score]) => [id, score / top]));
}

/** 1 for the same file, and less the further up the tree the two part. */
function nearness(own: string[], wanted: string[]): number {
  let nearest = 0;
  for (const path of own) {
    for (const other of wanted) {
      let end = 0;
      while (end < path.length && path[end] === other[end]) end++;
      if (end === path.length && end === other.length) return 1;
      const isInside = (end === other.length && path[end] === '/') || (end === path.length && other[end] === '/');
      const depth = path.slice(0, end).split('/').length - Number(!isInside);
      // Sharing only a top folder, such as src, says little; lying side by side in one says nothing.
      nearest = Math.max(nearest, isInside ? Math.min(0.3 * depth, 0.8) : Math.min(0.3 * (depth - 1), 0.5));
    }
  }
  return nearest;
}

function best<Item extends Omit<Ranked, 'isFaded'>>(items: Item[], most: number): Item[] {
  return items.sort(byScore).slice(0, most);
}

function byScore(first: Omit<Ranked, 'isFaded'>, second: Omit<Ranked, 'isFaded'>): number {
  return second.score - first.score || second.entry.at - first.entry.at;
}
