import { Box } from 'ink';
import type { ReactNode } from 'react';
import { Rows } from './rows.tsx';
import type { Line } from './text/line.ts';

export function Footer({ left, right, width }: { left: Line; right: Line; width: number }): ReactNode {
  return (
    <Box width={width} height={1} justifyContent="space-between" paddingRight={1}>
      <Rows lines={[left]} width={width} />
      <Rows lines={[right]} width={width - 1} />
    </Box>
  );
}
