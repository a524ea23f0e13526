import type { PaneId, TabState } from '../../src/terminal/host.ts';
import type { View } from '../../src/view/model.ts';
import { needsPerson } from '../text/looks.ts';
import type { ScreenState } from './state.ts';

/** Something that waits for the person. */
export interface Need {
  id: string;
  /** The view of the checkout that it is in. */
  view: View;
  text: string;
  /** The pane to answer it in. Without one, it is answered on a card. */
  pane?: PaneId;
}

/** Every checkout that this steplamp has open, in a fixed order. */
export function checkoutsOf({ view }: ScreenState): View[] {
  return view.checkouts ?? [view];
}

export function isShown(view: View, state: ScreenState): boolean {
  return view.root === state.view.root;
}

export function nameOf({ run }: View): string {
  return run?.title ?? 'No run';
}

/** Puts the run's name before a text, when there are several that it could be about. */
export function withRunName(text: string, state: ScreenState, view = state.view): string {
  return checkoutsOf(state).length > 1 ? `${nameOf(view)}: ${text}` : text;
}

/** What waits in one checkout, the most urgent first. */
export function needsIn(view: View, tabs: TabState[]): Need[] {
  const { escalation, run, root } = view;
  const need = (id: string, text: string, pane?: PaneId): Need => ({ id: `${root} ${id}`, view, text, pane });
  return [
    ...(escalation ? [need(escalation.id, `Allow this call? ${escalation.tool} ${escalation.action}`)] : []),
    ...(run?.gate ? [need(run.gate.id, `Gate: ${run.gate.question}`)] : []),
    ...tabs.flatMap((tab) =>
      belongsTo(tab, view) && needsPerson(tab) ? need(tab.id, `${tab.label} needs you`, tab.id) : [],
    ),
  ];
}

export function belongsTo({ group }: TabState, { root }: View): boolean {
  return group === root || group === undefined;
}

/** All that waits, from the run on screen onward. A dialog that is in sight is left out. */
export function allNeeds(state: ScreenState): Need[] {
  const checkouts = checkoutsOf(state);
  const at = Math.max(
    0,
    checkouts.findIndex((view) => isShown(view, state)),
  );
  return [...checkouts.slice(at), ...checkouts.slice(0, at)]
    .flatMap((view) => needsIn(view, state.tabs))
    .filter(({ pane }) => pane === undefined || pane !== state.shownPane);
}

/** The next thing that waits out of sight: in a hidden pane, or in another run. */
export function nextNeed(state: ScreenState): Need | undefined {
  return allNeeds(state).find(({ view, pane }) => pane !== undefined || !isShown(view, state));
}
