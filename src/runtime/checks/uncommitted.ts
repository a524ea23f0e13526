import { posix } from 'node:path';
import type { ProofRecord } from '../../engine/run.ts';
import { lacking } from '../../evidence/needed-files.ts';
import { textOf } from '../../workspace/file-version.ts';
import { type IgnoredChange, ignoredChangesSince, isDeclared } from '../../workspace/ignored-changes.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { editedOutput } from './edited-output.ts';
import { failsInClone } from './extra-run.ts';

/** A file's time comes from a coarse clock, and can be this much earlier than the write. */
const CLOCK_TICK_MS = 10;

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
    at < until && !run.proofTimes.some(([from, to]) => at >= from && at <= to - CLOCK_TICK_MS);
  const { patched, installed, built, others } = await ignoredChangesSince(
    workspace.root,
    run.pinnedAt - CLOCK_TICK_MS,
    {
      skip: [store.project.home, store.project.runsDir],
      written: run.knownWrites,
    },
  );
  const imported = installed.filter(isInput).filter(({ path }) => isImported(packageAt(path), changes));
  const declared = await Promise.all(imported.map(({ path }) => isDeclared(workspace.root, packageAt(path))));
  const dependencies = [...patched.filter(isInput), ...imported.filter((_, index) => !declared[index])];
  const files = others.filter(isInput);
  const pathsOf = (some: IgnoredChange[]): string[] => some.map(({ path }) => path);
  // A patched dependency's original is not available, so the only experiment is whether the tests load the file at all.
  const needsDependencies = dependencies.length > 0 && (await areNeeded(handle, setting, proofs, dependencies));
  const needsFiles = files.length > 0 && (await areNeeded(handle, setting, proofs, files));
  const mentioned = needsFiles === false ? [] : mentionedIn(proofs, changes, pathsOf(files));
  return [
    ...new Set([
      ...(needsDependencies === false ? [] : pathsOf(dependencies)),
      ...mentioned,
      ...(needsFiles ? pathsOf(files) : []),
      ...(await editedOutput(handle, setting, proofs, changes, built.filter(isInput))),
    ]),
  ];
}

/** Whether any test fails without these files. Undefined if that could not be told. */
function areNeeded(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  files: IgnoredChange[],
): Promise<boolean | undefined> {
  const paths = files.map(({ path }) => path);
  const about = { label: 'without-ignored', purpose: 'without the new ignored files', key: files };
  return failsInClone(handle, setting, proofs, about, { overlay: lacking(paths) });
}

function packageAt(folder: string): string {
  return folder.replace(/.*node_modules\//, '');
}

function isImported(name: string, changes: Versions[]): boolean {
  const forms = [`'${name}'`, `"${name}"`, `'${name}/`, `"${name}/`];
  return changes.some(({ after }) => forms.some((form) => after?.content?.includes(form)));
}

/** The files that a command or a changed file refers to. Used as a guess when the checks cannot be run without them. */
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
