import type { ScreenState } from '../state/state.ts';
import { ACCENT, type Line, span } from '../text/line.ts';
import { type KeyGroup, keyLabel } from './binding.ts';
import { activeGroups, decisionGroups } from './table.ts';

export interface Hint {
  key: string;
  label: string;
}

export function hintLine({ key, label }: Hint): Line {
  return [span(key, 'bold', ACCENT), span(` ${label}`)];
}

/** The keys that would work now. */
export function activeHints(state: ScreenState): Hint[] {
  return hintsOf(activeGroups(state), state);
}

/** The choices on a card or on the halt banner, whatever is open over them. */
export function choiceHints(state: ScreenState): Hint[] {
  return hintsOf(decisionGroups(state), { ...state, viewer: undefined });
}

function hintsOf(groups: KeyGroup[], state: ScreenState): Hint[] {
  const taken = new Set<string>();
  return groups
    .flatMap((group) => group.bindings)
    .flatMap(({ keys, hint, disabled }) => {
      const [key = ''] = keys;
      const isTaken = taken.has(key);
      for (const each of keys) taken.add(each);
      const label = typeof hint === 'function' ? hint(state) : hint;
      return label && !isTaken && !disabled?.(state) ? [{ key: keyLabel(key), label }] : [];
    });
}
