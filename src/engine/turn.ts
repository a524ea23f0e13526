import { LEAD, type Run, type Step } from './run.ts';
import { holdingGate, isLive, leadStep, needsReport, proofOf, workableSteps } from './steps.ts';

/** What steplamp knows about a worker's current turn, or its last one. It is not stored. */
export interface Turn {
  isWorking: boolean;
  /** The run that the turn works for. If that run ends or is set aside, the rest of the turn writes nothing. */
  run?: string;
  /** The person started this turn, and steplamp has not told the worker its next move since. */
  byPerson: boolean;
  /** The person's latest prompt. */
  prompt?: string;
  hasWritten: boolean;
  /** A prompt from steplamp is queued behind the model's current reply, so the model has not seen it yet. */
  isBehind: boolean;
  /** In the current batch of calls, the worker handed its step in or started a run. */
  hasHandedOver: boolean;
  /** The worker had nothing to do when its turn ended, so it must be prompted once it has a step. */
  awaitsMove: boolean;
  /** How often steplamp has kept the turn going since the last tool call. */
  timesSentOn: number;
}

export type TurnEvent =
  | { type: 'prompt'; from: 'person'; text: string; run?: string; isAside: boolean }
  | { type: 'prompt'; from: 'steplamp' | 'notification'; run?: string }
  | { type: 'call'; run?: string }
  | { type: 'wrote' }
  | { type: 'handed-over'; run: string }
  | { type: 'batch-ended' }
  | { type: 'sent-on' }
  | { type: 'ended'; awaitsMove: boolean }
  | { type: 'awaits'; awaitsMove: boolean };

export const NO_TURN: Turn = {
  isWorking: false,
  byPerson: false,
  hasWritten: false,
  isBehind: false,
  hasHandedOver: false,
  awaitsMove: false,
  timesSentOn: 0,
};

export function nextTurn(turn: Turn, event: TurnEvent): Turn {
  switch (event.type) {
    case 'prompt': {
      const begun = turn.isWorking ? turn : { ...NO_TURN, isWorking: true, prompt: turn.prompt };
      if (event.from === 'person') return { ...begun, run: event.run, prompt: event.text, byPerson: !event.isAside };
      if (event.from === 'notification') return { ...begun, run: turn.run ?? event.run, byPerson: false };
      return { ...begun, run: event.run, byPerson: false, isBehind: turn.isWorking };
    }
    case 'call':
      return turn.isWorking && (turn.run || !event.run)
        ? turn
        : { ...turn, isWorking: true, run: turn.run ?? event.run };
    case 'wrote':
      return { ...turn, hasWritten: true };
    case 'handed-over':
      return { ...turn, run: event.run, byPerson: false, hasHandedOver: true };
    case 'batch-ended':
      // Queued prompts go to the model with the batch's results.
      return turn.isBehind || turn.hasHandedOver || turn.timesSentOn > 0
        ? { ...turn, isBehind: false, hasHandedOver: false, timesSentOn: 0 }
        : turn;
    case 'sent-on':
      return { ...turn, isWorking: true, byPerson: false, isBehind: false, timesSentOn: turn.timesSentOn + 1 };
    case 'ended':
      return { ...NO_TURN, run: turn.run, prompt: turn.prompt, awaitsMove: event.awaitsMove };
    case 'awaits':
      return { ...turn, awaitsMove: event.awaitsMove };
  }
}

/** The step that a worker should be working on now. `roleStep` is absent for the lead. */
export function moveOf(run: Run | undefined, roleStep: string | undefined): Step | undefined {
  if (!run) return undefined;
  return roleStep === undefined ? leadStep(run) : workableSteps(run).find(({ id }) => id === roleStep);
}

/**
 * The step that a worker's writes count for. At a takeover gate, the lead has it only in a turn that the person began.
 */
export function stepInHand(run: Run, roleStep: string | undefined, { byPerson }: Turn): Step | undefined {
  if (roleStep !== undefined) return run.steps.find(({ id }) => id === roleStep);
  const isTakenOver = (step: Step): boolean => step.phase === 'working' && holdingGate(run, step)?.kind === 'takeover';
  return leadStep(run) ?? (byPerson ? run.steps.find(isTakenOver) : undefined);
}

/** Whether to end the turn after a batch of calls, since the model could only say that it is waiting. */
export function endsAfterBatch(run: Run | undefined, roleStep: string | undefined, turn: Turn): boolean {
  if (turn.byPerson || moveOf(run, roleStep)) return false;
  // When the run is over, the lead goes on to tell the person about it.
  return roleStep !== undefined || (turn.hasHandedOver && run !== undefined && isLive(run));
}

export type TurnEnding =
  | { kind: 'rest' }
  /** Repeat the prompt that the model has not seen yet. */
  | { kind: 'repeat' }
  /** Run the step's proof, whatever the worker has said. */
  | { kind: 'prove'; step: Step }
  /** The step is still open, and the worker called neither `report` nor `step_done`. */
  | { kind: 'unfinished'; step: Step };

/** What follows when a worker wants to end its turn. */
export function endingOfTurn(run: Run | undefined, roleStep: string | undefined, turn: Turn): TurnEnding {
  const wasOnlyAsked = turn.byPerson && !turn.hasWritten;
  if (!run || !isLive(run) || wasOnlyAsked || (turn.run ?? run.id) !== run.id) return { kind: 'rest' };
  const move = moveOf(run, roleStep);
  if (move && turn.isBehind) return { kind: 'repeat' };
  const step = stepInHand(run, roleStep, turn);
  if (step?.worker === LEAD && !needsReport(step) && proofOf(run, step).length > 0) return { kind: 'prove', step };
  return move ? { kind: 'unfinished', step: move } : { kind: 'rest' };
}
