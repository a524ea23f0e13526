import { useEffect, useRef } from 'react';
import { allNeeds, withRunName } from '../components/state/needs.ts';
import type { Session } from '../components/state/session.ts';
import type { ScreenState } from '../components/state/state.ts';
import { clip, oneLine } from '../src/engine/text.ts';

const LONGEST_MESSAGE = 120;

/** Notifies the person once for each thing that needs them, in any run, and restores the window title afterwards. */
export function useAttention(session: Session, state: ScreenState): void {
  const called = useRef({ ids: [] as string[], latest: '' }).current;

  useEffect(() => {
    const calls = callsOf(state, session.haltedHere);
    const fresh = calls.find(({ id }) => !called.ids.includes(id));
    called.ids = calls.map(({ id }) => id);
    if (!fresh && (!called.latest || called.ids.includes(called.latest))) return;
    if (called.latest) session.host.callForAttention(undefined);
    called.latest = fresh?.id ?? '';
    if (fresh) session.host.callForAttention(clip(oneLine(fresh.text.slice(0, 1000)), LONGEST_MESSAGE));
  });
}

function callsOf(state: ScreenState, haltedHere: boolean): { id: string; text: string }[] {
  const { halt } = state.view;
  const needs = allNeeds(state).map(({ id, text, view }) => ({ id, text: withRunName(text, state, view) }));
  return halt && !haltedHere && !halt.readOnly ? [{ id: 'halt', text: `Halted: ${halt.reason}` }, ...needs] : needs;
}
