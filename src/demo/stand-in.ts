import { Refusal } from '../engine/errors.ts';
import { currentGate } from '../engine/steps.ts';
import { decideGate } from '../runtime/runs/gate-decisions.ts';
import type { RunHandle } from '../runtime/runs/run-handle.ts';

/** Approves, on the sample project, only what a person would as a matter of course: a failure still ends the run. */
export async function approveAsStandIn(handle: RunHandle): Promise<void> {
  const gate = currentGate(handle.run);
  if (gate?.kind !== 'step' && gate?.kind !== 'question')
    throw new Refusal(`The script cannot answer: ${gate?.question} ${gate?.details?.join(' ')}`);
  await decideGate(handle, { gate: gate.id, hash: gate.hash, keyword: 'APPROVE', note: '', via: 'cli' });
}
