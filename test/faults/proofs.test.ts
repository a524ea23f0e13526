import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemTable } from '../../src/terminal/processes/table.ts';
import { chainProject, refusal, statuses } from '../support/chain.ts';
import { until } from '../support/scratch.ts';

const WAITS = 'echo $$ > "$HOME/pid"; until test -f "$HOME/go"; do sleep 0.05; done';
const DETACHES = `node -e 'const child = require("child_process").spawn("sleep", ["300"], { detached: true, stdio: "ignore" });
require("fs").writeFileSync(process.env.HOME + "/child", String(child.pid)); child.unref()'`;

function proving(script, config) {
  return chainProject(['Build|green|sh proof.sh'], {
    files: { 'proof.sh': script, ...(config && { '.steplamp/config.yaml': config }) },
  });
}

function pidIn({ home }, name) {
  return until(() => existsSync(join(home, name)) && Number(readFileSync(join(home, name), 'utf8')));
}

const untilGone = (pid) => until(() => !systemTable.get(pid));

test('a proof that hangs runs out of time, and the step stays open', async () => {
  const project = await proving(`trap "" TERM; ${WAITS}`, 'proof_timeout_seconds: 1\n');
  const outcome = await project.cli(['step-done']);
  expect(outcome).toMatchObject(refusal(/ran out of time:\nTimed out after 1 s/));
  expect(statuses(outcome)).toBe('active');
  await untilGone(await pidIn(project, 'pid'));
});

test('a proof that floods leaves a small log, journal and message', async () => {
  const project = await proving('echo first; yes flood | head -c 100000000; echo; echo last; exit 1');
  const { error } = await project.cli(['step-done']);
  expect(error).toMatch(/last$/);
  expect(error.length).toBeLessThan(5000);
  const [name] = readdirSync(join(project.dir, 'proofs'));
  const log = readFileSync(join(project.dir, 'proofs', name), 'utf8');
  expect(log).toMatch(/^first\n[\s\S]*bytes left out[\s\S]*last\n$/);
  expect(log.length + statSync(project.journal).size).toBeLessThan(300_000);
});

test('a proof leaves no child behind, even a detached one', async () => {
  const project = await proving(`sleep 300 & echo $! > "$HOME/pid"\n${DETACHES}`);
  expect((await project.cli(['step-done'])).state).toBe('done');
  for (const name of ['pid', 'child']) await untilGone(await pidIn(project, name));
});

test('a halt freezes a proof that the CLI runs, and release lets it finish', async () => {
  const project = await proving(WAITS);
  const terminal = project.open(['step-done']);
  const pid = await pidIn(project, 'pid');
  await project.cli(['halt', 'wait']);
  await terminal.waitFor('Halted, so the proof is paused');
  await until(() => systemTable.get(pid).state !== 'S' && systemTable.get(pid).state !== 'R');
  writeFileSync(join(project.home, 'go'), '');
  expect(statuses(await project.cli(['show']))).toBe('checking');
  await project.confirm(['release']);
  expect((await terminal.exited).exitCode).toBe(0);
  expect(project.run().ended).toBe('completed');
});

test.each([
  ['Ctrl+C', (terminal) => terminal.write('\x03')],
  ['kill -9', (terminal) => process.kill(terminal.pid, 'SIGKILL')],
])('%s during a proof ends it, records no result, and holds nobody up', async (how, stop) => {
  const project = await proving(`${DETACHES}\n${WAITS}`);
  const terminal = project.open(['step-done']);
  const pids = [await pidIn(project, 'pid'), await pidIn(project, 'child')];
  stop(terminal);
  await terminal.exited;
  if (how === 'Ctrl+C') expect(terminal.screen()).toContain('Interrupted');
  for (const pid of pids) await untilGone(pid);
  expect(project.run()).toMatchObject({ proofs: [], steps: [{ failures: 0 }] });
  writeFileSync(join(project.home, 'go'), '');
  expect(statuses(await project.cli(['step-done']))).toBe('proven');
});
