import * as z from 'zod';
import { formatCommand, whyCannotFail } from '../../engine/argv.ts';
import { plural } from '../../engine/text.ts';
import { bullets, code, joinBlocks, section } from './markdown.ts';

export const RECEIPT_FORMAT = 1;

const word = z
  .string()
  .max(10_000)
  .regex(/^[^\0]*$/);
const words = z.array(word).max(10_000);
const commitId = z.string().regex(/^(?:[\da-f]{40}|[\da-f]{64})$/);
const commit = z.object({ id: commitId, subject: word });
const count = z.int().min(0);

/** The part of a receipt that `verify` can test. A long list is cut short, and its count says how long it was. */
export const claimsSchema = z.object({
  format: z.literal(RECEIPT_FORMAT),
  /** The project's folder in its repository: empty, or ending in `/`. */
  folder: word.regex(/^(?:(?!\.\.?\/)[^/]+\/)*$/),
  branch: word.optional(),
  /** The commit before the work. Absent outside git, and before a repository's first commit. */
  base: commitId.optional(),
  commits: z.array(commit).max(10_000),
  /** Commits among the run's that came from elsewhere, and are not on the default branch. */
  others: z.array(commit).max(10_000),
  scope: z.object({ allowed: words, forbidden: words, added: words }).optional(),
  files: z.array(z.object({ path: word, kind: z.enum(['added', 'modified', 'deleted', 'mode']) })).max(10_000),
  fileCount: count,
  isProven: z.boolean(),
  checks: z.array(z.array(word).min(1).max(1000)).max(1000),
  tests: z.object({ passed: count, fixed: words, fixedCount: count, alreadyFailing: words }).optional(),
});

export type Claims = z.output<typeof claimsSchema>;

const FAILING_SHOWN = 20;

/**
 * The claims as a reader sees them. `verify` renders them again to see that the text says what the data says, so any
 * change to this wording needs a new RECEIPT_FORMAT.
 */
export function renderClaims(claims: Claims): string {
  const { checks, tests, files, fileCount, commits, others, scope, isProven } = claims;
  const commands = checks.map(
    (argv) => `${code(formatCommand(argv))}${whyCannotFail(argv) ? ' (**cannot fail**)' : ''}`,
  );
  const listed = (lead: string, items: string[], most?: number, total?: number): string | false =>
    items.length > 0 && `${lead}\n\n${bullets(items, most, total)}`;
  const named = (list: Claims['commits']): string[] =>
    list.map(({ id, subject }) => `${id.slice(0, 10)} ${code(subject)}`);
  const outcome = tests?.alreadyFailing.length ? 'show no new failure' : 'pass';
  return joinBlocks(
    section(
      'Tests',
      checks.length === 0 && 'No check was run, so the work is only claimed.',
      listed(
        isProven
          ? `These checks ${outcome}${tests ? `, with ${plural(tests.passed, 'test')} passing` : ''}:`
          : '**Not proven.** The checks are:',
        commands,
      ),
      listed(
        'These tests fail without the change, and pass with it:',
        tests?.fixed.map(code) ?? [],
        undefined,
        tests?.fixedCount,
      ),
      listed('These were failing before, and still are:', tests?.alreadyFailing.map(code) ?? [], FAILING_SHOWN),
    ),
    section(
      'Changes',
      bullets(
        files.map(({ path, kind }) => `${code(path)} ${kind}`),
        undefined,
        fileCount,
      ),
      listed('Commits:', named(commits)),
      listed('Other commits on the branch, which this receipt does not cover:', named(others)),
    ),
    section(
      'Scope',
      scope
        ? bullets(
            Object.entries({
              Allowed: scope.allowed,
              Forbidden: scope.forbidden,
              'Added by a person': scope.added,
            }).flatMap(([name, entries]) => (entries.length > 0 ? `${name}: ${entries.map(code).join(', ')}` : [])),
          )
        : 'No manifest was approved.',
    ),
  );
}
