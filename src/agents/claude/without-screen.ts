import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { costInResult } from '../../judge/claude-result.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import type { RunProcess } from './process.ts';

/** One process takes prompt after prompt, so a worker keeps its conversation here too. */
const STREAMING = ['-p', '--input-format=stream-json', '--output-format=stream-json', '--verbose'];
const GRACE_MS = 1500;
const LINES_KEPT = 10;

/** Runs each Claude with `-p`. One that is never given a prompt is never started. */
export function withoutScreen(extraEnv: Record<string, string>, onSpawn: (pid: number) => void): RunProcess {
  return ({ file, args, cwd, env }, { role }, emit) => {
    let wasEnded = false;
    let running: { write(line: string): void; end(): Promise<void> } | undefined;

    function start(): NonNullable<typeof running> {
      const options = { cwd, env: { ...env, ...extraEnv }, extendEnv: false, reject: false, buffer: false };
      const child = execa(file, [...STREAMING, ...args], options);
      if (child.pid !== undefined) onSpawn(child.pid);
      let requests = 0;
      let lastLines: string[] = [];
      createInterface(child.stderr).on('line', (line) => {
        lastLines = [...lastLines, line].slice(-LINES_KEPT);
      });
      createInterface(child.stdout).on('line', (line) => {
        if (!line.includes('"type":"result"')) return;
        const cost = costInResult(line);
        // A result counts the requests of its own turn only.
        requests += cost.requests;
        emit({ type: 'usage', usage: { costUsd: cost.usd, totals: { ...cost, requests } } });
        emit({ type: 'activity', activity: 'idle' });
      });
      const exited = child.then(({ exitCode = 1 }) => emit({ type: 'exited', code: exitCode, lastLines, wasEnded }));
      return {
        write: (line) => child.stdin.write(line),
        end() {
          child.stdin.end();
          const timer = setTimeout(() => child.kill(), GRACE_MS);
          return exited.finally(() => clearTimeout(timer));
        },
      };
    }

    async function send(text: string): Promise<boolean> {
      if (wasEnded) return false;
      running ??= start();
      running.write(
        `${JSON.stringify({ type: 'user', message: { role: 'user', content: maskKnownSecrets(text) } })}\n`,
      );
      return true;
    }

    async function end(): Promise<void> {
      wasEnded = true;
      await running?.end();
    }

    if (role) void send(role.opening);
    return { send, mark() {}, untilUnwatched: async () => {}, end, close: end };
  };
}
