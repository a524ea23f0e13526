import type { ReactNode } from 'react';
import { oneLine } from '../src/engine/text.ts';
import type { View } from '../src/view/model.ts';
import type { Hint } from './keys/hints.ts';
import { Rows } from './rows.tsx';
import { flow, pad } from './text/layout.ts';
import { type Line, restyle, span } from './text/line.ts';
import { haltedBy } from './text/looks.ts';

interface HaltBannerProps {
  halt: NonNullable<View['halt']>;
  choices: Hint[];
  /** The focus key, which must be pressed first if Claude's pane has the keyboard. */
  focusKey?: string;
  width: number;
  height: number;
}

export function HaltBanner({ halt, choices, focusKey, width, height }: HaltBannerProps): ReactNode {
  const title = span('■ HALTED  ', 'bold');
  const cause = `${halt.by === 'person' ? '' : `by ${haltedBy(halt)}: `}${oneLine(halt.reason.slice(0, 1000))}`;
  const keys = choices.map(({ key, label }) => [span(`[${key}]`, 'bold'), span(` ${label}`)]);
  const release = `${focusKey ? `${focusKey} then ` : ''}r releases`;
  const lines: Line[] =
    height === 1
      ? [[title, span(`${release}. ${halt.readOnly ? 'Claude may only read.' : cause}`)]]
      : [[title, span(cause)], [span('Claude and all that it started are frozen.')], flow(keys, width - 2)[0] ?? []];
  return (
    <Rows lines={lines.map((line) => restyle(pad([span(' '), ...line], width), 'red', 'inverse'))} width={width} />
  );
}
