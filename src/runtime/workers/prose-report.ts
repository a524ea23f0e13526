import type { ToolInput } from '../../agents/claude/tool-schemas.ts';
import type { Step } from '../../engine/run.ts';
import { readStatusLine } from '../../engine/status-line.ts';
import { clip } from '../../engine/text.ts';

/** The report of a reviewer that lacks steplamp's tools: its reply, which must end in a STATUS line. */
export function reportInProse(step: Step, reply: string): ToolInput<'report'> | undefined {
  const line = readStatusLine(reply);
  if (!line) return undefined;
  const { status } = line;
  const summary = line.detail || status;
  const objects = status === 'ERRORS_REMAINING';
  // The artifact gets a STATUS line of its own.
  const body = reply.trimEnd().replace(/(?:^|\n)STATUS:[^\n]*$/, '');
  const evidence = clip(reply, 4000);
  if (step.report === 'criteria' && status !== 'BLOCKED' && status !== 'NEEDS_CONTEXT') {
    const result = objects ? 'not_met' : status === 'PARTIAL' ? 'partial' : 'met';
    const criteria = [{ text: step.condition ?? step.title, result, evidence: objects ? evidence : summary } as const];
    return { status, summary, body, criteria };
  }
  return {
    status,
    summary,
    body,
    findings: objects ? [{ severity: 'critical', title: summary, evidence }] : [],
  };
}
