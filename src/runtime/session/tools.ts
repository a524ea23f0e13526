import { quoted, runContext } from '../../agents/claude/brief.ts';
import { STANDING_RULES, withoutRun } from '../../agents/claude/next-move.ts';
import type { ToolInput, ToolName } from '../../agents/claude/tool-schemas.ts';
import { CHAIN } from '../../engine/chain.ts';
import { Refusal } from '../../engine/errors.ts';
import { LEAD } from '../../engine/run.ts';
import { writeStatusLine } from '../../engine/status-line.ts';
import { leadStep } from '../../engine/steps.ts';
import { listSome } from '../../engine/text.ts';
import { stepOfAgent } from '../../engine/work.ts';
import { redactProse } from '../../judge/redact.ts';
import { resolveScopePath } from '../../store/formats/scope-path.ts';
import { briefing, reportsOf } from '../runs/briefing.ts';
import { interrupt } from '../runs/interrupts.ts';
import { undoOwnDrift } from '../runs/rewind.ts';
import { widenDraft } from '../runs/run-files.ts';
import { startChain, startRun } from '../runs/start-run.ts';
import { answerTo } from './answers.ts';
import { type Caller, liveRun, stepOfCaller } from './caller.ts';
import { finishStep } from './finish-step.ts';
import type { Session } from './session.ts';

const STATUS_WAIT_MS = 120_000;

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
      question: redactProse(question),
      recommended: redactProse(recommended),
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
    if (widenDraft(handle, paths, redactProse(reason)))
      return 'They are in the draft scope now, which the person will be asked to approve.';
    const command = {
      type: 'ask-to-widen',
      step: stepOfCaller(caller, handle)?.id,
      paths,
      reason: redactProse(reason),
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
    liveRun(caller).issue(caller.actor, { type: 'note', text: redactProse(text) });
    return 'Noted for the person. Carry on with your step.';
  },

  async halt({ session, actor }, { reason }) {
    session.halts.halt(actor, reason);
    return 'The project was halted. If you are reading this, a person has released it or wants to talk.';
  },

  async interrupt(caller, input) {
    const { session, agent, signal } = caller;
    if (agent) throw new Refusal('Only the lead interrupts.');
    const handle = liveRun(caller);
    const notesBefore = handle.run.notes.length;
    const { id, to } = interrupt(session.store, handle, 'lead', input);
    if (input.action !== 'report_status' || to === LEAD) return 'It reaches the agent at its next tool call.';
    const isSettled = (): true | undefined =>
      session.store.state().messages.find((each) => each.id === id)?.state === 'acknowledged' ||
      !stepOfAgent(handle.run, to) ||
      undefined;
    await session.follower
      .until(isSettled, AbortSignal.any([signal, AbortSignal.timeout(STATUS_WAIT_MS)]))
      .catch(() => {});
    const said = handle.run.notes.slice(notesBefore).join('\n');
    return [said ? quoted(said) : 'The agent has given no status.', session.nextMove()].join('\n\n');
  },

  async acknowledge({ session, agent, actor }, { status, summary }) {
    session.outbox.acknowledgeFor(agent ?? LEAD);
    const handle = session.follower.driven;
    const title = (agent && handle && stepOfAgent(handle.run, agent)?.title) || (agent ? 'An agent' : 'The lead');
    handle?.issue(actor, {
      type: 'note',
      text: `${title}, when interrupted: ${writeStatusLine({ status, detail: redactProse(summary) })}`,
    });
    return 'Recorded.';
  },
};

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
