/** `directive` is a person's approval, given ahead of time in a file that they passed. */
export type Actor = 'person' | 'directive' | 'lead' | 'role' | 'steplamp';

export interface Stamp {
  actor: Actor;
  /** Epoch milliseconds. */
  at: number;
}
