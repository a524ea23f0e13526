import { hooksIn } from '../../agents/claude/user-hooks.ts';
import type { Drift } from '../../engine/commands.ts';
import type { TreeId } from '../../engine/evidence.ts';
import type { Run, Step } from '../../engine/run.ts';
import { isClosing, isOpen } from '../../engine/steps.ts';
import { clip, listSome } from '../../engine/text.ts';
import { hasIncoming, headMoves } from '../../workspace/commit/incoming.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { isInScope, runChanges } from './ignored-changes.ts';

/** The changes that stop a step or the run from ending: any outside the scope, or outside the step's own files. */
export async function findDrift(handle: RunHandle, tree: TreeId, step?: Step): Promise<Drift | undefined> {
  const { run, workspace } = handle;
  const outside = await pathsOutOfScope(handle, tree);
  const own = await stillClaudes(handle, tree, outside);
  const unattributed = new Set(outside.filter((path) => !own.includes(path)));
  for (const stray of straysFor(run, step)) {
    const stillChanged = new Set((await workspace.withIgnored.changes(stray.from, tree)).map(({ path }) => path));
    for (const path of stray.paths) if (stillChanged.has(path)) unattributed.add(path);
  }
  if (own.length + unattributed.size === 0) return undefined;
  return {
    own,
    unattributed: [...unattributed],
    hint:
      (await uncoveredHint(handle, tree, [...unattributed])) ??
      (await ignoredHint(handle, tree, [...unattributed])) ??
      outputHint(run, [...unattributed]) ??
      (await originHint(handle, [...unattributed])),
  };
}

/** A hint for the drift gate on who else may have changed these files: git, one of the user's hooks, or the person. */
async function originHint({ run, workspace, setup }: RunHandle, paths: string[]): Promise<string> {
  const { branch, commit } = await workspace.head();
  const rebase = 'take a new baseline with: steplamp baseline';
  // While `finish` proves what a commit hook changed, the new branch and commit are its own.
  const isByFinish =
    isClosing(run) &&
    run.finishedTree &&
    run.head &&
    commit &&
    !hasIncoming(await headMoves(workspace.root, run.head, commit));
  if (isByFinish)
    return "These changed after the run had finished, by your own edit or by one of the project's commit hooks.";
  if (branch !== run.branch && run.branch !== undefined)
    return `The branch is now ${branch ?? 'detached'}, not ${run.branch}. If you meant that, ${rebase}`;
  if (commit !== (run.commits.at(-1)?.id ?? run.start?.commit)) return `After a pull, ${rebase}`;
  const hooks = hooksIn(setup.claude.layers);
  const named = hooks.find((hook) => paths.some((path) => hook.includes(path)));
  const advice = 'Logs and other output belong in .gitignore.';
  if (named) return `Your Claude Code hook "${clip(named, 100)}" writes there. ${advice}`;
  const others = hooks.length > 0 ? 'one of your Claude Code hooks, or your editor' : "your editor, or a plugin's hook";
  return `A script that Claude ran may have written these, or ${others}. ${advice}`;
}

async function ignoredHint(handle: RunHandle, tree: TreeId, paths: string[]): Promise<string | undefined> {
  const asked = new Set(paths);
  const changes = await runChanges(handle, handle.run.baseline, tree);
  const ignored = changes.flatMap(({ path, isIgnored }) => (isIgnored && asked.has(path) ? path : []));
  return ignored.length > 0
    ? `Git ignores ${listSome(ignored)}, so only REVERT can bring back what was there. If you keep a rewritten data file, later runs will not ask about it.`
    : undefined;
}

function outputHint({ proofOutputs }: Run, paths: string[]): string | undefined {
  const outputs = paths.filter((path) => proofOutputs.includes(path));
  return outputs.length > 0
    ? `These changed while a check ran: ${listSome(outputs)}. Output belongs in .gitignore.`
    : undefined;
}

/** A hint about files that git used to ignore. They look new, although they may be old, and would now be committed. */
export async function uncoveredHint(
  { run, workspace }: RunHandle,
  tree: TreeId,
  paths: string[],
): Promise<string | undefined> {
  const wereIgnored = await workspace.ignoredAt(run.baseline, paths);
  const areIgnored = new Set(await workspace.ignoredAt(tree, wereIgnored));
  const uncovered = wereIgnored.filter((path) => !areIgnored.has(path));
  const tracked = new Set(uncovered.length > 0 ? await workspace.listFiles(run.baseline) : []);
  const names = uncovered.filter((path) => !tracked.has(path));
  return names.length > 0
    ? `Git ignored these when the run began, and no longer does: ${listSome(names)}. Put the rule back in .gitignore, or keep them.`
    : undefined;
}

export async function pathsOutOfScope(handle: RunHandle, tree: TreeId): Promise<string[]> {
  const { scope, run } = handle;
  if (!scope) return [];
  const changes = await runChanges(handle, run.baseline, tree);
  return changes.filter((change) => !isInScope(handle, change)).map(({ path }) => path);
}

/** Those of `paths` that Claude is known to have written, and that nobody has changed since. */
export async function stillClaudes({ run, workspace }: RunHandle, tree: TreeId, paths: string[]): Promise<string[]> {
  const known = new Set(paths.filter((path) => run.knownWrites.includes(path)));
  const own: string[] = [];
  for (const edit of run.edits.toReversed()) {
    const written = edit.paths.filter((path) => known.delete(path));
    if (written.length === 0) continue;
    const changedSince = new Set((await workspace.withIgnored.changes(edit.to, tree)).map(({ path }) => path));
    own.push(...written.filter((path) => !changedSince.has(path)));
  }
  return own;
}

/** The out-of-step writes to raise at `step`: its own, and those of steps that are no longer open. */
function straysFor(run: Run, step: Step | undefined): Run['strays'] {
  return run.strays.filter(
    (stray) => stray.step === step?.id || !run.steps.some((each) => each.id === stray.step && isOpen(each)),
  );
}
