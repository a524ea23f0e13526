import { resolve } from 'node:path';
import type { PolicyResult } from '../../engine/evidence.ts';
import type { ScopeLock } from '../../store/formats/scope-lock.ts';
import { readProjectText } from '../disk.ts';
import { textOf } from '../file-version.ts';
import { askGit } from '../git.ts';
import type { Versions } from '../snapshot/history.ts';
import { readCitation } from './citations.ts';
import { mentions, sectionsOf } from './prose.ts';
import { judged, skipped } from './result.ts';

const DOCUMENT = /\.(?:md|mdx|rst|adoc|txt)$|(?:^|\/)(?:README|CHANGELOG|NEWS)$/i;
const DEFERRED =
  /\b(?:not|no|never|without|later|future|deferred|planned|postponed|excludes?|after|out of scope)\b|n't\b/i;

/** The three checks that keep a run on its rung of the release plan. */
export async function rungChecks(
  root: string,
  lock: ScopeLock | undefined,
  versions: readonly Versions[],
): Promise<PolicyResult[]> {
  const checks = { scope_lock: disagreements, rung_file_ownership: laterWork, release_docs_consistency: falseCredits };
  return Promise.all(
    Object.entries(checks).map(async ([name, findFaults]) =>
      lock ? judged(name, await findFaults(lock, versions, root)) : skipped(name, 'The run has no scope lock.'),
    ),
  );
}

function disagreements(lock: ScopeLock, _versions: readonly Versions[], root: string): string[] {
  const { path } = readCitation(lock.canonical_source);
  const plan = readProjectText(resolve(root, path));
  if (plan === undefined) return [`SCOPE_CONFLICT: ${path} does not exist`];
  const section = sectionsOf(plan, (heading) => namesRung(heading, lock)).join('\n');
  if (!section) return [`SCOPE_CONFLICT: ${path} has no heading for rung ${lock.current_rung}`];
  return [lock.rung_title, lock.proves, ...lock.required_modules, ...lock.scope_bullets, ...lock.exit_criteria]
    .filter((claim) => claim && !mentions(section, claim))
    .map((claim) => `SCOPE_CONFLICT: rung ${lock.current_rung} in ${path} does not say "${claim}"`);
}

async function laterWork(lock: ScopeLock, versions: readonly Versions[], root: string): Promise<string[]> {
  const paths = versions.filter(({ after }) => after).map(({ path }) => path);
  const log = ['log', '-1', '--no-show-signature', '--format=%s', '--name-only', '--relative', '-z'];
  const [subject = '', ...committed] = (await askGit(log, { cwd: root }))?.split(/\0\n?/) ?? [];
  // A commit that touches none of the run's files is from before it.
  const changed = new Set(paths);
  const texts = committed.some((path) => changed.has(path)) ? [...paths, `The commit "${subject}"`] : paths;
  return texts.flatMap((text) =>
    laterTermsIn(text, lock).map((term) => `${text} names "${term}", which needs a replan`),
  );
}

function falseCredits(lock: ScopeLock, versions: readonly Versions[]): string[] {
  return versions
    .filter(({ path }) => DOCUMENT.test(path))
    .flatMap(({ path, before, after }) => {
      const old = new Set(textOf(before).split('\n'));
      const underRung = new Set(
        sectionsOf(textOf(after), (heading) => namesRung(heading, lock)).flatMap((section) => section.split('\n')),
      );
      return textOf(after)
        .split('\n')
        .flatMap((line, at) => {
          if (old.has(line) || DEFERRED.test(line) || !(underRung.has(line) || namesRung(line, lock))) return [];
          return laterTermsIn(line, lock).map(
            (term) => `${path}:${at + 1} credits "${term}" to rung ${lock.current_rung}`,
          );
        });
    });
}

function namesRung(text: string, { current_rung }: ScopeLock): boolean {
  const rung = current_rung.replace(/^v(?=\d)/i, '');
  return mentions(text, rung) || mentions(text, `${rung}.0`);
}

/** Finds `invoice` in `InvoiceList.tsx` and `invoices/` too. A term inside an allowed one does not count. */
function laterTermsIn(text: string, lock: ScopeLock): string[] {
  const spaced = `${text} ${text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')}`;
  const names = (term: string): boolean => ['', 's', 'es'].some((ending) => mentions(spaced, term + ending));
  const allowed = lock.allowed_feature_terms.filter(names);
  return lock.forbidden_feature_terms_without_replan.filter(
    (term) => names(term) && !allowed.some((phrase) => mentions(phrase, term)),
  );
}
