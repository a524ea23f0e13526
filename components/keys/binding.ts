import type { Session } from '../state/session.ts';
import type { ScreenState } from '../state/state.ts';

export interface Binding {
  /** As `ScreenInput` names them. The footer shows the first. */
  keys: string[];
  /** Stands for the keys in help, where they are too many to list. */
  label?: string;
  /** What the key does, as a sentence for the help page and the manual. */
  does: string;
  /** A word or two for the footer and the card. Without one it is listed only in help. */
  hint?: string | ((state: ScreenState) => string | undefined);
  /** What it does at this gate, for the card. */
  effect?(state: ScreenState): string | undefined;
  /** Why it would do nothing now. */
  disabled?(state: ScreenState): string | undefined;
  /** The key makes a decision, so it works only once the card has been on screen and typing has paused. */
  decides?: boolean;
  run(session: Session, key: string): unknown;
}

export interface KeyGroup {
  title: string;
  about?: string;
  bindings: Binding[];
}

export function unless(isPossible: unknown, reason: string): string | undefined {
  return isPossible ? undefined : reason;
}

const LABELS: Record<string, string> = {
  up: '↑',
  down: '↓',
  left: '←',
  right: '→',
  escape: 'Esc',
  pageup: 'PgUp',
  pagedown: 'PgDn',
};

export function keyLabel(name: string): string {
  if (name.length === 1) return name;
  return LABELS[name] ?? name.replace(/(?<=^|\+)[a-z]/g, (letter) => letter.toUpperCase());
}

export function needsRelease({ view }: ScreenState): string | undefined {
  return unless(!view.halt, 'Release the halt first.');
}
