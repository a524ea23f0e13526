import type { ScreenState } from '../state/state.ts';
import { type KeyGroup, keyLabel } from './binding.ts';
import type { Hint } from './hints.ts';
import { activeGroups, decisionGroups } from './table.ts';

/** The keys that would work now. */
export function activeHints(state: ScreenState): Hint[] {
  return hintsOf(activeGroups(state), state);
}

/** Whoever halts wants to see what was done, so the diff is on the banner too. */
export function bannerHints(state: ScreenState): Hint[] {
  const others = activeHints({ ...state, viewer: undefined, dialog: undefined });
  return [...choiceHints(state), ...others.filter(({ label }) => label === 'diff')];
}

/** The choices on a card, whatever is open over it. */
export function choiceHints(state: ScreenState): Hint[] {
  return hintsOf(decisionGroups(state), { ...state, viewer: undefined });
}

function hintsOf(groups: KeyGroup[], state: ScreenState): Hint[] {
  const taken = new Set<string>();
  return groups
    .flatMap((group) => group.bindings)
    .flatMap(({ keys, hint, effect, disabled }) => {
      const [key = ''] = keys;
      const isTaken = taken.has(key);
      for (const each of keys) taken.add(each);
      const label = typeof hint === 'function' ? hint(state) : hint;
      return label && !isTaken && !disabled?.(state) ? [{ key: keyLabel(key), label, effect: effect?.(state) }] : [];
    });
}
