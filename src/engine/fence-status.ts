/** The state of the fence, which stops commands from changing files that no snapshot could restore. */
export interface FenceStatus {
  state: 'on' | 'off' | 'unavailable';
  /** The program that enforces the fence, or the reason why it is not on. */
  detail: string;
}

export function describeFence({ state, detail }: FenceStatus): string {
  return state === 'on'
    ? `The fence is on (${detail}): commands cannot change your files outside the project.`
    : `The fence is ${state}, because ${detail}. Commands can change your files outside the project.`;
}
