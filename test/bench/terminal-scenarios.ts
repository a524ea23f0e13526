// Each scenario drives one host, and returns samples by measure.
import { readFileSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratchEnvironment } from '../../src/demo/scratch-claude.ts';
import { startScriptedApi } from '../../src/demo/scripted-api.ts';

const CLAUDE = join(import.meta.dirname, '../../node_modules/.bin/claude');
/** V8 tidies its heap once, within this long of the last activity. */
const SETTLE_MS = 40_000;
const KEYS = { stream: '1', flood: '2', endlessFlood: '3', detachedWriter: '4', halt: '\x1c' };

export async function idle(rig, host) {
  rig.launch(host);
  await rig.settle();
  return { echoIdle: await type(rig, 150) };
}

export async function streaming(rig, host) {
  rig.launch(host);
  await rig.settle();
  rig.send(KEYS.stream);
  const echoStreaming = await type(rig, 500);
  const { cpuPercent, kbPerSecond } = await rig.usage(() => sleep(8000));
  return { echoStreaming, cpuStreaming: cpuPercent, bytesStreaming: kbPerSecond };
}

export async function busySidebar(rig, host) {
  rig.launch(host, { sidebarHz: 10 });
  await rig.settle();
  const { kbPerSecond } = await rig.usage(() => sleep(500));
  if (kbPerSecond === 0) throw new Error(`The sidebar of ${host} is not changing.`);
  return { echoBusySidebar: await type(rig, 250) };
}

export async function flood(rig, host) {
  rig.launch(host);
  await rig.settle();
  const seen = rig.see('Я');
  const sentAt = rig.send(KEYS.flood);
  return { flood: ((await seen) - sentAt) / 1000 };
}

/** Seen from outside, by polling the flooding program's state, so it errs on the slow side. */
export async function haltInFlood(rig) {
  const pause = new Int32Array(new SharedArrayBuffer(4));
  const haltInFlood = await halts(rig, KEYS.endlessFlood, (pid) => {
    const sentAt = rig.send(KEYS.halt);
    while (!isToldToStop(pid)) Atomics.wait(pause, 0, 0, 0.1);
    return performance.now() - sentAt;
  });
  return { haltInFlood };
}

/** The writer is detached and known only by its marker. Its file is polled, since file times are too coarse. */
export async function lastWrite(rig) {
  const pause = new Int32Array(new SharedArrayBuffer(4));
  const size = () => statSync(join(rig.dir, 'count')).size;
  const lastWrite = await halts(
    rig,
    KEYS.detachedWriter,
    () => {
      const sentAt = rig.send(KEYS.halt);
      let [grewAt, known] = [sentAt, -1];
      while (performance.now() - grewAt < 100) {
        if (size() !== known) [known, grewAt] = [size(), performance.now()];
        Atomics.wait(pause, 0, 0, 0.1);
      }
      return grewAt - sentAt;
    },
    1,
  );
  return { lastWrite };
}

export async function atRest(rig, host) {
  rig.launch(host);
  await rig.settle();
  await type(rig, 50);
  await sleep(SETTLE_MS);
  const before = rig.memoryMb();
  const { cpuPercent } = await rig.usage(() => sleep(15_000));
  return { cpuIdle: cpuPercent, memory: rig.memoryMb(), growth: rig.memoryMb() - before };
}

/** The whole app around the real Claude, whose own memory does not count. */
export async function guardedAtRest(rig, host) {
  await firstPrompt(rig, host);
  await sleep(SETTLE_MS);
  const { cpuPercent } = await rig.usage(() => sleep(15_000));
  return { cpuGuarded: cpuPercent, memoryGuarded: rig.memoryMb() };
}

export async function firstPrompt(rig, host) {
  const api = await startScriptedApi(() => undefined);
  const scratch = scratchEnvironment({ home: join(rig.dir, 'home'), project: rig.dir, apiUrl: api.url });
  const seen = rig.see('❯');
  const launchedAt = rig.launch(host, { argv: [CLAUDE], env: { ...scratch, STEPLAMP_CLAUDE: CLAUDE } });
  return { firstPrompt: (await seen.finally(api.close)) - launchedAt };
}

export async function type(rig, count) {
  const samples = [];
  for (let index = -10; index < count; index++) {
    const letter = (index + 26) % 26;
    const seen = rig.see(String.fromCharCode(0x430 + letter));
    const sentAt = rig.send(String.fromCharCode(97 + letter));
    samples.push((await seen) - sentAt);
    await sleep(10 + ((index * index * 7) % 30));
  }
  return samples.slice(10);
}

async function halts(rig, load, measure, count = 35) {
  rig.launch('steplamp');
  await rig.settle();
  rig.send(load);
  const pid = rig.childPid;
  const samples = [];
  await sleep(300);
  while (samples.push(measure(pid)) < count) {
    // The release key counts only once typing has paused.
    while (isToldToStop(pid)) {
      await sleep(600);
      rig.send('r');
      await sleep(100);
    }
    await sleep(100);
  }
  return samples;
}

/** With SIGSTOP pending a process runs no more of its code, though it shows as stopped only once it is scheduled. */
function isToldToStop(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'latin1');
  const pending = Number.parseInt(/ShdPnd:\s+\w{8}(\w{8})/.exec(status)[1], 16);
  return status.includes('State:\tT') || (pending >> (constants.signals.SIGSTOP - 1)) & 1;
}
