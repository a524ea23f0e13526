import { messageOf } from '../engine/errors.ts';
import type { ActionClass } from '../engine/evidence.ts';
import { Effects, PastLimit } from './effects.ts';
import type { Concern, JudgeContext, Ruling, ToolCall } from './ruling.ts';
import { actionOf, inspectTool, isFileTool } from './tools.ts';

const CLASSES: ActionClass[] = ['read_only', 'reversible_write', 'external_facing', 'high_risk'];
const VERDICTS: Ruling['verdict'][] = ['allow', 'review', 'escalate', 'revise', 'block'];

/**
 * Gives the verdict on one tool call, without running or changing anything. It never throws: a call that cannot be
 * analysed is not allowed.
 */
export function judgeCall(call: ToolCall, context: JudgeContext): Ruling {
  const effects = new Effects(context);
  let action = '';
  try {
    action = actionOf(call);
    inspectTool(call, effects);
  } catch (error) {
    effects.mayWrite = true;
    effects.note(failure(error));
  }

  const concerns = [...effects.concerns, defaultConcern(effects)];
  const weight = (concern: Concern): number =>
    VERDICTS.indexOf(verdictOn(concern, context)) * CLASSES.length + CLASSES.indexOf(concern.class);
  const decisive = concerns.reduce((worst, concern) => (weight(concern) > weight(worst) ? concern : worst));
  const verdict = verdictOn(decisive, context);
  const writes = [...effects.writes];
  const reviewed = concerns.filter((concern) => verdictOn(concern, context) === 'review');
  const targets = reviewed.flatMap(({ target }) => target ?? []);
  return {
    class: CLASSES.findLast((name) => concerns.some((concern) => concern.class === name)) ?? decisive.class,
    verdict,
    reason: decisive.reason,
    rule: decisive.rule,
    action,
    writes,
    newIgnoredFiles: [...effects.newIgnoredFiles],
    mayWrite: effects.mayWrite,
    routineTargets: verdict === 'review' && targets.length === reviewed.length ? [...new Set(targets)] : undefined,
    withinScope: verdict === 'allow' && context.scope !== undefined && writes.length > 0 && isFileTool(call.tool),
  };
}

function verdictOn(concern: Concern, { scope }: JudgeContext): Ruling['verdict'] {
  if (concern.verdict) return concern.verdict;
  if (concern.class === 'high_risk') return scope ? 'review' : 'escalate';
  return concern.class === 'external_facing' && scope ? 'review' : 'allow';
}

function defaultConcern({ mayWrite, harmlessWrites }: Effects): Concern {
  if (!mayWrite && harmlessWrites > 0)
    return { rule: 'default.scratch', class: 'reversible_write', reason: 'Changes only temp files or ignored output.' };
  return mayWrite
    ? { rule: 'default.write', class: 'reversible_write', reason: 'Changes only local files.' }
    : { rule: 'default.read', class: 'read_only', reason: 'Changes nothing in the project.' };
}

function failure(error: unknown): Concern {
  if (error instanceof PastLimit) {
    const reason = `This command is ${error.message}, so it cannot be checked. Split it up, and write long text with the Write tool.`;
    return { rule: 'shell.limit', class: 'high_risk', verdict: 'revise', reason };
  }
  const reason = `steplamp could not check this call: ${messageOf(error)}`;
  return { rule: 'judge.failed', class: 'high_risk', verdict: 'escalate', reason };
}
