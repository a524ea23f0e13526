import { quoted, runContext } from '../claude/brief.ts';
import { STANDING_RULES, withoutRun } from '../claude/next-move.ts';
import { toolName } from '../claude/tool-names.ts';
import type { ToolInput, ToolName } from '../claude/tool-schemas.ts';
import { CHAIN } from '../engine/chain.ts';
import { Refusal } from '../engine/errors.ts';
import { type Gate, LEAD, type Step } from '../engine/run.ts';
import { writeStatusLine } from '../engine/status-line.ts';
import { holdingGate, isLive, leadStep } from '../engine/steps.ts';
import { listSome } from '../engine/text.ts';
import { stepOfAgent } from '../engine/work.ts';
import { redact } from '../judge/redact.ts';
import { resolveScopePath } from '../store/scope-path.ts';
import { briefing, reportsOf } from './briefing.ts';
import { handIn } from './hand-in.ts';
import { interrupt } from './interrupts.ts';
import { undoOwnDrift } from './rewind.ts';
import type { RunHandle } from './run-handle.ts';
import type { Session } from './session.ts';
import { setbackOf } from './setbacks.ts';
import { startChain, startRun } from './start-run.ts';

interface Caller {
  session: Session;
  /** Absent for the lead. */
  agent?: string;
  actor: 'lead' | 'role';
  signal: AbortSignal;
}

type Tools = { [Name in ToolName]: (caller: Caller, input: ToolInput<Name>) => Promise<string> };

export async function runTool(
  session: Session,
  name: ToolName,
  input: unknown,
  toolUseId: string,
  signal: AbortSignal,
): Promise<string> {
  const call = session.calls.get(toolUseId);
  if (!call || call.wasDenied) throw new Refusal('steplamp did not let this call through.');
  const agent = call.caller === LEAD ? undefined : call.caller;
  const tool = TOOLS[name] as (caller: Caller, input: unknown) => Promise<string>;
  return tool({ session, agent, actor: agent ? 'role' : 'lead', signal }, input).finally(() =>
    session.follower.changed(),
  );
}

const TOOLS: Tools = {
  async brief(caller) {
    const { session, agent } = caller;
    const handle = session.follower.live;
    const { driven } = session.follower;
    if (agent && !handle && session.crew.isEnlisted(agent)) return 'Your step is over. End now.';
    if (!handle) return [withoutRun([...session.setup.pipelines.values()]), driven && reportsOf(driven)].join('\n\n');
    const step = agent ? stepOfAgent(handle.run, agent) : leadStep(handle.run);
    if (agent && !step) return session.crew.isEnlisted(agent) ? 'Your step is over. End now.' : runContext(handle.run);
    if (!step) return [STANDING_RULES, session.nextMove(), runContext(handle.run), reportsOf(handle)].join('\n\n');
    if (agent) return session.crew.briefOf(handle, step);
    return briefing(handle, step, {
      role: step.report === 'manifest' ? session.setup.roles.get('drafter') : undefined,
    });
  },

  async start_chain(caller, input) {
    const session = startingSession(caller);
    await session.follower.bringForward('lead', () => startChain(session.setup, 'lead', input));
    return session.orientation();
  },

  async start_run(caller, { task, pipeline }) {
    const session = startingSession(caller);
    const { prompt } = session.turn;
    const isParaphrased = prompt !== undefined && !prompt.includes(task);
    const request = {
      task,
      pipeline,
      prompt: isParaphrased ? `${prompt}\n\nAs the lead understood it: ${task}` : undefined,
    };
    await session.follower.bringForward('lead', () => startRun(session.setup, 'lead', request));
    await session.driver.settle();
    return session.orientation();
  },

  step_done: (caller) => finishStep(caller, undefined),

  report: finishStep,

  async ask(caller, { question, recommended }) {
    const handle = liveRun(caller);
    const command = {
      type: 'ask',
      step: stepOfCaller(caller, handle)?.id,
      question: redact(question),
      recommended: redact(recommended),
    } as const;
    return answerTo(caller, handle, handle.issue(caller.actor, command).gates.at(-1));
  },

  async widen_scope(caller, { paths: given, reason }) {
    const handle = liveRun(caller);
    const paths = given.map((path) =>
      resolveScopePath(path, handle.store.project.root, (problem) => {
        throw new Refusal(`${path} ${problem}`);
      }),
    );
    const command = {
      type: 'ask-to-widen',
      step: stepOfCaller(caller, handle)?.id,
      paths,
      reason: redact(reason),
    } as const;
    return answerTo(caller, handle, handle.issue(caller.actor, command).gates.at(-1));
  },

  async undo_writes(caller) {
    await caller.session.writes.flush();
    const paths = await undoOwnDrift(liveRun(caller));
    await caller.session.writes.look();
    return paths.length > 0 ? `Taken back: ${listSome(paths)}.` : 'None of your own writes lies outside the scope.';
  },

  async note(caller, { text }) {
    liveRun(caller).issue(caller.actor, { type: 'note', text: redact(text) });
    return 'Noted for the person. Carry on with your step.';
  },

  async halt({ session, actor }, { reason }) {
    session.halts.halt(actor, reason);
    return 'The project was halted. If you are reading this, a person has released it or wants to talk.';
  },

  async interrupt({ session, agent }, input) {
    if (agent) throw new Refusal('Only the lead interrupts.');
    interrupt(session.store, session.follower.live, 'lead', input);
    return 'It reaches the agent at its next tool call.';
  },

  async acknowledge({ session, agent, actor }, { status, summary }) {
    session.outbox.acknowledgeFor(agent ?? LEAD);
    const handle = session.follower.driven;
    const title = (agent && handle && stepOfAgent(handle.run, agent)?.title) || (agent ? 'An agent' : 'The lead');
    handle?.issue(actor, {
      type: 'note',
      text: `${title}, when interrupted: ${writeStatusLine({ status, detail: redact(summary) })}`,
    });
    return 'Recorded.';
  },
};

async function finishStep(caller: Caller, report: ToolInput<'report'> | undefined): Promise<string> {
  const { session, agent, actor } = caller;
  const handle = liveRun(caller);
  const step = stepOfCaller(caller, handle);
  if (!step)
    throw new Refusal(
      agent ? 'You have no open step. End now.' : `No step is yours to hand in.\n${session.nextMove()}`,
    );
  if (agent && !report) throw new Refusal(`A role hands in with ${toolName('report')}.`);
  session.turn.byPerson &&= agent !== undefined;
  session.outbox.acknowledgeFor(agent ?? LEAD);
  await session.writes.flush();
  await handIn(handle, step, { actor, agent }, report);
  const question = handle.run.gates.find(({ kind, steps }) => kind === 'question' && steps.includes(step.id));
  if (question)
    return `${await answerTo(caller, handle, question)}\nTake that in, and call ${toolName('report')} again.`;
  await session.driver.settle();
  const setback = setbackOf(handle, step);
  if (!agent) return [setback ?? 'Handed in.', session.nextMove()].join('\n\n');
  const now = stepOfAgent(handle.run, agent);
  if (now?.phase === 'working' && !holdingGate(handle.run, now))
    return setback ?? `Go on with the next round, and call ${toolName('report')} again.`;
  return 'Handed in. End now, with one short line.';
}

/** Holds the call until the person decides, and carries their answer. */
async function answerTo(
  { session, signal, agent }: Caller,
  handle: RunHandle,
  gate: Gate | undefined,
): Promise<string> {
  const leave = 'The question stays open for the person. End your turn.';
  if (!gate || !session.isAttended) throw new Refusal(`Nobody is here to answer. ${leave}`);
  const { outbox, follower } = session;
  outbox.awaited.add(gate.id);
  follower.changed();
  try {
    await follower.until(
      () => (handle.run.gates.some(({ id }) => id === gate.id) && isLive(handle.run) ? undefined : true),
      signal,
    );
    const decision = handle.run.decisions.find((each) => each.gate === gate.id);
    if (!decision || decision.keyword === 'BLOCK' || decision.keyword === 'REPLAN')
      throw new Refusal(`The run has moved on without an answer. ${agent ? 'End now.' : 'End your turn.'}`);
    handle.issue('steplamp', { type: 'acknowledge', gate: gate.id });
    const isYes = decision.keyword === 'APPROVE';
    const said =
      gate.kind === 'widen'
        ? isYes
          ? 'The person widened the scope.'
          : 'The person refused. Stay within the scope.'
        : isYes
          ? 'The person takes your recommendation.'
          : 'The person answers:';
    return decision.note ? `${said}\n${quoted(decision.note)}` : said;
  } finally {
    outbox.awaited.delete(gate.id);
  }
}

function liveRun({ session }: Caller): RunHandle {
  const handle = session.follower.live;
  if (!handle) throw new Refusal('No run is under way.');
  return handle;
}

function stepOfCaller({ agent }: Caller, { run }: RunHandle): Step | undefined {
  return agent ? stepOfAgent(run, agent) : leadStep(run);
}

function startingSession({ session, agent }: Caller): Session {
  const { follower } = session;
  const run = follower.live?.run;
  if (agent) throw new Refusal('Only the lead starts a run.');
  const isOnlyProposed = run?.pipeline === CHAIN && run.pins.length === 0;
  if (run && !isOnlyProposed)
    throw new Refusal(`A run is under way, and only the person can set it aside.\n${session.nextMove()}`);
  session.turn.byPerson = false;
  return session;
}
