import { useEffect } from 'react';
import type { Session } from '../components/state/session.ts';
import { clip, oneLine } from '../src/engine/text.ts';
import type { View } from '../src/view/model.ts';

const LONGEST_MESSAGE = 120;

/** Calls the person once for each thing that needs them, and gives the title back afterwards. */
export function useAttention(session: Session, view: View): void {
  const { id, text } = needOf(view, session.haltedHere) ?? {};
  const message = text && clip(oneLine(text.slice(0, 1000)), LONGEST_MESSAGE);

  useEffect(() => {
    if (id === undefined) return;
    session.host.callForAttention(message);
    return () => session.host.callForAttention(undefined);
  }, [session, id, message]);
}

function needOf({ halt, escalation, run }: View, haltedHere: boolean): { id: string; text: string } | undefined {
  if (halt) return haltedHere || halt.readOnly ? undefined : { id: 'halt', text: `Halted: ${halt.reason}` };
  if (escalation) return { id: escalation.id, text: `Allow this call? ${escalation.tool} ${escalation.action}` };
  return run?.gate && { id: run.gate.id, text: `Gate: ${run.gate.question}` };
}
