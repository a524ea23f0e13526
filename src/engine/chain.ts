import { splitCommand, whyCannotFail } from './argv.ts';
import { messageOf, Refusal } from './errors.ts';
import type { StepSpec } from './pipeline.ts';
import { LEAD, type Run } from './run.ts';
import { needsReport, proofOf } from './steps.ts';

export interface ChainStep {
  title: string;
  condition?: string;
  proof?: string;
}

export interface Weakness {
  step: string;
  problem: string;
}

/** The value of `run.pipeline` for a chain, whose steps come from no pipeline file. */
export const CHAIN = 'chain';

const MOST_STEPS = 1000;
const ROUNDS = 3;

/** Reads `Title|condition|proof`. Any further `|` belongs to the proof. */
export function readChainStep(text: string): ChainStep {
  const [title = '', condition, ...proof] = text.split('|');
  return { title, condition, proof: proof.join('|') };
}

export function chainSteps(steps: ChainStep[]): StepSpec[] {
  if (steps.length === 0 || steps.length > MOST_STEPS)
    throw new Refusal(`A chain has 1 to ${MOST_STEPS} steps, not ${steps.length}.`);
  return steps.map(({ title, condition, proof }, index) => {
    const number = index + 1;
    if (!title.trim()) throw new Refusal(`Step ${number} has no title. Write it as "Title|condition|proof".`);
    try {
      return {
        id: String(number),
        title: title.trim(),
        worker: LEAD,
        needs: index === 0 ? [] : [String(index)],
        owns: 'manifest',
        condition: condition?.trim() || undefined,
        proof: proof?.trim() ? [splitCommand(proof)] : undefined,
        rounds: ROUNDS,
      };
    } catch (error) {
      throw new Refusal(`The proof of step ${number} (${title.trim()}): ${messageOf(error)}`);
    }
  });
}

/** Warnings about steps that lack a condition or a proof, or whose proof cannot fail. */
export function weaknessesOf(run: Run): Weakness[] {
  const working = run.steps.filter((step) => step.proof !== undefined || (step.worker === LEAD && !needsReport(step)));
  return working.flatMap((step) => {
    const proof = proofOf(run, step);
    const problems = [
      ...(step.condition ? [] : ['has no condition, so nothing says when it is finished']),
      ...(proof.length === 0 ? ['has no proof, so it can only end as claimed'] : []),
      ...proof.flatMap((argv) => whyCannotFail(argv) ?? []).map((why) => `has a proof that cannot fail: ${why}`),
    ];
    return problems.map((problem) => ({ step: step.title, problem }));
  });
}
