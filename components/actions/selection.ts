import { clamp } from '../../src/terminal/layout.ts';
import type { ArtifactView } from '../../src/view/model.ts';
import { selectedItem, sidebarOf } from '../sidebar/contents.ts';
import { outputPage } from '../sidebar/run-sections.ts';
import type { Item } from '../sidebar/section.ts';
import type { Session } from '../state/session.ts';
import type { Page, ScreenState } from '../state/state.ts';
import { isUnderWay } from '../text/looks.ts';
import { showCheckout } from './switching.ts';
import { openPage } from './viewing.ts';

/** The first move lands on the step under way, which is what the sidebar is showing. */
export function moveSelection(session: Session, by: number): void {
  const { items } = sidebarOf(session.state);
  const { selected, view } = session.state;
  const index = items.findIndex(({ id }) => id === selected);
  const current = view.run?.steps.find(isUnderWay);
  const start = items.findIndex(({ step, task }) => current && (task ? task === current.task : step === current));
  const next = index < 0 && Number.isFinite(by) ? Math.max(0, start) : clamp(index + by, 0, items.length - 1);
  session.update({ selected: items[next]?.id });
}

/** With nothing selected, Enter opens what matters most. */
export function itemToOpen(state: ScreenState): Item | undefined {
  const { items } = sidebarOf(state);
  return selectedItem(state) ?? items.find(({ id }) => id === 'card') ?? items.find(({ checkout }) => !checkout);
}

export function openItem(session: Session, item: Item | undefined): void {
  const { unfolded } = session.state;
  if (item?.page) openPage(session, item.page, item.file);
  else if (item?.checkout) showCheckout(session, item.checkout);
  else if (item?.task !== undefined) {
    const { task } = item;
    session.update({
      unfolded: unfolded.includes(task) ? unfolded.filter((each) => each !== task) : [...unfolded, task],
    });
  }
}

/** The step whose page is open, or else the selected one, if it left a checkpoint. */
export function checkpointOf(state: ScreenState): string | undefined {
  const page = state.viewer?.page;
  const step =
    page?.kind === 'step' ? state.view.run?.steps.find(({ id }) => id === page.id) : selectedItem(state)?.step;
  return step?.hasCheckpoint ? step.id : undefined;
}

/** The open file, or the selected one, or the gate's, or the latest that may be edited. */
export function artifactToEdit(state: ScreenState): ArtifactView | undefined {
  const { artifacts = [], gate } = state.view.run ?? {};
  const at = (page: Page | undefined): ArtifactView | undefined =>
    artifacts.find(({ path }) => page?.kind === 'file' && path === page.path);
  const meant = at(state.viewer?.page) ?? selectedItem(state)?.artifact ?? at(gate?.subject);
  return meant ?? artifacts.findLast(({ editable }) => editable);
}

export function latestOutput({ view: { run } }: ScreenState): Page | undefined {
  const proof = run?.runningProof ?? run?.proofs.toSorted((one, other) => other.at - one.at)[0];
  return proof && outputPage(proof);
}
