import { posix } from 'node:path';
import type { ProofRecord } from '../../engine/run.ts';
import { codeOfTree } from '../../engine/tree-id.ts';
import { runWithout } from '../../evidence/needed-files.ts';
import { textOf } from '../../workspace/file-version.ts';
import { type IgnoredChange, ignoredChangesSince } from '../../workspace/ignored-changes.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { inTurn, mayRepeat, type ProofSetting } from './command-turn.ts';
import { remembered, savedResults } from './saved-results.ts';

/** The files that changed during the run, that the proofs need, and that git would leave out of a commit. */
export async function uncommittedInputs(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  changes: Versions[],
): Promise<string[]> {
  const { run, workspace, store } = handle;
  if (proofs.length === 0 || run.pinnedAt === undefined) return [];
  const startsOf = (some: ProofRecord[]): number[] => some.flatMap(({ startedAt }) => startedAt ?? []);
  const unrecorded = proofs.filter(({ log }) => !run.proofs.some((each) => each.log === log));
  // What was written while a check ran is its output, and what was written later cannot have helped it.
  const until = Math.min(Math.max(...startsOf(proofs)), ...startsOf(unrecorded));
  const isInput = ({ at }: IgnoredChange): boolean =>
    at < until && !run.proofTimes.some(([from, to]) => at >= from && at <= to);
  const { patched, others } = await ignoredChangesSince(workspace.root, run.pinnedAt, {
    skip: [store.project.home, store.project.runsDir],
    written: run.knownWrites,
  });
  const candidates = others.filter(isInput);
  const needed = candidates.length > 0 ? await neededAmong(handle, setting, proofs, changes, candidates) : [];
  // The installed original of a patched file is gone, so the tests cannot be tried without the patch.
  return [...patched.filter(isInput).map(({ path }) => path), ...needed];
}

async function neededAmong(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  changes: Versions[],
  candidates: IgnoredChange[],
): Promise<string[]> {
  const { workspace } = handle;
  const paths = candidates.map(({ path }) => path);
  const mentioned = mentionedIn(proofs, changes, paths);
  let isMeasured = proofs.some(({ tests }) => tests);
  for (const { argv, tree } of proofs.filter(({ tests }) => tests)) {
    const now = savedResults(handle, argv, tree)?.report;
    const ran =
      now && mayRepeat(handle, argv)
        ? await remembered(handle, ['without', argv, codeOfTree(tree), candidates], () =>
            inTurn(
              handle,
              setting,
              { label: 'without-ignored', argv, purpose: 'without the new ignored files' },
              ({ options }) => runWithout({ workspace, argv, to: tree, now, options, paths }),
            ),
          )
        : undefined;
    if (ran?.kind !== 'measured') isMeasured = false;
    else if (ran.failing.length > 0) return [...new Set([...mentioned, ...paths])];
  }
  return isMeasured ? [] : mentioned;
}

/** The files that a command or a changed file refers to. This stands in where the checks cannot be tried without them. */
function mentionedIn(proofs: ProofRecord[], changes: Versions[], paths: string[]): string[] {
  const texts = changes.filter(({ path }) => !path.endsWith('.gitignore')).map(({ after }) => textOf(after));
  const text = [...proofs.flatMap(({ argv }) => argv), ...texts].join('\n');
  return paths.filter((path) => {
    const { dir, name, base } = posix.parse(path);
    const folder = posix.basename(dir);
    const isEntry = folder !== '' && /^(?:index|__init__|mod)$/.test(name);
    const mentions = isEntry ? [`/${folder}`, `.${folder}`] : [base, `/${name}'`, `/${name}"`, `${folder}.${name}`];
    return mentions.some((mention) => text.includes(mention));
  });
}
