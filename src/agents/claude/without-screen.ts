import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { costInResult, type ModelUsage, tokensIn } from '../../judge/claude-result.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import type { Totals } from './meter.ts';
import type { RunProcess } from './process.ts';

/** The parts of Claude's output that bear on cost. */
interface Output {
  type?: string;
  message?: { id?: string; model?: string };
  response?: {
    request_id: string;
    response?: {
      session?: { total_cost_usd: number; model_usage: Record<string, ModelUsage> };
      subscription_type?: string | null;
    };
  };
}

/** One process takes prompt after prompt, so a worker keeps its conversation here too. */
const STREAMING = ['-p', '--input-format=stream-json', '--output-format=stream-json', '--verbose'];
const GRACE_MS = 1500;
const LINES_KEPT = 10;

/** Runs each Claude with `-p`. One that is never given a prompt is never started. */
export function withoutScreen(extraEnv: Record<string, string>, onSpawn: (pid: number) => void): RunProcess {
  return ({ file, args, cwd, env }, { role }, emit) => {
    let wasEnded = false;
    const questions = new Map<string, () => void>();
    let running: { write(message: object): void; end(): Promise<void> } | undefined;

    function start(): NonNullable<typeof running> {
      const options = { cwd, env: { ...env, ...extraEnv }, extendEnv: false, reject: false, buffer: false };
      const child = execa(file, [...STREAMING, ...args], options);
      if (child.pid !== undefined) onSpawn(child.pid);
      // A reply is printed block by block, under one id.
      const replies = new Set<string | undefined>();
      let lastLines: string[] = [];
      createInterface(child.stderr).on('line', (line) => {
        lastLines = [...lastLines, line].slice(-LINES_KEPT);
      });
      const report = (totals: Totals & { usd: number }): void =>
        emit({ type: 'usage', usage: { costUsd: totals.usd, totals: { ...totals, requests: replies.size } } });
      createInterface(child.stdout).on('line', (line) => {
        const { type, message, response } = parse(line);
        if (type === 'assistant' && message?.model !== '<synthetic>') replies.add(message?.id);
        if (type === 'control_response' && response) {
          const { session, subscription_type: plan } = response.response ?? {};
          if (session)
            report({ usd: session.total_cost_usd, ...tokensIn(session.model_usage), plan: plan ?? undefined });
          questions.get(response.request_id)?.();
          questions.delete(response.request_id);
        }
        if (type !== 'result') return;
        report(costInResult(line));
        emit({ type: 'activity', activity: 'idle' });
      });
      const exited = child.then(({ exitCode = 1 }) => emit({ type: 'exited', code: exitCode, lastLines, wasEnded }));
      return {
        write: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
        end() {
          child.stdin.end();
          const timer = setTimeout(() => child.kill(), GRACE_MS);
          return exited.finally(() => clearTimeout(timer));
        },
      };
    }

    async function send(text: string): Promise<boolean> {
      if (wasEnded) return false;
      if (!running) {
        running = start();
        // The totals that it starts with were charged before.
        if (args.some((arg) => arg.startsWith('--resume'))) void untilCharged();
      }
      running.write({ type: 'user', message: { role: 'user', content: maskKnownSecrets(text) } });
      return true;
    }

    /** Claude prints its totals only when a turn ends, unless it is asked. */
    async function untilCharged(): Promise<void> {
      if (wasEnded || !running) return;
      const id = randomUUID();
      running.write({
        type: 'control_request',
        request_id: id,
        request: { subtype: 'get_usage', skip_behaviors: true },
      });
      await new Promise<void>((resolve) => questions.set(id, resolve));
    }

    async function end(): Promise<void> {
      wasEnded = true;
      await running?.end();
    }

    if (role) void send(role.opening);
    return { send, mark() {}, untilCharged, untilUnwatched: async () => {}, end, close: end };
  };
}

function parse(line: string): Output {
  // The other lines hold tools' results, which can be large.
  if (!/"type":"(?:assistant|control_response|result)"/.test(line)) return {};
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}
