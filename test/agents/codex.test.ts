import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCodex } from '../../src/agents/codex/codex.ts';
import { startScriptedCodex } from '../support/codex.ts';
import { scratchDir, writeFiles } from '../support/scratch.ts';

async function ask(respond, { config, path, ...options } = {}) {
  const { env, requests } = await startScriptedCodex(respond);
  if (config !== undefined) writeFiles(env.CODEX_HOME, { 'config.toml': config });
  const [cwd, evidenceDir] = [scratchDir(), scratchDir()];
  const result = await runCodex({
    cwd,
    env: { ...env, HOME: scratchDir(), PATH: path ?? env.PATH },
    prompt: '--verify $(the task)',
    evidenceDir,
    label: 'task/1',
    ...options,
  });
  return { result, requests, cwd, evidenceDir };
}

test("reads the verdict from the reply's last line, and keeps the evidence", async () => {
  const text = 'Two faults.\nSTATUS: BLOCKED — no schema';
  const { result, requests, evidenceDir } = await ask(() => text);
  expect(result).toEqual({ kind: 'verdict', status: 'BLOCKED', detail: 'no schema', text });
  expect(JSON.stringify(requests[0].input)).toContain('--verify $(the task)');
  expect(readFileSync(join(evidenceDir, 'codex-task-1.log'), 'utf8')).toContain('turn.completed');
});

test('a reply without a STATUS line is not clean', async () => {
  const { result } = await ask(() => 'I cannot say STATUS: CLEAN here');
  expect(result).toMatchObject({ kind: 'verdict', status: 'ERRORS_REMAINING' });
});

test('Codex is started read-only, and its write does not land', async () => {
  const replies = [{ command: 'echo x > written.txt' }, 'STATUS: CLEAN'];
  const { result, requests, cwd } = await ask(() => replies.shift());
  expect(JSON.stringify(requests[0])).toContain('read-only');
  expect(result).toMatchObject({ status: 'CLEAN' });
  expect(readdirSync(cwd)).toEqual([]);
});

test('each answered request is counted with its tokens and no price, even in a turn that then fails', async () => {
  const replies = [{ command: 'ls' }, { command: 'pwd' }, { status: 400 }];
  const charges = [];
  const { result, evidenceDir } = await ask(() => replies.shift(), { onCharge: (cost) => charges.push(cost) });
  expect(result).toMatchObject({ failure: 'turn-status-nonzero' });
  const each = { usd: 0, requests: 1, unpricedRequests: 1, inputTokens: 700, outputTokens: 30 };
  expect(charges).toEqual([each, each]);
  expect(readFileSync(join(evidenceDir, 'codex-task-1.log'), 'utf8')).not.toContain('codex_otel');
});

test.each([
  ['binary-unreachable', () => '', { path: '/nonexistent' }, /Install/],
  ['not-logged-in', () => '', { config: '' }, /codex login/],
  ['nonzero-exit', () => '', { config: 'model_provider = "absent"' }, /absent/],
  ['turn-status-nonzero', () => ({ status: 400 }), {}, /scripted error/],
  ['unparseable-envelope', () => '', {}, /without a reply/],
  ['wall-clock-exceeded', () => new Promise(() => {}), { timeoutMs: 500 }, /Timed out/],
])('%s is a transport failure, and no verdict', async (failure, respond, options, detail) => {
  const { result } = await ask(respond, options);
  expect(result).toEqual({ kind: 'transport-failure', failure, detail: expect.stringMatching(detail) });
});
