import * as z from 'zod';
import { fold, nearestWord, suggest } from './spelling.ts';

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  /** In the file's own keys. */
  path: KeyPath;
  message: string;
}

interface Hints {
  /** On a mapping: a key whose entries count as the mapping's own. */
  wrapper?: string;
  /** On a mapping: other names for its keys. */
  aliases?: Record<string, string>;
  /**
   * On a mapping: keys that must never be lost to a misspelling, each with a pattern of wrong names that are refused.
   */
  guarded?: Record<string, RegExp>;
  /** On text: `- note: be careful` is a sentence, although YAML reads it as a mapping. */
  prose?: boolean;
  /** On text: a lone value for a list of these is split at its commas. */
  commaSeparated?: boolean;
}

/** Extra information on a schema about how people write its value. */
export const hints = z.registry<Hints>();

export interface Conformed {
  value: unknown;
  problems: Problem[];
  /** Turns a path in `value` into the path in the file. */
  sourceOf(path: KeyPath): KeyPath;
}

interface Walk {
  problems: Problem[];
  sources: Map<string, KeyPath>;
  isFolded(path: KeyPath): boolean;
}

interface Place {
  from: KeyPath;
  to: KeyPath;
}

type Schema = z.core.$ZodType;
type Entry = { key: string; value: unknown; from: KeyPath };

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));

/**
 * Reshapes what a person wrote into what the schema expects: keys and choices in any case, one value for a list,
 * blanks for absent values. Every scalar arrives as text, so `0.10` and `no` stay as typed where text is wanted.
 * A key that looks like a typo is a problem, and so is any unknown key of a strict object.
 * `isFolded` says whether YAML joined several unquoted lines into the text at a path.
 */
export function conform(value: unknown, schema: Schema, isFolded: Walk['isFolded']): Conformed {
  const walk: Walk = { problems: [], sources: new Map(), isFolded };
  const sourceOf = (path: KeyPath): KeyPath =>
    walk.sources.get(path.join('\0')) ?? (path.length > 0 ? sourceOf(path.slice(0, -1)) : []);
  return { value: reshape(value, schema, { from: [], to: [] }, walk), problems: walk.problems, sourceOf };
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function reshape(value: unknown, wrapped: Schema, place: Place, walk: Walk): unknown {
  walk.sources.set(place.to.join('\0'), place.from);
  const schema = unwrap(wrapped, value);
  if (schema instanceof z.ZodObject) return isMapping(value) ? reshapeMapping(value, schema, place, walk) : value;
  if (schema instanceof z.ZodArray) return reshapeList(value, schema.element, place, walk);
  if (typeof value !== 'string') return hints.get(schema)?.prose ? asSentence(value) : value;
  if (schema instanceof z.ZodNumber) return /^\s*-?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;
  if (schema instanceof z.ZodBoolean) return BOOLEANS.get(fold(value)) ?? value;
  return choicesOf(schema).find((choice) => fold(String(choice)) === fold(value)) ?? value;
}

/** The schema that decides the value's shape. */
function unwrap(schema: Schema, value: unknown): Schema {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return unwrap(def.innerType, value);
  if (def.type === 'pipe') return unwrap(def.in, value);
  if (def.type !== 'union') return schema;
  const options = def.options.map((option) => unwrap(option, value));
  const fits = (option: Schema): boolean => {
    if (option instanceof z.ZodArray) return Array.isArray(value);
    if (option instanceof z.ZodObject) return isMapping(value);
    if (typeof value !== 'string') return false;
    return option instanceof z.ZodString || choicesOf(option).some((choice) => fold(String(choice)) === fold(value));
  };
  return options.find(fits) ?? options.find((option) => option instanceof z.ZodArray) ?? schema;
}

function choicesOf(schema: Schema): unknown[] {
  return [...(schema._zod.values ?? [])];
}

function reshapeList(value: unknown, element: Schema, place: Place, walk: Walk): unknown[] {
  const { prose, commaSeparated } = hints.get(unwrap(element, value)) ?? {};
  const separator = commaSeparated ? /[,\n]/ : '\n';
  const lone = typeof value === 'string' && !prose ? value.split(separator).map((part) => part.trim()) : [value];
  const items: Entry[] = Array.isArray(value)
    ? value.map((item, index) => ({ key: '', value: item, from: [...place.from, index] }))
    : lone.map((item) => ({ key: '', value: item, from: place.from }));
  // An empty argument is an argument, but an empty entry of any other list is a leftover from a template.
  const keepsEmpty = typeof place.to.at(-1) === 'number';
  return items
    .filter((item) => (keepsEmpty ? item.value !== null : !isBlank(item.value)))
    .map((item, index) => {
      if (!prose && !commaSeparated && walk.isFolded(item.from)) {
        const message = 'runs over several lines. Start each entry with "- ", or put quotes around a long one.';
        walk.problems.push({ path: item.from, message });
      }
      return reshape(item.value, element, { from: item.from, to: [...place.to, index] }, walk);
    });
}

function reshapeMapping(value: Record<string, unknown>, schema: z.ZodObject, place: Place, walk: Walk): unknown {
  const { wrapper, aliases = {}, guarded = {} } = hints.get(schema) ?? {};
  const known = Object.keys(schema.shape);
  const names = new Map([...known.map((key) => [key, key] as const), ...Object.entries(aliases)].map(foldKey));
  const entries = entriesOf(value, place.from).flatMap((entry) =>
    wrapper && fold(entry.key) === fold(wrapper) && isMapping(entry.value) ? entriesOf(entry.value, entry.from) : entry,
  );
  const given = new Set(entries.map(({ key }) => names.get(fold(key))));
  const slipsFor = [...known.filter((key) => !given.has(key) || key in guarded), ...(wrapper ? [wrapper] : [])];
  const acceptsAnyKey = !(schema.def.catchall instanceof z.ZodNever);
  const result: Record<string, unknown> = {};

  for (const { key, value: item, from } of entries) {
    const name = names.get(fold(key));
    const report = (message: string): number => walk.problems.push({ path: from, message });
    if (name === undefined) {
      const meant = nearestWord(key, slipsFor) ?? Object.entries(guarded).find(([, like]) => like.test(fold(key)))?.[0];
      const buried = isMapping(item) && Object.keys(item).find((inner) => (names.get(fold(inner)) ?? '') in guarded);
      const [outer = '', inner] = key.split('.');
      if (inner && names.has(fold(outer)))
        report(`is not a known key. Write ${outer}: on a line, and indent ${inner}: below it.`);
      else if (meant) report(`is not a known key. Did you mean ${meant}?`);
      else if (buried) report(`is not a known key, so the ${buried} under it would be ignored. Move that up a level.`);
      else if (!acceptsAnyKey) report(`is not a known key. ${suggest(key, known)}`);
    } else if (name in result) report(`gives ${name} a second time. Merge the two.`);
    else if (!isBlank(item)) result[name] = reshape(item, schema.shape[name], { from, to: [...place.to, name] }, walk);
  }
  return result;
}

function entriesOf(mapping: Record<string, unknown>, from: KeyPath): Entry[] {
  return Object.entries(mapping).map(([key, value]) => ({ key, value, from: [...from, key] }));
}

function foldKey([key, name]: readonly [string, string]): [string, string] {
  return [fold(key), name];
}

function isBlank(value: unknown): boolean {
  return value === null || value === undefined || (typeof value === 'string' && value.trim() === '');
}

function asSentence(value: unknown): unknown {
  const parts = isMapping(value) ? Object.entries(value).map(([key, rest]) => [`${key}:`, rest ?? '']) : value;
  const isText = Array.isArray(parts) && parts.flat().every((part) => typeof part === 'string');
  return isText ? parts.map((part) => [part].flat().join(' ').trim()).join('\n') : value;
}
