import type { Rect } from '../../src/terminal/host.ts';
import { hasKeys, isFrozen, type ScreenState } from './state.ts';

export interface Regions {
  banner?: Rect;
  tabs?: Rect;
  /** Absent while it is folded away or covered. */
  sidebar?: Rect;
  /** Where a viewer lies, and what a dialog is centred in. */
  stage: Rect;
}

const NARROWEST_STAGE = 72;

export function regionsOf(state: ScreenState): Regions {
  const { layout, view, viewer } = state;
  const top = view.halt ? (isFrozen(view) && layout.rows >= 12 ? 3 : 1) : 0;
  const below = { y: top, height: Math.max(1, layout.footer.y - top) };
  const beside = layout.sidebarDocked && layout.pane && layout.pane.width >= NARROWEST_STAGE ? layout.pane : undefined;
  const isShown = (layout.sidebarDocked || hasKeys(state)) && layout.sidebar.width > 0;
  const isCovered = viewer !== undefined && hasKeys(state) && !beside;
  return {
    banner: view.halt && { x: 0, y: 0, width: layout.columns, height: top },
    tabs: layout.tabs && { ...layout.tabs, y: top, width: isShown ? layout.sidebar.x : layout.tabs.width },
    sidebar: isShown && !isCovered ? { ...layout.sidebar, ...below } : undefined,
    stage: { x: beside?.x ?? 0, width: beside?.width ?? layout.columns, ...below },
  };
}

/** What a frame's border and padding leave. */
export function insideFrame({ x, y, width, height }: Rect): Rect {
  return { x: x + 2, y: y + 1, width: Math.max(1, width - 4), height: Math.max(1, height - 2) };
}
