import type { DeliveryCommand } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import type { Handlers } from './events.ts';
import { lastWriter, sendBack } from './flow.ts';
import { openGate } from './gates.ts';
import type { Run, Step } from './run.ts';

export const DELIVERY_HANDLERS: Handlers<DeliveryCommand, [Draft], [], void> = {
  'propose-message': (draft, command) => draft.emit({ ...command, type: 'message-proposed' }),
  'record-commit': (draft, { commit }) => draft.emit({ type: 'committed', commit }),
  'record-pull-request': (draft, { url }) => draft.emit({ type: 'pull-request-opened', url }),
  'record-cost': (draft, command) => draft.emit({ ...command, type: 'charged' }),
  'set-budget': (draft, { usd }) => draft.emit({ type: 'budget-set', usd, stepUsd: usd }),
  'record-limit': (draft, { resetsAt }) => draft.emit({ type: 'limit-reached', resetsAt }),
  'ask-about-repository': (draft, { gate }) => openGate(draft, { ...gate, kind: 'repository' }),
  'move-baseline': (draft, command) => draft.emit({ ...command, type: 'baseline-moved' }),
  reopen(draft, { note, tree }) {
    const builder = builderOf(draft.run);
    draft.emit({ type: 'reopened', tree, note });
    const request = note ? `: ${note}` : '. Ask the person what should change.';
    sendBack(draft, builder, [`The run had ended, and was reopened for more work${request}`], false);
  },
  'return-to-builder'(draft, { problem, tree }) {
    const builder = builderOf(draft.run);
    draft.emit({ type: 'reopened', tree });
    sendBack(draft, builder, [problem], false);
  },
  'prove-again'(draft, { tree }) {
    refuseUnlessCompleted(draft.run);
    draft.emit({ type: 'reopened', tree });
  },
};

export function refuseUnlessCompleted({ id, ended }: Run): void {
  if (ended === 'abandoned') throw new Refusal(`The run ${id} was abandoned. Start a new one with: steplamp run TASK`);
  if (!ended) throw new Refusal(`The run ${id} has not finished yet. See: steplamp show`);
}

/** The step that a reopened run goes back to. */
export function builderOf(run: Run): Step {
  refuseUnlessCompleted(run);
  if (run.steps.some(({ publishes, outcome }) => publishes && outcome !== 'omitted'))
    throw new Refusal(`The run ${run.id} published a release, and would publish it again. Start a new run instead.`);
  const builder = lastWriter(run);
  if (!builder)
    throw new Refusal(
      `The run ${run.id} only read files, so it has no build step to reopen. Start a new run for the change.`,
    );
  return builder;
}
