import { add, addWord, DIMENSIONS, dot, toBytes, toUnit, UNIT } from './word-vectors.ts';

/** With few entries, their average says little about the project. It is taken as if this many empty ones were added. */
const SMOOTHING = 20;

/** The direction that some stems point in together, as text that can be stored. */
export function meaningOf(stems: string[]): string {
  return toBytes(embed(stems)).toString('base64');
}

/** How alike each of `meanings` is to the query's stems, from -1 to 1. */
export function meaningScores(meanings: string[], query: string[]): number[] {
  const wanted = embed([...new Set(query)]);
  if (dot(wanted, wanted) === 0) return meanings.map(() => 0);
  const bytes = Buffer.alloc(meanings.length * DIMENSIONS);
  for (const [index, meaning] of meanings.entries()) bytes.write(meaning, index * DIMENSIONS, 'base64');
  const values = new Float32Array(new Int8Array(bytes.buffer));
  const vectors = meanings.map((_, index) => values.subarray(index * DIMENSIONS, (index + 1) * DIMENSIONS));
  // All of a project's entries are about that project. What is left without their average tells them apart.
  const average = new Float32Array(DIMENSIONS);
  for (const vector of vectors) add(average, vector, 1 / (vectors.length + SMOOTHING));
  toUnit(add(wanted, average, -1 / UNIT));
  return vectors.map((vector) => dot(wanted, add(vector, average, -1)) / (Math.sqrt(dot(vector, vector)) || 1));
}

function embed(stems: string[]): Float32Array {
  const sum = new Float32Array(DIMENSIONS);
  for (const stem of stems) addWord(sum, stem);
  return toUnit(sum);
}
