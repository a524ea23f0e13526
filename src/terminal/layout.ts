import type { Layout, Rect, Rgb } from './host.ts';

export interface LayoutInput {
  columns: number;
  rows: number;
  hasPane: boolean;
  hasTabs?: boolean;
  /** Border included. 0 hides the sidebar. */
  sidebarWidth?: number;
  background?: Rgb;
}

const COMFORTABLE_PANE = 72;
/** Claude's dialogs are unreadable below this, so not even a chosen sidebar width may leave less. */
const NARROWEST_PANE = 40;

export function layoutFor({ columns, rows, hasPane, hasTabs, sidebarWidth, background }: LayoutInput): Layout {
  const height = Math.max(1, rows - 1);
  const footer = { x: 0, y: rows - 1, width: columns, height: 1 };
  const base = { columns, rows, footer, ...(background && { background }) };
  if (!hasPane) return { ...base, sidebar: { x: 0, y: 0, width: columns, height }, sidebarDocked: true };

  const width = Math.min(columns, sidebarWidth || clamp(Math.round(columns * 0.3), 36, 50));
  const sidebarDocked = sidebarWidth !== 0 && columns - width >= (sidebarWidth ? NARROWEST_PANE : COMFORTABLE_PANE);
  const top = hasTabs && height > 1 ? 1 : 0;
  const pane = { x: 0, y: top, width: sidebarDocked ? columns - width : columns, height: height - top };
  const sidebar = { x: columns - width, y: 0, width, height };
  return { ...base, pane, ...(top && { tabs: { ...pane, y: 0, height: top } }), sidebar, sidebarDocked };
}

export function contains(rect: Rect, x: number, y: number): boolean {
  return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
