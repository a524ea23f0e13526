import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import type { Instruction, Run } from './run.ts';

/** Every later brief holds each instruction whole, so their size is limited. */
const LONGEST_INSTRUCTION = 20_000;

export function standingInstructions({ instructions }: Run): Instruction[] {
  return instructions.filter(({ isWithdrawn }) => !isWithdrawn);
}

export function tell(draft: Draft, { text, to }: CommandOf<'tell'>): void {
  const { id, ended, instructions } = draft.run;
  if (ended) throw new Refusal(`The run ${id} is ${ended}, so no worker would get this instruction.`);
  if (!text.trim()) throw new Refusal('Say what the workers should know.');
  if (text.length > LONGEST_INSTRUCTION)
    throw new Refusal(`An instruction holds up to ${LONGEST_INSTRUCTION} characters. Put it in a file, and name that.`);
  draft.emit({ type: 'instruction-given', id: `i${instructions.length + 1}`, text: text.trim(), to });
}

export function withdraw(draft: Draft, { id }: CommandOf<'withdraw'>): void {
  const ids = standingInstructions(draft.run).map((each) => each.id);
  if (!ids.includes(id))
    throw new Refusal(`There is no instruction "${id}". The run has: ${ids.join(', ') || 'none'}.`);
  draft.emit({ type: 'instruction-withdrawn', id });
}
