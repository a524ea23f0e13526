import type { Call, Reply } from '../../agents/agent.ts';
import type { Verdict } from '../../engine/evidence.ts';
import { awaitsStart } from '../../engine/start.ts';
import { isFileTool } from '../../judge/tools.ts';
import { whyNotPublishable } from '../checks/release.ts';
import type { Worker } from '../workers/worker.ts';
import { type Answer, answerCall, isOwnTool, isSameRuling, mayBeApproved } from './call-rules.ts';
import type { OpenCall } from './open-calls.ts';
import { reviewCall } from './review-call.ts';
import { isSameSituation, type Situation } from './situation.ts';

interface Evaluation {
  situation: Situation;
  answer: Answer;
  verdict: Verdict;
}

type Signal = () => AbortSignal;

/** Decides on a call that is about to run, and holds it until it may. */
export async function authorize(worker: Worker, call: Call, signal: Signal): Promise<Reply> {
  const { calls, verdicts } = worker.shared;
  const open = calls.open(worker.id, call);
  try {
    await worker.untilNotFrozen(signal);
    const { situation, answer, verdict } = await evaluateUntilItMayRun(worker, open, signal);
    const { handle, step, context } = situation;
    if (!isOwnTool(call.tool)) {
      open.judged = { ruling: answer, context };
      calls.noteAction(open, `${call.tool} ${answer.action}`);
      verdicts.record(handle, verdict);
    }
    if (verdict.verdict !== 'allow') return { refusal: verdict.reason };
    const fence = situation.isInRun ? worker.fence.around(call, worker.driven()?.handle, answer, verdict) : undefined;
    open.wasDenied = false;
    if (handle && answer.mayWrite) {
      const intent = { step, knownWrites: answer.writes, isShell: !isFileTool(call.tool), limit: context.limit };
      open.endWriting = worker.driven()?.writes.begin({ ...intent, onWrite: () => worker.advance({ type: 'wrote' }) });
    }
    return { fence, isApproved: answer.isApproved || (verdict.by === 'person' && mayBeApproved(call)) };
  } catch (error) {
    calls.end(call.id);
    throw error;
  }
}

/** A call that had to wait is evaluated again if the run has moved on meanwhile. */
async function evaluateUntilItMayRun(worker: Worker, open: OpenCall, signal: Signal): Promise<Evaluation> {
  const { call } = open;
  for (let earlier: Evaluation | undefined; ; ) {
    const situation = worker.situation();
    const answer = answerCall(call, situation);
    const judged = await verdictOn(worker, call, { situation, answer }, earlier, signal);
    const meetsFence = situation.isInRun && judged.verdict === 'allow';
    const verdict = meetsFence ? await worker.fence.review(call, judged, signal) : judged;
    earlier = { situation, answer, verdict };
    const onlyReads = answer.class === 'read_only' && !answer.mayWrite && call.tool !== 'Agent';
    if (verdict.verdict !== 'allow' || onlyReads) return earlier;
    const hasWaited = await untilItsTurn(worker, open, earlier, signal);
    if (!hasWaited && verdict.by === 'rules') return earlier;
    await worker.untilNotPaused(signal);
    await worker.untilNotFrozen(signal);
    if (isSameSituation(situation, worker.situation())) return earlier;
  }
}

async function verdictOn(
  worker: Worker,
  call: Call,
  { situation: { handle, step }, answer }: Omit<Evaluation, 'verdict'>,
  earlier: Evaluation | undefined,
  signal: Signal,
): Promise<Verdict> {
  const { verdict, reason } = answer;
  const byRules = { tool: call.tool, action: answer.action, class: answer.class, by: 'rules' } as const;
  if (verdict !== 'review' && verdict !== 'escalate') return { ...byRules, verdict, reason };
  // Hours may pass between the approval of a release and its commands.
  if (handle && step?.publishes) {
    await worker.driven()?.writes.flush();
    const unproven = await whyNotPublishable(handle, step);
    if (unproven) return { ...byRules, verdict: 'block', reason: unproven };
  }
  if (earlier && isSameRuling(earlier.answer, answer)) return earlier.verdict;
  return reviewCall(worker.shared, handle, call, answer, signal());
}

/** Waits until the call may run. Resolves to whether it had to wait, which is rare. */
async function untilItsTurn(worker: Worker, open: OpenCall, evaluation: Evaluation, signal: Signal): Promise<boolean> {
  const { situation, answer } = evaluation;
  const writes = situation.handle && answer.mayWrite ? worker.driven()?.writes : undefined;
  const usesShell = typeof open.call.input.command === 'string';
  const waits = [
    // A paused worker must not sit on the shell, so that wait comes first.
    () => worker.untilNotPaused(signal),
    () => untilStartIsMeasured(worker, signal),
    () => writes && worker.shared.calls.takeTurn(open, { usesShell, paths: answer.writes }, signal),
    () => writes?.hasUnseenEdit(answer.writes) && writes.look(),
  ];
  let hasWaited = false;
  for (const wait of waits) {
    const pending = wait();
    if (!pending) continue;
    hasWaited = true;
    await pending;
  }
  return hasWaited;
}

/** The checks must see the tree as it was approved, before anything writes to it. */
function untilStartIsMeasured(worker: Worker, signal: Signal): Promise<true> | undefined {
  return worker.shared.checkout.changes.waitFor(() => {
    const driven = worker.driven();
    if (!driven || !awaitsStart(driven.handle.run)) return true;
    if (driven.driver.failure) throw driven.driver.failure;
    return false;
  }, signal);
}
