import type { DeliveryEvent, Handlers } from './events.ts';
import type { TreeId } from './evidence.ts';
import { isReview } from './reduce-step.ts';
import type { Run } from './run.ts';
import { withCharge } from './spending.ts';
import type { Stamp } from './stamp.ts';
import { isOpen } from './steps.ts';

export const DELIVERY_REDUCERS: Handlers<DeliveryEvent, [Run], [Stamp], Partial<Run>> = {
  'message-proposed': ({ messages }, { step, text }) => ({
    messages: [...messages.filter((message) => message.step !== step), { step, text }],
  }),
  committed: (run, { commit }) => {
    const taskOf = (id: string): string | undefined => run.steps.find((step) => step.id === id)?.task;
    const task = commit.step && taskOf(commit.step);
    return {
      commits: [...run.commits, commit],
      messages: task ? run.messages.filter(({ step }) => taskOf(step) !== task) : [],
      branch: commit.branch,
      newBranch: undefined,
      ...(commit.isMerge && { merging: undefined, head: commit.id }),
    };
  },
  'pull-request-opened': (_, { url }) => ({ pullRequest: url }),
  charged: (run, charge) => ({ cost: withCharge(run.cost, charge), limitResetsAt: undefined }),
  'budget-set': (_, { usd, stepUsd }) => ({ budgetUsd: usd, budgetStepUsd: stepUsd }),
  'limit-reached': (_, { resetsAt }) => ({ limitResetsAt: resetsAt }),
  'baseline-moved': (run, { trees, tree, branch, head, merging }) => {
    const moved = (old: TreeId): TreeId => trees[old] ?? old;
    return {
      baseline: moved(run.baseline),
      pins: [...new Set(run.pins.map(moved))],
      steps: run.steps.map((step) => ({
        ...step,
        startTree: step.startTree && isOpen(step) ? moved(step.startTree) : step.startTree,
        tree: step.tree && isReview(step) ? moved(step.tree) : step.tree,
      })),
      tree,
      branch,
      head,
      merging: merging ?? run.merging,
      newBranch: branch === run.branch ? run.newBranch : undefined,
    };
  },
  reopened: (run, { tree, note }, { at }) => ({
    ended: undefined,
    tree,
    ...(note !== undefined && { acceptedTree: undefined, reopenings: [...run.reopenings, { note, at }] }),
  }),
};

/** The trees that a run's changes are measured against. A moved baseline replaces each of them. */
export function referenceTrees({ baseline, pins, steps }: Run): TreeId[] {
  const ofSteps = steps.flatMap((step) => [isOpen(step) && step.startTree, isReview(step) && step.tree]);
  return [...new Set([baseline, ...pins, ...ofSteps.flatMap((tree) => tree || [])])];
}

/** The branch that the run's next commit goes to. */
export function commitBranchOf({ manifest, newBranch, branch }: Run): string | undefined {
  return newBranch === undefined ? branch : (manifest?.value?.branch ?? newBranch);
}
