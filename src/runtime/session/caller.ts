import { Refusal } from '../../engine/errors.ts';
import type { Step } from '../../engine/run.ts';
import { leadStep } from '../../engine/steps.ts';
import { stepOfAgent } from '../../engine/work.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Session } from './session.ts';

/** Who is calling one of our tools. */
export interface Caller {
  session: Session;
  /** Absent for the lead. */
  agent?: string;
  actor: 'lead' | 'role';
  signal: AbortSignal;
}

export function liveRun({ session }: Caller): RunHandle {
  const handle = session.follower.live;
  if (!handle) throw new Refusal('No run is under way.');
  return handle;
}

/** Only the lead may speak without a step. */
export function stepOfCaller({ agent }: Caller, { run }: RunHandle): Step | undefined {
  const step = agent ? stepOfAgent(run, agent) : leadStep(run);
  if (agent && !step) throw new Refusal('You have no open step. End now.');
  return step;
}
