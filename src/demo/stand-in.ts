import { Refusal } from '../engine/errors.ts';
import { currentGate } from '../engine/steps.ts';
import { decideGate } from '../runtime/runs/gate-decisions.ts';
import type { RunHandle } from '../runtime/runs/run-handle.ts';
import { Store } from '../store/store.ts';
import type { Stage } from './stage.ts';

/** Approves, on the sample project, only what a person would as a matter of course: a failure still ends the run. */
export async function approveAsStandIn(handle: RunHandle): Promise<void> {
  const gate = currentGate(handle.run);
  if (gate?.kind !== 'step' && gate?.kind !== 'question')
    throw new Refusal(`The script cannot answer: ${gate?.question} ${gate?.details?.join(' ')}`);
  await decideGate(handle, { gate: gate.id, hash: gate.hash, keyword: 'APPROVE', note: '', via: 'cli' });
}

/** As `approveAsStandIn`, but it sends weakened tests back, once. Resolves to the keyword that it gave. */
export async function decideAsStandIn(handle: RunHandle): Promise<string> {
  const gate = currentGate(handle.run);
  if (!gate?.doubts?.length || handle.run.decisions.some(({ keyword }) => keyword === 'REVISE'))
    return approveAsStandIn(handle).then(() => 'APPROVE');
  await decideGate(handle, { gate: gate.id, hash: gate.hash, keyword: 'REVISE', note: 'Restore the test', via: 'cli' });
  return 'REVISE';
}

export function tellAsStandIn({ root, env }: Stage, text: string): void {
  const store = new Store(root, env);
  const { foreground } = store.state();
  if (foreground !== undefined) store.issueToRun(foreground, 'person', { type: 'tell', text });
}
