import { Refusal } from '../../engine/errors.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { refuseUncheckedTerms } from '../../runtime/runs/directives.ts';
import { RunHandle } from '../../runtime/runs/run-handle.ts';
import { startRun } from '../../runtime/runs/start-run.ts';
import { loadDirective } from '../../store/formats/directive.ts';
import { writeManifest } from '../../store/formats/manifest-file.ts';
import type { ClaudeRequest, RunOrder } from './request.ts';

/** Starts or resumes the requested run. Returns the prompt that tells Claude to begin. */
export async function openRequestedRun(
  checkout: Checkout,
  { start, resume, budgetUsd }: ClaudeRequest,
): Promise<string | undefined> {
  const withBudget = (handle: RunHandle): RunHandle => {
    if (budgetUsd !== undefined) handle.issue('person', { type: 'set-budget', usd: budgetUsd });
    return handle;
  };
  if (start) {
    const { run } = await checkout.bringForward('person', () => startOrdered(checkout, start).then(withBudget));
    return `START the run: ${run.title}`;
  }
  if (!resume) return undefined;
  const { store, setup } = checkout;
  const handle = new RunHandle(setup, store.requireRun(resume.run));
  handle.refuseIfForeign();
  if (handle.run.ended)
    throw new Refusal(`The run ${handle.id} is ${handle.run.ended}. Start another with: steplamp run TASK`);
  const isContested = checkout.shown === undefined && store.state().foreground === handle.id;
  if (isContested) return undefined;
  await checkout.bringForward('person', () => handle);
  handle.issue('person', { type: 'resume' });
  withBudget(handle);
  return 'RESUME the run.';
}

async function startOrdered({ setup, store }: Checkout, { directivePath, ...order }: RunOrder): Promise<RunHandle> {
  if (directivePath === undefined) return startRun(setup, 'person', order);
  const directive = loadDirective(directivePath, store.project.root);
  const { hash, manifest: value } = directive;
  const handle = await startRun(setup, 'person', {
    ...order,
    manifest: value && { value, text: writeManifest(value) },
    vet: (pipeline) => refuseUncheckedTerms(directive, pipeline),
  });
  handle.issue('person', { type: 'bind-directive', path: directivePath, hash });
  return handle;
}
