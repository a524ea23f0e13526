import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { runCommand } from '../../src/workspace/run-command.ts';
import { REPO, scratchDir, until } from '../support/scratch.ts';

function start(argv, { files = {}, ...options } = {}) {
  const cwd = scratchDir(files);
  const logPath = join(cwd, 'proofs/1.log');
  const env = { PATH: `${process.env.PATH}:${REPO}/node_modules/.bin`, HOME: cwd, npm_config_update_notifier: 'false' };
  const result = runCommand(argv, { cwd, env, logPath, timeoutMs: 60_000, ...options });
  return { cwd, logPath, result, log: () => readFileSync(logPath, 'utf8') };
}

const node = (script) => [process.execPath, '-e', script];
const isGone = (pid) => /^Z?$/.test(execaSync('ps', ['-o', 'state=', '-p', `${pid}`], { reject: false }).stdout.trim());

test('passes arguments as they are, with no shell', async () => {
  const { result, logPath } = start(['echo', '$HOME', '&&', '*']);
  expect(await result).toMatchObject({ outcome: 'passed', exitCode: 0, tail: '$HOME && *' });
  expect(statSync(logPath).mode & 0o777).toBe(0o600);
});

test('a command that says no, or crashes, has failed', async () => {
  expect(await start(['sh', '-c', 'echo no >&2; exit 3']).result).toMatchObject({
    outcome: 'failed',
    exitCode: 3,
    tail: 'no',
  });
  expect(await start(['sh', '-c', 'ulimit -c 0; kill -ABRT $$']).result).toMatchObject({ outcome: 'failed' });
});

test.each([
  [['no-such-program'], /was not found/],
  [['./plain.txt'], /not executable/],
  [['sh', '-c', 'no-such-program'], /Exit 127/],
  [['sh', '-c', 'kill -KILL $$'], /SIGKILL/],
  [['npm', 'run', 'absent'], /Missing script/],
  [['npm', 'run', 'broken'], /not found/],
  [['pnpm', 'run', 'absent'], /Missing script/],
  [['pnpm', 'run', 'broken'], /not found/],
  [['pnpm', '--filter', 'absent', 'test'], /No projects matched/],
  [['make', 'absent'], /No rule|not found/],
  [['a\0b'], /could not start/],
  [[], /could not start/],
])('%j is not run, and so not red', async (argv, why) => {
  const files = { 'plain.txt': '', 'package.json': '{"scripts":{"broken":"no-such-program"}}' };
  expect(await start(argv, { files }).result).toMatchObject({ outcome: 'not-run', tail: expect.stringMatching(why) });
});

test("finds the project's own programs, and feeds input", async () => {
  const cwd = scratchDir({ 'node_modules/.bin/shout': '#!/bin/sh\ntr a-z A-Z' });
  execaSync('chmod', ['+x', join(cwd, 'node_modules/.bin/shout')]);
  expect((await start(['shout'], { cwd, input: 'hi' }).result).tail).toBe('HI');
  expect((await start(['true'], { input: 'x'.repeat(1e6) }).result).outcome).toBe('passed');
});

test('ends a command that hangs and ignores SIGTERM', async () => {
  const { outcome, tail } = await start(['sh', '-c', 'trap "" TERM; sleep 600'], { timeoutMs: 200 }).result;
  expect([outcome, tail]).toEqual(['timeout', 'Timed out after 0.2 s.']);
});

test('paused time does not count', async () => {
  expect((await start(['sleep', '0.5'], { timeoutMs: 100, isPaused: () => true }).result).outcome).toBe('passed');
});

test('the log can be read while it runs, and a signal stops it', async () => {
  const stop = new AbortController();
  let pid = 0;
  const onSpawn = (id) => {
    pid = id;
  };
  const { result, log } = start(['sh', '-c', 'printf started; sleep 600'], { signal: stop.signal, onSpawn });
  await until(() => log() === 'started');
  stop.abort();
  expect((await result).outcome).toBe('not-run');
  expect(isGone(pid)).toBe(true);
  const late = start(['touch', 'ran'], { signal: stop.signal });
  await late.result;
  expect(existsSync(join(late.cwd, 'ran'))).toBe(false);
});

test.each([false, true])('ends a child that holds the pipe (detached: %s)', async (detached) => {
  const script = `const child = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 6e5)'], { detached: ${detached}, stdio: 'inherit' });
    console.log(child.pid); child.unref();`;
  const { outcome, tail } = await start(node(script)).result;
  expect(outcome).toBe('passed');
  await until(() => isGone(Number(tail)));
});

test('keeps the start and the end of a flood', async () => {
  const { result, log } = start(['sh', '-c', 'echo first; yes flood | head -c 60000000; echo last']);
  expect((await result).tail).toMatch(/flood\nlast$/);
  expect(log()).toMatch(/^first\n[^[]*\[about \d+ bytes left out\]\nflood\n/);
  expect(log().length).toBeLessThan(300_000);
});

test('redacts a secret that arrives in pieces and in colour', async () => {
  const { result, log } = start(['sh', '-c', `printf '\\033[1mghp_'; sleep 0.05; echo ${'a1'.repeat(18)}`]);
  expect((await result).tail).toBe('[redacted]');
  expect(log()).toBe('[redacted]\n');
});

test('a log that cannot be saved does not change the outcome', async () => {
  const { outcome, tail } = await start(['true'], { files: { proofs: 'a file' } }).result;
  expect([outcome, tail]).toEqual(['passed', expect.stringContaining('could not be saved')]);
});
