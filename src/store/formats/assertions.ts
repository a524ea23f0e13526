import { runInNewContext } from 'node:vm';
import * as z from 'zod';
import { messageOf } from '../../engine/errors.ts';
import type { Manifest } from '../../engine/manifest.ts';
import { listSome } from '../../engine/text.ts';
import { suggest } from './spelling.ts';

export type Assertion = z.output<typeof assertionSchema>;
type ReadArtifact = (name: string) => string | undefined;

/** One line for each assertion that does not hold. */
export function failedAssertions(assertions: Assertion[], readArtifact: ReadArtifact, manifest: Manifest): string[] {
  const read: ReadArtifact = (name) => readArtifact(name)?.replaceAll('\r\n', '\n');
  return assertions.flatMap((assertion) => {
    const failure = whyNot(assertion, read, manifest);
    return failure ? `${assertion.id ?? assertion.type}: ${failure}` : [];
  });
}

const CALLABLES = [
  'mentions_failing_tests_before_execute',
  'mentions_manifest_expected_outputs',
  'verifier_covers_manifest_expected_outputs',
  'no_unresolved_open_caveats',
];

const NEEDED_FIELD = { regex: 'pattern', contains: 'text', section: 'heading', callable: 'name' } as const;
const REPORTS = ['plan', 'implementation-report', 'verifier-report', 'drift-report', 'critic-report'];
const PATTERN_LIMIT_MS = 1000;

export const artifactName = z
  .string()
  .regex(/^(?:[\w-]|\{task\})(?:[\w.-]|\{task\}){0,99}$/, 'must be a plain file name such as plan.md, with no folder.');

export const assertionSchema = z
  .strictObject({
    id: z.string().optional(),
    type: z.enum(['regex', 'contains', 'section', 'artifact_exists', 'callable']),
    description: z.string().optional(),
    artifact: artifactName.default('plan.md'),
    pattern: z.string().optional(),
    flags: z.string().optional(),
    min_count: z.int().min(0).optional(),
    max_count: z.int().min(0).optional(),
    text: z.string().optional(),
    heading: z.string().optional(),
    min_chars: z.int().min(0).default(1),
    name: z.string().optional(),
    args: z.unknown().optional(),
  })
  .superRefine((assertion, context) => {
    const needed = assertion.type === 'artifact_exists' ? undefined : NEEDED_FIELD[assertion.type];
    if (needed && !assertion[needed]) context.addIssue(`is of type ${assertion.type}, and needs ${needed}.`);
    try {
      compile(assertion);
    } catch (error) {
      context.addIssue({ code: 'custom', path: ['pattern'], message: `cannot be used. ${messageOf(error)}.` });
    }
  });

function whyNot(assertion: Assertion, read: ReadArtifact, manifest: Manifest): string | undefined {
  const name = assertion.type === 'callable' ? assertion.name : undefined;
  // agent-pipeline's directives may name custom functions. Such an assertion loads but always fails, so a person
  // decides.
  if (name && !CALLABLES.includes(name)) return `steplamp has no check ${name}. ${suggest(name, CALLABLES)}`;
  if (name === 'no_unresolved_open_caveats') return openCaveats(assertion.artifact, read);
  const artifact = name === 'verifier_covers_manifest_expected_outputs' ? 'verifier-report.md' : assertion.artifact;
  const text = read(artifact);
  const failure = text === undefined ? 'does not exist' : whatIsLacking(assertion, text, manifest);
  return failure && `${artifact} ${failure}`;
}

function whatIsLacking(assertion: Assertion, text: string, manifest: Manifest): string | undefined {
  const { heading = '', min_chars } = assertion;
  switch (assertion.type) {
    case 'artifact_exists':
      return undefined;
    case 'contains':
      return text.includes(assertion.text ?? '') ? undefined : `does not contain "${assertion.text}"`;
    case 'regex':
      return wrongMatchCount(assertion, text);
    case 'section': {
      const length = sectionOf(text, heading)?.length;
      if (length === undefined) return `has no section "${heading}"`;
      return length >= min_chars
        ? undefined
        : `has ${length} of the required ${min_chars} characters under "${heading}"`;
    }
    case 'callable':
      if (assertion.name === 'mentions_failing_tests_before_execute') {
        const [before = ''] = text.split(/implementation-report\.md/i, 1);
        return /failing[ -]tests?/i.test(before) ? undefined : 'does not put failing tests before the implementation';
      }
      return unmentioned(manifest.expected_outputs, text);
  }
}

/** Directives are written for Python's `re`, which spells inline flags and named groups its own way. */
function compile({ pattern = '', flags = '' }: { pattern?: string; flags?: string }): RegExp {
  const [inline = ''] = /^\(\?[ims]+\)/.exec(pattern) ?? [];
  const letters = `${inline}${flags}`
    .toLowerCase()
    .replace(/ignorecase/, 'i')
    .replace(/multiline/, 'm');
  const source = pattern.slice(inline.length).replaceAll('(?P<', '(?<');
  return new RegExp(source, `g${[...'ims'].filter((letter) => letters.includes(letter)).join('')}`);
}

function wrongMatchCount(assertion: Assertion, text: string): string | undefined {
  const { pattern, max_count, min_count = max_count === 0 ? 0 : 1 } = assertion;
  try {
    // A pattern that backtracks without end would otherwise hang the supervisor, halt key and all.
    const context = { text, pattern: compile(assertion) };
    const count: number = runInNewContext('text.match(pattern)?.length ?? 0', context, { timeout: PATTERN_LIMIT_MS });
    if (count > (max_count ?? count))
      return `has ${count} matches for /${pattern}/, but at most ${max_count} are allowed`;
    return count >= min_count ? undefined : `has ${count} of the required ${min_count} matches for /${pattern}/`;
  } catch {
    return `could not be matched against /${pattern}/ within a second`;
  }
}

/** What is under a heading, its subsections included. */
function sectionOf(text: string, heading: string): string | undefined {
  const lines = text.split('\n');
  const depthOf = (line: string): number => /^#+(?=\s)/.exec(line)?.[0].length ?? Number.POSITIVE_INFINITY;
  const titleOf = (line: string): string => line.replace(/^#+/, '').trim().toLowerCase();
  const start = lines.findIndex((line) => depthOf(line) <= 6 && titleOf(line) === titleOf(heading));
  if (start < 0) return undefined;
  const below = lines.slice(start + 1);
  const end = below.findIndex((line) => depthOf(line) <= depthOf(lines[start] ?? ''));
  return below
    .slice(0, end < 0 ? undefined : end)
    .join('\n')
    .trim();
}

function unmentioned(outputs: string[], text: string): string | undefined {
  const flatten = (words: string): string => words.toLowerCase().replace(/\s+/g, ' ');
  const body = flatten(text);
  const missing = outputs.filter((output) => !body.includes(flatten(output)));
  return missing.length > 0 ? `does not mention ${listSome(missing)}` : undefined;
}

function openCaveats(artifact: string, read: ReadArtifact): string | undefined {
  const withCaveats = [...new Set([artifact, ...REPORTS.map((report) => `${report}.md`)])].filter((name) =>
    sectionOf(read(name) ?? '', 'Open Caveats / Release Risks')
      ?.split('\n')
      .some((line) => /^\s*[-*] /.test(line) && !line.includes('INTENTIONAL DEFERRAL:')),
  );
  return withCaveats.length > 0 ? `there are open caveats in ${listSome(withCaveats)}` : undefined;
}
