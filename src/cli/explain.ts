import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import * as z from 'zod';
import { listSome, oneLine } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import { redactValue } from '../judge/redact-values.ts';
import type { JudgeContext, Ruling, ToolCall } from '../judge/ruling.ts';
import { answerCall } from '../runtime/guard/call-rules.ts';
import type { Situation } from '../runtime/guard/situation.ts';

export type Explanation = Pick<Ruling, 'class' | 'verdict' | 'reason' | 'rule' | 'writes'> & {
  /** A person has approved the call already, so Claude's own dialog is skipped. */
  approved?: boolean;
};

const NO_RUN: Omit<Situation, 'context'> = { isInRun: false, isRole: false, isHalted: false };

const payloadSchema = z.object({
  tool_name: z.string(),
  tool_input: z.record(z.string(), z.unknown()),
  cwd: z.string().optional(),
});

const MEANINGS: Record<Ruling['verdict'], string> = {
  allow: 'your own permission rules decide',
  review: 'the model judge decides',
  escalate: 'a person decides',
  revise: 'Claude is asked to change it',
  block: 'it does not run',
};

export function explainCommand(command: string, context: JudgeContext, cwd: string, moment = NO_RUN): Explanation {
  return explain({ tool: 'Bash', input: { command }, cwd }, { ...moment, context });
}

/** Answers every line with one line, so that a caller can pair them by position. */
export async function explainStream(
  input: Readable,
  output: Writable,
  context: JudgeContext,
  moment = NO_RUN,
): Promise<void> {
  for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
    if (!output.write(`${JSON.stringify(explainLine(line, { ...moment, context }), redactValue)}\n`))
      await once(output, 'drain');
  }
}

/** The explanation as labelled lines, for a person to read. */
export function describeExplanation({
  verdict,
  reason,
  rule,
  writes,
  class: actionClass,
  approved,
}: Explanation): string {
  const rows = [
    ['verdict', `${verdict} (${approved ? 'you approved it for this run' : MEANINGS[verdict]})`],
    ['class', actionClass],
    ['reason', reason],
    ['rule', rule],
    ['writes', listSome(writes)],
  ] as const;
  return rows.flatMap(([label, text]) => (text ? `${label.padEnd(9)}${oneLine(text)}` : [])).join('\n');
}

function explainLine(line: string, situation: Situation): Explanation & { error?: string } {
  try {
    const { tool_name, tool_input, cwd = situation.context.root } = payloadSchema.parse(JSON.parse(line.trim()));
    return explain({ tool: tool_name, input: tool_input, cwd }, situation);
  } catch {
    const error = 'Expected one JSON object with tool_name and tool_input on this line.';
    return { class: 'high_risk', verdict: 'block', reason: error, writes: [], error };
  }
}

function explain(call: ToolCall, situation: Situation): Explanation {
  const { class: actionClass, verdict, reason, rule, writes, isApproved } = answerCall(call, situation);
  return {
    class: actionClass,
    verdict,
    reason: redact(reason),
    rule,
    writes,
    ...(isApproved && situation.handle && { approved: true }),
  };
}
