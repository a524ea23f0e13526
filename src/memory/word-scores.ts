import MiniSearch from 'minisearch';
import { termsOf } from './terms.ts';

/** An entry's stems, with spaces between them. */
export type Fields = Record<keyof typeof FIELD_WEIGHTS, string>;

interface Search {
  text: string;
  /** Further words, which count for less. */
  context?: string;
}

const FIELD_WEIGHTS = { text: 1, task: 0.5, paths: 0.4 };
const MOST_TERMS = 200;
const CONTEXT_WEIGHT = 0.5;

/** For each search, each entry's BM25 score, scaled so that the best has 1. */
export function wordScores(entries: Fields[], searches: Search[]): number[][] {
  const weighted = searches.map(termWeights);
  const wanted = new Set(weighted.flatMap((weights) => [...weights.keys()]));
  // Indexing only the terms that are searched for is many times faster, and gives the same scores.
  const index = new MiniSearch({
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: (terms) => terms.split(' '),
    processTerm: (term) => wanted.has(term) && term,
  });
  index.addAll(entries.map((fields, id) => ({ id, ...fields })));
  // One term at a time, since MiniSearch multiplies by the number of terms matched, which favours common words.
  const found = new Map([...wanted].map((term) => [term, index.search(term, { boost: FIELD_WEIGHTS })]));
  return weighted.map((weights) => {
    const scores = entries.map(() => 0);
    for (const [term, weight] of weights)
      for (const { id, score } of found.get(term) ?? []) scores[id] = (scores[id] ?? 0) + weight * score;
    const top = scores.reduce((highest, score) => Math.max(highest, score), 0);
    return scores.map((score) => score / (top || 1));
  });
}

function termWeights({ text, context = '' }: Search): Map<string, number> {
  const said = new Set(termsOf(text));
  const terms = [...new Set([...said, ...termsOf(context)])].slice(0, MOST_TERMS);
  return new Map(terms.map((term) => [term, said.has(term) ? 1 : CONTEXT_WEIGHT]));
}
