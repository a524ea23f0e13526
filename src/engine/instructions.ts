import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import { readReply } from './keywords.ts';
import type { Instruction, Run } from './run.ts';

/** Every later brief holds each instruction whole, so their size is limited. */
const LONGEST_INSTRUCTION = 20_000;

const COURTESIES = /(?<!\S)(?:ok|okay|yes|yep|y|sure|please|thanks|thank you|now|just)(?!\S)/g;
const GO_ON =
  /^(?:continue|go|go (?:on|ahead)|carry on|keep going|proceed|resume|retry|try again)(?: with)?(?: it| (?:the|your) (?:run|step|work))?$/;

export function standingInstructions({ instructions }: Run): Instruction[] {
  return instructions.filter(({ isWithdrawn }) => !isWithdrawn);
}

/** What the person said after the last hand-in of a run that has since ended. No worker can have acted on it. */
export function lateInstructions(run: Run): Instruction[] {
  return run.ended === 'completed' ? standingInstructions(run).filter(({ isHeard }) => !isHeard) : [];
}

/** Classifies a prompt typed during a run. Only an `instruction` is passed on to other workers and later runs. */
export function kindOfPrompt(text: string): 'instruction' | 'go-on' | 'other' {
  // A path such as /src/a.ts is no slash command.
  if (/^\s*\/[\w:-]+(?:\s|$)/.test(text) || readReply(text)?.note === '') return 'other';
  const words = text
    .toLowerCase()
    .replace(/[\s.,!]+/g, ' ')
    .replace(COURTESIES, '')
    .trim()
    .replace(/ +/g, ' ');
  if (GO_ON.test(words)) return 'go-on';
  return words ? 'instruction' : 'other';
}

export function tell(draft: Draft, { text, to }: CommandOf<'tell'>): void {
  const { id, ended, instructions } = draft.run;
  if (ended) throw new Refusal(`The run ${id} is ${ended}, so no worker would get this instruction.`);
  if (!text.trim()) throw new Refusal('The instruction is empty. Say what the workers should know.');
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
