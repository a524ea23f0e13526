import * as z from 'zod';
import { formatCommand, splitCommand } from '../../engine/argv.ts';
import { messageOf } from '../../engine/errors.ts';
import { cleanPath } from '../../engine/paths.ts';
import { type Task, TIERS } from '../../engine/pipeline.ts';

const MOST_TASKS = 500;

const command = z.string().transform((text, context) => {
  try {
    return splitCommand(text);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
    return z.NEVER;
  }
});

/** An absolute path is left absolute here, since the project's root is not known yet. */
const paths = z.array(
  z
    .string()
    .trim()
    .min(1)
    .transform((entry) => (entry.startsWith('/') ? entry : cleanPath(entry))),
);

export const tasksSchema = z
  .array(
    z.strictObject({
      id: z
        .string()
        .regex(/^[A-Za-z0-9][\w-]{0,31}$/, 'use up to 32 letters, digits, - and _')
        .describe('Such as T1'),
      title: z.string().min(1),
      description: z.string().default('').describe('All that its builder needs to know'),
      phase: z.number().int().min(0).default(1).describe('Phases run in order; tasks in one phase run side by side'),
      blockedBy: z.array(z.string()).default([]),
      owns: paths.min(1).describe('Files, folders or globs that only this task writes in its phase'),
      shared: paths.default([]).describe('Files that several tasks of one phase write'),
      proof: command.optional().describe('One command, run without a shell, that fails until the task is finished'),
      criteria: z.array(z.string()).default([]),
      tier: z
        .enum(TIERS)
        .default('full')
        .describe('inline: a trivial edit by the lead. codegen: steplamp runs "generator"'),
      generator: command.optional(),
      verifier: z.enum(['claude', 'codex']).default('claude').describe('codex only if the person asked for it'),
    }),
  )
  .max(MOST_TASKS);

/** A task as a person or a planner writes it. */
export function spellTask({ proof, generator, ...task }: Task): object {
  const spelled = { ...task, proof: proof && formatCommand(proof), generator: generator && formatCommand(generator) };
  return Object.fromEntries(Object.entries(spelled).filter(([, value]) => typeof value === 'number' || value?.length));
}
