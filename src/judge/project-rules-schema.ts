import * as z from 'zod';
import { messageOf } from '../engine/errors.ts';

const actionClass = z.enum(['read_only', 'reversible_write', 'external_facing', 'high_risk']);
const text = z.string().trim().min(1).max(1000);
const plain = text.refine(
  (source) => !/^\^|\\[sbdw]|\$$/.test(source),
  'looks like a regular expression, and would never match. Write the words as they are typed, with * for any text.',
);

/** The `judge.rules` list of the config. */
export const projectRulesSchema = z.array(
  z
    .strictObject({
      command: plain.optional().describe('A program, its subcommands and any flags it must have: "make deploy-*"'),
      tool: plain.optional().describe('A tool name, where * matches anything: "mcp__jira__*"'),
      class: actionClass.describe('Replaces the class that the built-in rules would give'),
      reason: text.optional(),
    })
    .refine((rule) => (rule.command === undefined) !== (rule.tool === undefined), 'Give either command or tool'),
);

const pattern = text.superRefine((source, context) => {
  try {
    toRegExp(source);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

const entries = z
  .array(z.object({ tool: text.nullish(), pattern: pattern.nullish(), note: z.string().nullish() }))
  .nullish();

/** `.pipelines/action-classification.yaml`, the whole file. */
export const actionClassificationSchema = z.object({
  classification: z
    .strictObject({
      human_only_under_autonomous: entries,
      high_risk: entries,
      external_facing: entries,
      reversible_write: entries,
      read_only: entries,
    })
    .nullish(),
});

export type ProjectRuleList = z.infer<typeof projectRulesSchema>;
export type ActionClassification = z.infer<typeof actionClassificationSchema>;

/** The patterns were written for Python. */
export function toRegExp(source: string): RegExp {
  const body = source.replace(/^\(\?i\)/, '');
  return new RegExp(body.replaceAll('(?P<', '(?<'), body === source ? '' : 'i');
}
