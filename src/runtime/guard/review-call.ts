import { claudeProgram } from '../../agents/claude/launch.ts';
import type { Verdict } from '../../engine/evidence.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import { DENIED_WITH_NOTE } from '../../engine/keywords.ts';
import { askModelJudge, type Opinion } from '../../judge/model-judge.ts';
import type { Ruling, ToolCall } from '../../judge/ruling.ts';
import { sha256 } from '../../store/sha256.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Supervision } from '../supervision.ts';
import { askPerson } from './ask-person.ts';

/** Takes a call that the rules could not settle to the model judge, and from there to a person. */
export async function reviewCall(
  { checkout, verdicts, childEnv, isAttended, allowedActions, routines }: Supervision,
  handle: RunHandle | undefined,
  call: ToolCall,
  ruling: Ruling,
  signal: AbortSignal,
): Promise<Verdict> {
  const about = { tool: call.tool, action: ruling.action, class: ruling.class };
  const digest = sha256(JSON.stringify([call.tool, call.cwd, call.input.command ?? call.input, ruling.reason]));
  if (handle ? handle.run.allowedActions.includes(digest) : allowedActions.has(digest)) {
    return { ...about, verdict: 'allow', reason: 'You allowed this for the run.', by: 'person' };
  }

  const run = handle?.run;
  if (run && routines.isAllowed(run, ruling)) {
    return {
      ...about,
      verdict: 'allow',
      reason: 'The model judge allowed this target earlier in the run.',
      by: 'rules',
    };
  }

  await checkout.store.searchForSecrets();
  const manifest = run?.approvedManifest?.value;
  const isForModel = ruling.verdict === 'review' && run !== undefined && manifest !== undefined;
  const judge = {
    claude: claudeProgram(childEnv),
    env: childEnv,
    model: checkout.setup.config.judge.model,
    provider: checkout.setup.claude.provider,
  };
  const opinion: Opinion = isForModel
    ? await askModelJudge({
        ...judge,
        onCost: (cost) => void handle?.issue('steplamp', { type: 'record-cost', cost, isJudge: true }),
        manifest,
        call,
        ruling,
        instructions: standingInstructions(run).map(({ text }) => text),
        earlier: run.verdicts,
        signal,
      })
    : { verdict: 'escalate', reason: ruling.reason };
  signal.throwIfAborted();
  const first: Verdict = {
    ...about,
    verdict: opinion.verdict,
    reason: opinion.reason,
    by: isForModel && !opinion.hasFailed ? 'model' : 'rules',
  };
  if (isForModel && first.verdict === 'allow') routines.allow(run, ruling);
  if (first.verdict !== 'escalate') return first;
  if (!isAttended) {
    return {
      ...first,
      reason: `${opinion.reason} It needs a person, and nobody is here, so it is denied. Do without it, or report that you are blocked.`,
    };
  }

  verdicts.record(handle, first);
  const reason = opinion.reason.startsWith(ruling.reason) ? opinion.reason : `${ruling.reason}\n${attributed(opinion)}`;
  const shown = { tool: call.tool, action: ruling.action, reason, question: opinion.question };
  const { answer, note } = await askPerson(checkout, shown, signal);
  if (answer === 'deny')
    return {
      ...about,
      verdict: 'block',
      reason: note ? DENIED_WITH_NOTE + note : 'The person denied this call. Do not try it another way.',
      by: 'person',
    };
  if (answer === 'run' && checkout.live) checkout.live.issue('person', { type: 'allow-action', digest });
  else if (answer === 'run') allowedActions.add(digest);
  return {
    ...about,
    verdict: 'allow',
    reason: answer === 'run' ? 'You allowed this for the run.' : 'You allowed this once.',
    by: 'person',
  };
}

function attributed({ reason }: Opinion): string {
  return reason.startsWith('The model judge') ? reason : `The model judge: ${reason}`;
}
