import { Box } from 'ink';
import type { ReactNode } from 'react';
import { Rows } from './rows.tsx';
import { fit, pad, widthOf } from './text/layout.ts';
import { ACCENT, type Line, span } from './text/line.ts';

export interface FrameProps {
  title: string;
  aside?: Line;
  lines: Line[];
  width: number;
  height: number;
}

export function Frame(props: FrameProps): ReactNode {
  return (
    <Box width={props.width} height={props.height}>
      <Rows lines={frameLines(props)} width={props.width} />
    </Box>
  );
}

export function frameLines({ title, aside = [], lines, width, height }: FrameProps): Line[] {
  const inside = Math.max(0, width - 4);
  const edge = (text: string): Line[number] => span(text, ACCENT);
  const spaced = (line: Line): Line => (widthOf(line) > 0 ? [span(' '), ...line, span(' ')] : []);
  const end = widthOf(aside) + Math.min(widthOf([span(title)]), 20) + 4 <= inside ? spaced(aside) : [];
  const start = spaced(fit([span(title, 'bold')], inside - widthOf(end) - 2));
  const rule = '─'.repeat(Math.max(0, inside - widthOf([...start, ...end])));
  return [
    [edge('╭─'), ...start, edge(rule), ...end, edge('─╮')],
    ...Array.from({ length: height - 2 }, (_, row) => [edge('│ '), ...pad(lines[row] ?? [], inside), edge(' │')]),
    [edge(`╰─${'─'.repeat(inside)}─╯`)],
  ];
}
