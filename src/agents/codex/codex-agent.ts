import { describeError } from '../../engine/errors.ts';
import { readStatusLine, writeStatusLine } from '../../engine/status-line.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import type { AgentEvent, Reply, StartAgent } from '../agent.ts';
import { type CodexOptions, type CodexResult, runCodex } from './codex.ts';

/**
 * Codex as a worker: read-only, with no pane, and with its reply as its report. It keeps no conversation, so each turn
 * is given all that it has been told so far.
 */
export function codexAgents(options: Pick<CodexOptions, 'env' | 'isPaused' | 'evidenceDir'>): StartAgent {
  return ({ id, cwd, role }, listener) => {
    const ending = new AbortController();
    const { signal } = ending;
    const emit = (event: AgentEvent): Promise<Reply> => listener(event, () => signal);
    const onCharge: CodexOptions['onCharge'] = (cost) => void emit({ type: 'charged', cost }).catch(() => {});
    const told: string[] = [];
    let turns = Promise.resolve();

    async function takeTurn(text: string): Promise<void> {
      let reply = await emit({ type: 'prompt', text, isNotification: false, cwd });
      while (reply.context && !signal.aborted) {
        told.push(...reply.context.filter((paragraph) => paragraph !== undefined));
        const label = `${id.slice(id.indexOf('/') + 1)}-${Date.now()}`;
        const prompt = maskKnownSecrets(told.join('\n\n'));
        const result = await runCodex({ ...options, cwd, signal, label, prompt, onCharge });
        if (signal.aborted) return;
        reply = await emit({
          type: 'turn-ending',
          lastMessage: replyOf(result),
          helpers: [],
          commands: [],
          isRepeated: false,
        });
      }
    }

    async function send(text: string): Promise<boolean> {
      const cutShort = (error: unknown): Promise<unknown> =>
        emit({ type: 'turn-cut-short', error: { kind: 'unknown', message: describeError(error) } }).catch(() => {});
      turns = turns
        .then(() => takeTurn(text))
        .catch(cutShort)
        .then(() => {});
      return true;
    }

    async function end(): Promise<void> {
      ending.abort();
      await turns;
      await emit({ type: 'exited', code: 0, lastLines: [], wasEnded: true });
    }

    if (role) void send(role.opening);
    return { send, mark() {}, untilUnwatched: async () => {}, end, close: end };
  };
}

/** Failing to get an answer blocks the step, which asks the person and spends no round. */
function replyOf(result: CodexResult): string {
  if (result.kind === 'verdict')
    return readStatusLine(result.text) ? result.text : `${result.text}\n${writeStatusLine(result)}`;
  return writeStatusLine({ status: 'BLOCKED', detail: `Codex gave no verdict (${result.failure}): ${result.detail}` });
}
