import { homedir } from 'node:os';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { CommandResult, StatusWord } from '../../engine/evidence.ts';
import type { Cost } from '../../engine/spending.ts';
import { readStatusLine } from '../../engine/status-line.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { readProjectText, withTempDir } from '../../workspace/disk.ts';
import { type CommandOptions, runCommand } from '../../workspace/run-command.ts';

export interface CodexOptions extends Pick<CommandOptions, 'cwd' | 'env' | 'signal' | 'onSpawn' | 'isPaused'> {
  prompt: string;
  /** Gets `codex-<label>.log`, the turn's events. */
  evidenceDir: string;
  label: string;
  timeoutMs?: number | undefined;
  /** Is told of each request, once it is answered. */
  onCharge?(cost: Cost): void;
}

export type CodexFailure =
  | 'binary-unreachable'
  | 'not-logged-in'
  | 'spawn-error'
  | 'wall-clock-exceeded'
  | 'unparseable-envelope'
  | 'nonzero-exit'
  | 'turn-status-nonzero';

export type CodexResult =
  | { kind: 'verdict'; status: StatusWord; detail: string; text: string }
  | { kind: 'transport-failure'; failure: CodexFailure; detail: string };

const TURN_TIMEOUT_MS = 15 * 60_000;
const LOGIN_TIMEOUT_MS = 30_000;
const EXEC = ['exec', '--sandbox', 'read-only', '--skip-git-repo-check', '--ephemeral', '--json'];
/**
 * Codex's own events count no requests, and give no tokens for a turn that fails. This part of its log has both, and
 * reading it leaves the person's telemetry settings alone.
 */
const USAGE_LOG = 'codex_otel.trace_safe';

/** Runs one fresh, read-only Codex turn. Failing to get an answer is never mistaken for one. */
export async function runCodex({
  prompt,
  evidenceDir,
  label,
  timeoutMs = TURN_TIMEOUT_MS,
  onCharge,
  ...rest
}: CodexOptions): Promise<CodexResult> {
  const options = { ...rest, logPath: join(evidenceDir, `codex-${label.replace(/[^\w.-]+/g, '-')}.log`) };
  const check = await runCommand(['codex', ...(needsLogin(rest.env) ? ['login', 'status'] : ['--version'])], {
    ...options,
    timeoutMs: LOGIN_TIMEOUT_MS,
  });
  if (rest.signal?.aborted || check.outcome === 'timeout') return failureOf(check);
  if (check.outcome === 'not-run')
    return fail('binary-unreachable', 'Codex is not on the PATH. Install @openai/codex.');
  if (/not logged in/i.test(check.tail)) return fail('not-logged-in', 'Codex is not logged in. Run `codex login`.');
  if (check.outcome === 'failed') return failureOf(check);

  return withTempDir(async (dir) => {
    const replyPath = join(dir, 'reply');
    const result = await runCommand(['codex', ...EXEC, '--output-last-message', replyPath, '-'], {
      ...options,
      timeoutMs,
      input: prompt,
      env: { ...rest.env, RUST_LOG: `${rest.env.RUST_LOG || 'error'},${USAGE_LOG}=info` },
      takeErrorLine(line) {
        if (!line.includes(USAGE_LOG)) return false;
        const cost = costIn(stripVTControlCharacters(line));
        if (cost) onCharge?.(cost);
        return true;
      },
    });
    const text = (readProjectText(replyPath) ?? '').trim();
    if (result.outcome !== 'passed' || !text) return failureOf(result);
    const line = readStatusLine(text) ?? { status: 'ERRORS_REMAINING', detail: 'Codex gave no STATUS line.' };
    return { kind: 'verdict', ...line, text };
  });
}

/** Codex reports no price, and a table of ours would go out of date. Its input count includes cached tokens. */
function costIn(line: string): Cost | undefined {
  const [, input, output] =
    / event\.kind=response\.completed .*?\binput_token_count=(\d+) output_token_count=(\d+)/.exec(line) ?? [];
  if (input === undefined) return undefined;
  return { usd: 0, requests: 1, unpricedRequests: 1, inputTokens: Number(input), outputTokens: Number(output) };
}

/** A key in the environment, or a provider of the person's own, stands in for a login. */
function needsLogin(env: NodeJS.ProcessEnv): boolean {
  const config = readProjectText(join(env.CODEX_HOME || join(env.HOME || homedir(), '.codex'), 'config.toml')) ?? '';
  return !env.CODEX_API_KEY && !/^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(config);
}

function failureOf({ outcome, exitCode, tail }: CommandResult): CodexResult {
  const lastLine = tail.slice(tail.lastIndexOf('\n') + 1);
  if (outcome === 'timeout') return fail('wall-clock-exceeded', lastLine);
  if (outcome === 'not-run') return fail('spawn-error', lastLine);
  const failedTurn = /^\{"type":"turn\.failed"(?:,"error":\{"message":"(.*)")?/m.exec(tail);
  if (failedTurn) return fail('turn-status-nonzero', failedTurn[1]?.replace(/\\+"/g, '"') ?? lastLine);
  if (outcome === 'failed') return fail('nonzero-exit', `Exit ${exitCode ?? 'by signal'}: ${tail.slice(-250)}`);
  return fail('unparseable-envelope', 'Codex ended without a reply.');
}

function fail(failure: CodexFailure, detail: string): CodexResult {
  return { kind: 'transport-failure', failure, detail: clip(oneLine(detail), 300) };
}
