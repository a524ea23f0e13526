import type { DeliveryRequest, FinishChoices } from '../../src/view/finishing.ts';
import type { Session } from '../state/session.ts';
import type { ScreenState } from '../state/state.ts';
import { act, attempt } from './act.ts';
import { ask } from './dialogs.ts';
import { closeViewer, openPage } from './viewing.ts';

const TITLES: Record<DeliveryRequest['action'], [title: string, busy: string]> = {
  finish: ['Finish', 'Finishing'],
  reopen: ['Reopen', 'Reopening'],
  baseline: ['New baseline', 'Moving the baseline'],
  check: ['Check', 'Running the checks'],
  verify: ['Verify the receipt', 'Verifying'],
  receipt: ['Receipt', 'Writing the receipt'],
};

/** Opens a page that says what the request would do. Resolves to whether it could be worked out. */
export async function previewDelivery(session: Session, request: DeliveryRequest): Promise<boolean> {
  const [title, busy] = TITLES[request.action];
  const isResult = request.action === 'verify' || request.action === 'receipt';
  const preview = await attempt(session, 'deliver', isResult ? busy : 'Looking at the files', () =>
    session.controller.previewDelivery(request),
  );
  if (!preview) return false;
  openPage(session, preview.path ? { kind: 'file', path: preview.path, title } : { kind: 'delivery', title, preview });
  return true;
}

/** The request that the open page asks about. */
export function requestShown({ viewer }: ScreenState): DeliveryRequest | undefined {
  return viewer?.page.kind === 'delivery' ? viewer.page.preview.request : undefined;
}

export function confirmDelivery(session: Session): void {
  const page = session.state.viewer?.page;
  const request = requestShown(session.state);
  if (page?.kind !== 'delivery' || !request) return;
  closeViewer(session);
  void deliver(session, request, page.preview.lines);
}

export function deliver(session: Session, request: DeliveryRequest, shown: string[] = []): Promise<boolean> {
  return act(session, { kind: 'deliver', request, shown }, TITLES[request.action][1]);
}

export function changeFinish(
  session: Session,
  change: (choices: FinishChoices) => FinishChoices,
  editsMessage = false,
): Promise<boolean> | undefined {
  const request = requestShown(session.state);
  if (request?.action !== 'finish') return undefined;
  return previewDelivery(session, {
    action: 'finish',
    choices: { ...request.choices, ...change(request.choices) },
    editsMessage,
  });
}

export function askBranch(session: Session): void {
  const question = { title: 'Branch', about: 'The branch to commit on or, when merging, to merge into.', verb: 'use' };
  ask(session, question, (branch) => changeFinish(session, () => ({ branch: branch || undefined })));
}

export function askReopen(session: Session): void {
  const about = 'What should change? The builder gets this note, under the same scope.';
  ask(session, { title: 'Reopen the run', about, verb: 'preview', required: 'Say what should change.' }, (note) =>
    previewDelivery(session, { action: 'reopen', note }),
  );
}
