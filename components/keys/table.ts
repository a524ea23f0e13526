import { requestShown } from '../actions/delivery.ts';
import { checkoutsOf } from '../state/needs.ts';
import { pendingOf, type ScreenState } from '../state/state.ts';
import type { KeyGroup } from './binding.ts';
import { CONTESTED_KEYS, ESCALATION_KEYS, GATE_KEYS, HALTED_KEYS } from './decision-keys.ts';
import { DELIVERY_KEYS, DELIVERY_PREVIEW_KEYS } from './delivery-keys.ts';
import { MENU_KEYS, PROMPT_KEYS, VIEWER_KEYS } from './overlay-keys.ts';
import { REVIEW_KEYS, SIDEBAR_KEYS } from './sidebar-keys.ts';
import { RUN_KEYS, TAB_KEYS } from './tab-keys.ts';

/** The one key table. Dispatch, the footer, the cards, help and the docs are all made from it. */
export function keyTable(): KeyGroup[] {
  return [
    GATE_KEYS,
    ESCALATION_KEYS,
    HALTED_KEYS,
    SIDEBAR_KEYS,
    TAB_KEYS,
    RUN_KEYS,
    DELIVERY_KEYS,
    DELIVERY_PREVIEW_KEYS,
    REVIEW_KEYS,
    VIEWER_KEYS,
    MENU_KEYS,
    PROMPT_KEYS,
    CONTESTED_KEYS,
  ];
}

/** The groups that apply now. Where two bind a key, the earlier has it. */
export function activeGroups(state: ScreenState): KeyGroup[] {
  const { dialog, viewer } = state;
  if (dialog) return [dialog.kind === 'prompt' ? PROMPT_KEYS : MENU_KEYS];
  if (requestShown(state)) return [DELIVERY_PREVIEW_KEYS, VIEWER_KEYS, REVIEW_KEYS];
  const deciding = decisionGroups(state);
  const runs = checkoutsOf(state).length > 1 ? [RUN_KEYS] : [];
  const tabs = state.tabs.length > 1 ? [TAB_KEYS] : [];
  return viewer
    ? [VIEWER_KEYS, ...deciding, REVIEW_KEYS]
    : [...deciding, DELIVERY_KEYS, ...runs, ...tabs, REVIEW_KEYS, SIDEBAR_KEYS];
}

export function decisionGroups({ view }: ScreenState): KeyGroup[] {
  const pending = pendingOf(view);
  const groups = { halted: HALTED_KEYS, contested: CONTESTED_KEYS, escalation: ESCALATION_KEYS, gate: GATE_KEYS };
  return pending ? [groups[pending.kind]] : [];
}
