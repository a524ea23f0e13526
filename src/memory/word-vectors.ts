import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../store/package-root.ts';

/** The build writes the table here, under the package's root: one line of stems, then a row of bytes for each. */
export const WORD_VECTORS = 'dist/word-vectors.bin';
export const DIMENSIONS = 64;
/** The signed byte that stands for 1. */
export const UNIT = 127;

interface Table {
  rows: Map<string, number>;
  values: Int8Array;
}

let table: Table | undefined;

/** Words that mean something similar point the same way. Only common English words have a vector; others add nothing. */
export function addWord(target: Float32Array, stem: string): void {
  const { rows, values } = loadTable();
  const row = rows.get(stem);
  if (row === undefined) return;
  for (let index = 0; index < DIMENSIONS; index++)
    target[index] = (target[index] as number) + (values[row * DIMENSIONS + index] as number);
}

export function encodeTable(vectors: Map<string, Float32Array>): Buffer {
  return Buffer.concat([Buffer.from(`${[...vectors.keys()].join(' ')}\n`), ...[...vectors.values()].map(toBytes)]);
}

/** For a vector that is no longer than 1. */
export function toBytes(vector: Float32Array): Buffer {
  return Buffer.from(new Int8Array(vector.map((value) => Math.round(value * UNIT))).buffer);
}

export function dot(first: Float32Array, second: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < first.length; index++) sum += (first[index] as number) * (second[index] as number);
  return sum;
}

/** Changes `target`, and gives it back. */
export function add(target: Float32Array, vector: Float32Array, weight: number): Float32Array {
  for (let index = 0; index < target.length; index++)
    target[index] = (target[index] as number) + weight * (vector[index] as number);
  return target;
}

/** Scales `vector` to length 1, unless it is all zeros, and gives it back. */
export function toUnit(vector: Float32Array): Float32Array {
  return add(vector, vector, 1 / (Math.sqrt(dot(vector, vector)) || 1) - 1);
}

function loadTable(): Table {
  if (table) return table;
  const file = readFileSync(join(PACKAGE_ROOT, WORD_VECTORS));
  const end = file.indexOf('\n');
  const rows = new Map<string, number>();
  for (const stem of file.toString('latin1', 0, end).split(' ')) rows.set(stem, rows.size);
  table = { rows, values: new Int8Array(file.subarray(end + 1)) };
  return table;
}
