import type { HookEvent } from '../../agents/claude/hook-events.ts';
import type { Run, Step } from '../../engine/run.ts';
import { leadStep } from '../../engine/steps.ts';
import { stepOfAgent } from '../../engine/work.ts';
import type { JudgeContext, ToolCall } from '../../judge/ruling.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Session } from '../session/session.ts';
import { type Limit, limitFor, nothing, stepOfLead } from './write-limits.ts';

/** The step that a caller works on, and what the judge must know to hold it to that. */
export interface Standing {
  handle?: RunHandle;
  step?: Step;
  context: JudgeContext;
}

export const HALTED = 'The project is halted, so you may only read until the person releases it.';

export function standingOf(session: Session, agent: string | undefined): Standing {
  const handle = session.follower.live;
  const run = handle?.run;
  const isRole = session.crew.isEnlisted(agent);
  // A step that was taken over opens to the lead again only when the person speaks.
  const leadsStep = session.turn.byPerson ? stepOfLead : leadStep;
  const step = run && (isRole ? stepOfAgent(run, agent ?? '') : leadsStep(run));
  const limit = limitNow(session, run, step, isRole);
  return {
    handle,
    step,
    context: {
      ...session.setup.judgeContext,
      scope: handle?.writableScope,
      branch: run?.branch,
      limit,
    },
  };
}

export function isSameStanding(first: Standing, second: Standing): boolean {
  return (
    first.handle === second.handle &&
    first.step?.id === second.step?.id &&
    first.context.scope === second.context.scope &&
    first.context.limit?.why === second.context.limit?.why
  );
}

export function toolCallOf({ tool_name = '', tool_input = {}, cwd }: HookEvent): ToolCall {
  return { tool: tool_name, input: tool_input, cwd };
}

function limitNow(session: Session, run: Run | undefined, step: Step | undefined, isRole: boolean): Limit | undefined {
  if (session.halts.current) return nothing(HALTED);
  if (isRole && !step) return nothing('Your step is over. End now.');
  if (run) return limitFor(run, step, session.store.project.root);
  return session.turn.standsDown
    ? nothing('The person set the run aside. Write nothing until they ask you to; end your turn.')
    : undefined;
}
