import { listSome } from '../../src/engine/text.ts';
import type { MemoryView } from '../../src/view/model.ts';
import type { Session } from '../state/session.ts';
import type { Option } from '../state/state.ts';
import { span } from '../text/line.ts';
import { act, attempt, refuse } from './act.ts';
import { offer } from './dialogs.ts';
import { startRun } from './starting.ts';
import { openPage } from './viewing.ts';

export async function listMemory(session: Session): Promise<void> {
  const entries = await attempt(session, 'memory', 'Reading the memory', () => session.controller.listMemory());
  if (!entries || session.state.dialog) return;
  if (entries.length === 0)
    return refuse(session, 'Nothing is remembered yet. Your instructions to a run will show here.');
  const count = entries.length === 1 ? '1 entry' : `${entries.length} entries`;
  offer(
    session,
    `Memory: ${count}`,
    entries.map((entry) => optionFor(session, entry)),
  );
}

function optionFor(session: Session, entry: MemoryView): Option {
  const { kind, text, author, date, paths } = entry;
  const isParked = kind === 'parked';
  const place = paths.length > 0 ? `, about ${listSome(paths, 2)}` : '';
  return {
    label: [span(text.replace(/\s+/g, ' '))],
    aside: [span(`  ${kind}`, 'dim')],
    about: `Enter ${isParked ? 'starts it as a run' : 'shows all of it'}.\nFrom ${author}, ${date}${place}`,
    choose: () => (isParked ? startRun(session, text) : openPage(session, { kind: 'memory', entry })),
    remove: () => askToForget(session, entry),
  };
}

function askToForget(session: Session, { id, text }: MemoryView): void {
  const forget = async (): Promise<void> => {
    if (await act(session, { kind: 'forget', id }, 'Forgetting')) await listMemory(session);
  };
  offer(session, 'Forget this for good?', [
    { label: [span('Yes, forget it')], about: text, choose: () => void forget() },
    { label: [span('No')], about: text, choose: () => void listMemory(session) },
  ]);
}
