import type { ScreenInput } from '../../src/terminal/host.ts';
import { contains } from '../../src/terminal/layout.ts';
import { moveInMenu, submit } from '../actions/dialogs.ts';
import { moveSelection, openItem } from '../actions/selection.ts';
import { clickRow, scrollRows } from '../actions/viewing.ts';
import { layOutDialog } from '../dialog-layout.ts';
import { sidebarOf } from '../sidebar/contents.ts';
import { insideFrame, regionsOf } from '../state/regions.ts';
import type { Session } from '../state/session.ts';
import { hasKeys } from '../state/state.ts';
import { tabAt } from '../tabs.ts';
import { enterPane } from './tab-keys.ts';

const WHEEL_ROWS = 3;

/** The mouse selects, opens and scrolls. It never decides. */
export function handleMouse(session: Session, { kind, x, y }: Extract<ScreenInput, { x: number }>): void {
  const { state } = session;
  const { tabs, sidebar, stage } = regionsOf(state);
  const turn = { click: 0, 'wheel-up': -1, 'wheel-down': 1 }[kind];
  const { dialog, viewer } = hasKeys(state) ? state : { dialog: undefined, viewer: undefined };
  if (dialog?.kind === 'menu') {
    const { rect, optionAt } = layOutDialog(dialog, stage);
    const option = contains(rect, x, y) ? optionAt[y - insideFrame(rect).y] : undefined;
    if (turn) moveInMenu(session, turn);
    else if (option === dialog.index) submit(session);
    else if (option !== undefined) moveInMenu(session, option - dialog.index);
  } else if (viewer && contains(stage, x, y)) {
    if (turn) scrollRows(session, turn * WHEEL_ROWS);
    else if (!dialog) clickRow(session, y - insideFrame(stage).y);
  } else if (!dialog && sidebar && contains(sidebar, x, y)) {
    const item = sidebarOf(state).rows[y - sidebar.y]?.item;
    if (turn) moveSelection(session, turn);
    else if (item && (item.checkout || item.id === state.selected)) openItem(session, item);
    else if (item) session.update({ selected: item.id });
  } else if (!dialog && !turn && tabs && contains(tabs, x, y)) {
    const id = tabAt(state, tabs.width, x - tabs.x);
    if (id) enterPane(session, id);
  }
}
