/** Whether commands are kept from changing what no snapshot could bring back. */
export interface FenceStatus {
  state: 'on' | 'off' | 'unavailable';
  /** The program that does it, or why none does. */
  detail: string;
}

export function describeFence({ state, detail }: FenceStatus): string {
  return state === 'on'
    ? `The fence is on (${detail}): commands cannot change your files outside the project.`
    : `The fence is ${state}, because ${detail}. Commands can change your files outside the project.`;
}
