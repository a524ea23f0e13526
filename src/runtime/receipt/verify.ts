import { existsSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { type Argv, sameCommand } from '../../engine/manifest.ts';
import { isWithin } from '../../engine/paths.ts';
import { compileScope } from '../../engine/scope.ts';
import { listSome, plural } from '../../engine/text.ts';
import { holdsMask } from '../../judge/redact-values.ts';
import { type Config, configSchema } from '../../store/formats/config.ts';
import { parseYaml } from '../../store/formats/yaml-file.ts';
import { HOME_NAME } from '../../store/project.ts';
import { topOf } from '../../workspace/commit/read-files.ts';
import { uncommittedPaths } from '../../workspace/commit/status.ts';
import { realPathOf } from '../../workspace/disk.ts';
import { askGit } from '../../workspace/git.ts';
import type { Claims } from './claims.ts';
import { type Covered, findCovered } from './covered.ts';
import { holdsReceipt, unseal } from './envelope.ts';
import { Findings } from './findings.ts';
import { rerunChecks } from './rerun.ts';

export interface Verification {
  /** The commit that the checks ran on. */
  commit: string;
  confirmed: string[];
  /** Claims that turned out false, or that had to be checked and could not be. */
  failed: string[];
  unchecked: string[];
}

export interface VerifyOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Where the receipt was read from, which is no reason to call the checkout dirty. */
  path?: string;
  /** Throws unless these commands may run. The config does not list them, or no default branch has one to be trusted. */
  allow(commands: Argv[], hasDefaultBranch: boolean): Promise<void>;
  onRunning(argv: Argv): void;
}

interface Subject {
  claims: Claims;
  covered: Covered;
  root: string;
  /** From `root`. */
  changed: string[];
  /** The committed receipt's path, from the repository's top. */
  receipt?: string;
}

const MOST_DOCUMENTS_READ = 50;
const FROM_JOURNAL =
  'Who approved the scope, and the decisions, reviews, untested lines and cost: only the journal of the run records those.';

/** Tests a receipt's claims against the clone at `cwd`. It needs no key, journal or model, and changes no file. */
export async function verifyReceipt(document: string, options: VerifyOptions): Promise<Verification> {
  const claims = unseal(document);
  const top = topOf(realPathOf(options.cwd) ?? options.cwd);
  if (!top) throw new Refusal('Run this in a clone of the repository that the receipt is about.');
  const root = join(top, claims.folder);
  const hasRoot = isWithin(relative(top, realPathOf(root) ?? '/'), '.');
  // In a large project this takes longer than all the other questions to git, which are asked meanwhile.
  const dirty = hasRoot ? uncommittedPaths(root) : Promise.resolve([]);
  dirty.catch(() => {});
  const covered = await findCovered(top, claims, options.env.GITHUB_BASE_REF);
  if (!hasRoot) throw new Refusal(`The receipt is about the folder ${claims.folder}, which this clone lacks.`);

  const findings = new Findings();
  const receipt = await committedReceipt(top, covered, claims);
  const paths = covered.paths.filter((path) => path !== receipt);
  const changed = [...new Set(paths)].map((path) => relative(root, join(top, path)));
  checkCommits({ claims, covered, root, changed, receipt }, findings);
  if (claims.checks.length === 0)
    findings.failed.push('The receipt names no check, so nothing shows that the work is right.');
  else if (!claims.isProven) findings.failed.push('The receipt itself says that the work is not proven.');
  // Code that has already failed the cheap checks is not worth running.
  if (findings.failed.length === 0) {
    const config = await configAt(top, covered.trusted, claims.folder);
    const listed = [...config.checks, ...config.policy];
    const unlisted = claims.checks.filter((argv) => !listed.some((each) => sameCommand(each, argv)));
    if (claims.checks.some(holdsMask))
      throw new Refusal('A check in the receipt held a secret, which was masked, so it cannot be run from here.');
    if (unlisted.length > 0) await options.allow(unlisted, covered.trusted !== undefined);
    await rerunChecks({ ...options, top, root, claims, covered, changed, dirty, config }, findings);
  }
  const { confirmed, failed, unchecked } = findings;
  return { commit: covered.tip, confirmed, failed, unchecked: [...unchecked, FROM_JOURNAL] };
}

export function describeVerification({ commit, confirmed, failed, unchecked }: Verification): string[] {
  const marked = (glyph: string, lines: string[]): string[] =>
    lines.map((line) => `  ${glyph} ${line.replaceAll('\n', '\n    ')}`);
  return [
    `${failed.length > 0 ? 'Not verified' : 'Verified'} at ${commit.slice(0, 10)}`,
    ...marked('✓', confirmed),
    ...marked('×', failed),
    'Could not check:',
    ...marked('?', unchecked),
  ];
}

/** Committing the receipt does not widen the change. It is known by its content, since its name proves nothing. */
async function committedReceipt(cwd: string, { tip, unnamed }: Covered, claims: Claims): Promise<string | undefined> {
  const documents = [...new Set(unnamed.flatMap(({ paths }) => paths))].filter((path) =>
    /\.(?:md|markdown|txt)$/i.test(path),
  );
  for (const path of documents.slice(0, MOST_DOCUMENTS_READ)) {
    const text = await askGit(['cat-file', 'blob', `${tip}:${path}`], { cwd });
    if (text && holdsReceipt(text, claims)) return path;
  }
  return undefined;
}

function checkCommits({ claims, covered, root, changed, receipt }: Subject, findings: Findings): void {
  const { commits, unnamed, uncovered } = covered;
  const submodules = commits.flatMap((commit) => commit.submodules);
  const short = (list: { id: string }[]): string => listSome(list.map(({ id }) => id.slice(0, 10)));
  if (claims.scope) {
    const { allowed, forbidden, added } = claims.scope;
    const rules = { allowed_paths: allowed, forbidden_paths: forbidden, target_repos: [] };
    const scope = compileScope(rules, added, (path) => existsSync(join(root, path)));
    const isSubmoduleInScope = (path: string): boolean =>
      submodules.includes(posix.join(claims.folder, path)) && allowed.some((entry) => entry.startsWith(`${path}/`));
    const outside = changed.filter((path) => scope.standingOf(path) !== 'allowed' && !isSubmoduleInScope(path));
    findings.check(
      outside.length === 0,
      `${plural(changed.length, 'file')} changed in ${plural(commits.length, 'commit')}, within the stated scope: ${listSome([...allowed, ...added], 20)}`,
      `The commits change files outside the stated scope: ${listSome(outside, 20)}`,
    );
  } else findings.unchecked.push('The scope: the receipt states none.');

  const isElsewhere = (path: string): boolean =>
    !changed.includes(path) &&
    (!isWithin(posix.join(claims.folder, path), '.') ||
      submodules.some((dir) => posix.join(claims.folder, path).startsWith(`${dir}/`)));
  const claimed = claims.files.map(({ path }) => path);
  const missing = claimed.filter((path) => !changed.includes(path) && !isElsewhere(path));
  if (missing.length > 0)
    findings.failed.push(
      `The receipt lists files that no commit changes: ${listSome(missing, 20)}${unnamed.length === commits.length ? '. Is its branch checked out?' : ''}`,
    );
  const unlisted = claims.fileCount > claimed.length ? [] : changed.filter((path) => !claimed.includes(path));
  if (unlisted.length > 0)
    findings.unchecked.push(`Why these changed, which the receipt does not list: ${listSome(unlisted, 20)}`);
  if (claimed.some(isElsewhere))
    findings.unchecked.push(`Files in other repositories: ${listSome(claimed.filter(isElsewhere))}`);
  const extra = unnamed.filter((commit) => !commit.paths.every((path) => path === receipt));
  if (extra.length > 0 && claims.commits.length > 0)
    findings.unchecked.push(
      `Whether the run made ${short(extra)}, which the receipt does not name. The scope and checks cover them.`,
    );
  if (uncovered.length > 0)
    findings.unchecked.push(
      `The scope of ${short(uncovered)}, which are on the branch and not the run's. They change ${listSome([...new Set(uncovered.flatMap(({ paths }) => paths))])}.`,
    );
}

/** Reads the config from the base commit. The branch's own config could list any command as trusted. */
async function configAt(cwd: string, commit: string | undefined, folder: string): Promise<Config> {
  for (const name of commit ? ['config.yaml', 'config.yml'] : []) {
    const path = `${folder}${HOME_NAME}/${name}`;
    const text = await askGit(['cat-file', 'blob', `${commit}:${path}`], { cwd });
    if (text !== undefined) return parseYaml(text, configSchema, `${path} in ${commit?.slice(0, 10)}`);
  }
  return configSchema.parse({});
}
