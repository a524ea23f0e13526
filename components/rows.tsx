import { Text } from 'ink';
import type { ReactNode } from 'react';
import type { Line } from './text/line.ts';
import { paint } from './text/paint.ts';

export function Rows({ lines, width }: { lines: Line[]; width: number }): ReactNode {
  return <Text>{lines.map((line) => paint(line, width) || ' ').join('\n')}</Text>;
}
