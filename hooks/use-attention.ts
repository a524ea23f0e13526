import { useEffect } from 'react';
import type { Session } from '../components/state/session.ts';
import type { ScreenState } from '../components/state/state.ts';
import { waitingWorker } from '../components/tabs.ts';
import { clip, oneLine } from '../src/engine/text.ts';

const LONGEST_MESSAGE = 120;

/** Calls the person once for each thing that needs them, and gives the title back afterwards. */
export function useAttention(session: Session, state: ScreenState): void {
  const { id, text } = needOf(state, session.haltedHere) ?? {};
  const message = text && clip(oneLine(text.slice(0, 1000)), LONGEST_MESSAGE);

  useEffect(() => {
    if (id === undefined) return;
    session.host.callForAttention(message);
    return () => session.host.callForAttention(undefined);
  }, [session, id, message]);
}

function needOf(state: ScreenState, haltedHere: boolean): { id: string; text: string } | undefined {
  const { halt, escalation, run } = state.view;
  if (halt) return haltedHere || halt.readOnly ? undefined : { id: 'halt', text: `Halted: ${halt.reason}` };
  if (escalation) return { id: escalation.id, text: `Allow this call? ${escalation.tool} ${escalation.action}` };
  if (run?.gate) return { id: run.gate.id, text: `Gate: ${run.gate.question}` };
  const worker = waitingWorker(state);
  return worker && { id: worker.id, text: `${worker.label} needs you` };
}
