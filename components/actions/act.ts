import { messageOf } from '../../src/engine/errors.ts';
import type { Intent } from '../../src/view/model.ts';
import { withRunName } from '../state/needs.ts';
import type { Session } from '../state/session.ts';

const ABOUT_EVERY_RUN: Intent['kind'][] = ['halt', 'release', 'quit', 'start-run', 'switch-run'];

/** Sends an intent, and shows that it is on its way and then how it ended. Resolves to whether it worked. */
export async function act(session: Session, intent: Intent, busy: string): Promise<boolean> {
  const { state } = session;
  const acknowledgement = await attempt(session, intent.kind, busy, () => session.controller.act(intent));
  if (acknowledgement === undefined) return false;
  session.refresh();
  const text = acknowledgement || 'Done';
  const isAboutRun = !ABOUT_EVERY_RUN.includes(intent.kind);
  session.update({ notice: { text: isAboutRun ? withRunName(text, state) : text, tone: 'done' } });
  return true;
}

export async function attempt<Result>(
  session: Session,
  of: string,
  busy: string,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  session.update({ notice: { text: `${busy}…`, tone: 'busy' } });
  try {
    const result = await work();
    const { failure } = session.state;
    session.update({ notice: undefined, failure: failure?.of === of ? undefined : failure });
    return result;
  } catch (error) {
    session.update({ notice: undefined, failure: { of, text: messageOf(error) } });
    return undefined;
  }
}

export function refuse(session: Session, text: string): void {
  session.update({ notice: { text, tone: 'refused' } });
}
