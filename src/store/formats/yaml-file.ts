import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  stringify,
  visit,
} from 'yaml';
import type { z } from 'zod';
import { messageOf, Refusal } from '../../engine/errors.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { conform, isMapping, type KeyPath, type Problem } from './conform.ts';
import { suggest } from './spelling.ts';
import { readTextFile, refuseOversize } from './text-file.ts';

const MOST_ALIASES = 100;
const MOST_PROBLEMS_SHOWN = 5;

const QUOTE_IT = 'Put quotes around a value that holds ": " or starts with one of * ! & [ { @ ` %.';
/** YAML reads a JavaScript comment as the start of the next key, which would then be unknown and ignored. */
const JS_COMMENT = /^\/[/*]/;
const NO_JS_COMMENTS = 'Comments that start with // or /* are not allowed here. Use # instead.';
const SYNTAX_ADVICE: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces, not tabs.',
  MULTIPLE_DOCS: 'The file holds more than one document. Remove the --- between them.',
  BAD_DQ_ESCAPE: 'A backslash is special inside double quotes. Use / or single quotes.',
  RESOURCE_EXHAUSTION: 'The file is nested too deeply.',
};

export function readYamlFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  return parseYaml(readTextFile(path), schema, path);
}

/** Reads YAML or JSON as a person writes it. Throws a Refusal with a `label:line: what is wrong` line for each fault. */
export function parseYaml<Schema extends z.ZodType>(text: string, schema: Schema, label: string): z.output<Schema> {
  return openYaml(text, label).as(schema);
}

/** YAML as a person would write it: no folded lines, and no anchors. */
export function formatYaml(
  value: unknown,
  replacer: ((key: unknown, value: unknown) => unknown) | null = null,
): string {
  return stringify(value, replacer, { lineWidth: 0, aliasDuplicateObjects: false });
}

export interface YamlFile {
  /** Every scalar in it is text or null. */
  raw: Record<string, unknown>;
  as<Schema extends z.ZodType>(schema: Schema): z.output<Schema>;
}

/** For a file whose content decides which schema applies. */
export function openYaml(source: string, label: string): YamlFile {
  refuseOversize(Buffer.byteLength(source), label);
  const text = withoutPasteMarks(source);
  const lineCounter = new LineCounter();
  const options = { schema: 'failsafe', merge: true, prettyErrors: false, uniqueKeys: false, lineCounter } as const;
  const document = parseDocument(text, { ...options, customTags: ['null'], logLevel: 'error' });
  const at = (offset: number, message: string): string =>
    `${label}:${lineCounter.linePos(offset).line}: ${clip(oneLine(message), 500)}`;

  const fault = syntaxFault(document, text) ?? structureFault(document);
  if (fault) throw new Refusal(at(...fault));
  const raw = expand(document, label);

  function isFolded(path: KeyPath): boolean {
    const node = document.getIn(path, true);
    return isScalar(node) && node.type === 'PLAIN' && text.slice(node.range?.[0], node.range?.[1]).includes('\n');
  }

  function refuse(problems: Problem[]): never {
    const lines = problems
      .slice(0, MOST_PROBLEMS_SHOWN)
      .map(({ path, message }) => at(offsetOf(document, path), `${nameOf(path)} ${message}`));
    const more = problems.length - lines.length;
    throw new Refusal([...lines, ...(more > 0 ? [`…and ${more} more.`] : [])].join('\n'));
  }

  return {
    raw,
    as(schema) {
      const { value, problems, sourceOf } = conform(raw, schema, isFolded);
      if (problems.length > 0) refuse(problems);
      const result = schema.safeParse(value, { error: explainIssue });
      if (result.success) return result.data;
      return refuse(result.error.issues.flatMap(innermost).map((issue) => locate(issue, sourceOf)));
    },
  };
}

/** Removes what pasting from a web page or chat leaves behind. An invisible character in a path would match no file. */
function withoutPasteMarks(source: string): string {
  const text = source
    .replace(/[\uFEFF\u200B]/g, '')
    .replaceAll('\u00A0', ' ')
    .replace(/\r\n?/g, '\n');
  return text.trimStart().startsWith('```') ? text.replace(/^```\w* *$/gm, '') : text;
}

type Fault = [offset: number, message: string];

function syntaxFault({ errors, warnings }: Document, text: string): Fault | undefined {
  // An unknown tag is only a warning, but `- !src/keys` would then be read as nothing.
  const error = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (!error) return undefined;
  if (JS_COMMENT.test(text.slice(error.pos[0]))) return [error.pos[0], NO_JS_COMMENTS];
  const general = `This is not valid YAML (${error.message}). Check the indentation. ${QUOTE_IT}`;
  return [error.pos[0], SYNTAX_ADVICE[error.code] ?? general];
}

/** Finds duplicate keys, bad aliases and JavaScript comments. The library's checks are quadratic, or name no line. */
function structureFault(document: Document): Fault | undefined {
  const anchors = new Set<string | undefined>();
  const faults: Fault[] = [];
  let aliases = 0;
  visit(document, {
    Node(_, node) {
      const offset = node.range?.[0] ?? 0;
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) faults.push([offset, `Put quotes around *${node.source}.`]);
      else if (++aliases > MOST_ALIASES) faults.push([offset, `A file may use at most ${MOST_ALIASES} aliases.`]);
      const keys = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (key.type === 'PLAIN' && JS_COMMENT.test(key.source ?? ''))
          faults.push([key.range?.[0] ?? 0, NO_JS_COMMENTS]);
        if (keys.has(key.value)) faults.push([key.range?.[0] ?? 0, `${key.source} is given twice. Merge the two.`]);
        keys.add(key.value);
      }
      return faults.length > 0 ? visit.BREAK : undefined;
    },
  });
  return faults[0];
}

function expand(document: Document, label: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MOST_ALIASES }) ?? {};
  } catch (error) {
    throw new Refusal(`${label}: its aliases cannot be expanded (${messageOf(error)}). Write the values out.`);
  }
  if (isMapping(value)) return value;
  throw new Refusal(`${label}:1: Expected lines of the form "key: value", with a space after the colon.`);
}

/** Where the deepest part of `path` that the file has begins. */
function offsetOf(document: Document, path: KeyPath): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const [parent, last] = [document.getIn(path.slice(0, -1), true), path.at(-1)];
  const key = isMap(parent) && parent.items.find((pair) => isScalar(pair.key) && pair.key.value === last)?.key;
  const node = isSeq(parent) ? parent.items[Number(last)] : key;
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

function nameOf(path: KeyPath): string {
  const key = clip(String(path.findLast((part) => typeof part === 'string') ?? 'The file'), 80);
  return typeof path.at(-1) === 'number' ? `${key}: this entry` : key;
}

const MISSING = 'is missing.';
const KINDS: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a mapping of keys to values',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

function explainIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return MISSING;
  const typed = typeof issue.input === 'string' ? `"${clip(issue.input, 80)}"` : undefined;
  const found = typed ?? (Array.isArray(issue.input) ? 'a list' : isMapping(issue.input) ? 'a mapping' : issue.input);
  const advice = isMapping(issue.input) ? ' Put quotes around text that holds ": ".' : '';
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}, not ${found}.${advice}`;
    case 'invalid_value':
      return `cannot be ${found}. ${suggest(typed ? String(issue.input) : '', issue.values.map(String))}`;
    case 'invalid_union':
      return `cannot be ${found}.${advice}`;
    case 'too_small':
      return issue.origin === 'number' ? `must be at least ${issue.minimum}.` : 'must not be empty.';
    case 'too_big':
      return issue.origin === 'number' ? `must be at most ${issue.maximum}.` : `is over its limit of ${issue.maximum}.`;
    default:
      return undefined;
  }
}

/**
 * For a failed union, picks the errors of the branch that matches the value's shape, since those are the useful ones.
 */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const branch = issue.errors.find((issues) => issues.some(({ path, code }) => path.length > 0 || code === 'custom'));
  return branch?.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function locate({ path, message }: z.core.$ZodIssue, sourceOf: (path: KeyPath) => KeyPath): Problem {
  return { path: message === MISSING ? [...sourceOf(path), ...path.slice(-1)] : sourceOf(path), message };
}
