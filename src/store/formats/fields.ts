import * as z from 'zod';
import { splitCommand } from '../../engine/argv.ts';
import { messageOf } from '../../engine/errors.ts';
import type { Argv } from '../../engine/manifest.ts';
import { EFFORTS } from '../../engine/pipeline.ts';
import { hints } from './conform.ts';
import { fold, nearestWord } from './spelling.ts';

// The kinds of value that several of our files share.

export const prose = z.string().trim().register(hints, { prose: true });

export const word = z.string().trim().register(hints, { commaSeparated: true });

export const command = z
  .union([z.string(), z.array(z.string()).min(1)])
  .transform(orIssue((given): Argv => (typeof given === 'string' ? splitCommand(given) : given)));

/** Makes a function's refusal an issue of the schema, which gives it a file and a line. */
export function orIssue<In, Out>(convert: (value: In) => Out): (value: In, context: z.RefinementCtx) => Out {
  return (value, context) => {
    try {
      return convert(value);
    } catch (error) {
      context.addIssue(`is refused. ${messageOf(error)}`);
      return z.NEVER;
    }
  };
}

const CLAUDE_TOOLS = 'Read Grep Glob Bash Edit Write NotebookEdit WebFetch WebSearch Skill'.split(' ');

/** Claude matches tool names exactly, so `read` would silently grant nothing. */
const tool = word.transform((name, context) => {
  const meant = nearestWord(name, CLAUDE_TOOLS);
  if (meant && fold(meant) !== fold(name)) context.addIssue(`is not a tool. Did you mean ${meant}?`);
  return meant ?? name;
});

/** An alias is read in any case. An id is kept as it is, since a provider's may have capitals. */
export const model = z
  .string()
  .trim()
  .overwrite((name) => (/^[a-z]+$/i.test(name) ? name.toLowerCase() : name));

export const bindingFields = {
  tools: z.array(tool).optional().describe('Claude Code tool names. Without Edit or Write, it cannot write at all.'),
  model: model.optional().describe("An alias such as `sonnet`, or a model id. By default, the lead's."),
  effort: z.enum(EFFORTS).optional().describe('How hard the model thinks.'),
};

/** Drops the keys that are undefined, so that spreading the result overrides only what was given. */
export function defined<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as Value;
}
