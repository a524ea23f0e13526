import { Box } from 'ink';
import type { ReactNode } from 'react';
import { Rows } from './rows.tsx';
import type { Row } from './sidebar/section.ts';
import { pad } from './text/layout.ts';
import { ACCENT, type Line, span } from './text/line.ts';

interface SidebarProps {
  lines: Line[];
  width: number;
  height: number;
  /** Absent when there is no pane beside the sidebar, as in `steplamp watch`. */
  border?: 'focused' | 'resting';
}

const BORDERS = { focused: span('┃', ACCENT), resting: span('│', 'dim') };

export function Sidebar({ lines, width, height, border }: SidebarProps): ReactNode {
  return (
    <Box width={width} height={height}>
      <Box width={1} flexShrink={0}>
        {border && <Rows lines={Array.from({ length: height }, () => [BORDERS[border]])} width={1} />}
      </Box>
      <Rows lines={lines} width={width - 1} />
    </Box>
  );
}

/** The selection is a bar across the first row of its item. */
export function sidebarLines(rows: Row[], selected: string | undefined, width: number): Line[] {
  const chosen = selected === undefined ? undefined : rows.find((row) => row.item?.id === selected);
  return rows.map((row) =>
    row === chosen
      ? pad([span('›'), ...row.draw()], width - 1).map(({ text }) => span(text, ACCENT, 'inverse'))
      : [span(' '), ...row.draw()],
  );
}
