import { ACCENT, type Line, span } from '../text/line.ts';

export interface Hint {
  key: string;
  label: string;
  effect?: string;
}

export function hintLine({ key, label }: Hint): Line {
  return [span(key, 'bold', ACCENT), span(` ${label}`)];
}
