import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'node-pty';
import { launchDirOf } from '../../src/store/launches.ts';
import { STEPLAMP } from '../support/scratch.ts';
import type { Row } from './main.ts';
import { withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

// The built app, with a stand-in for each lead. This file makes the calls that the first lead would.
const STAND_IN = '#!/bin/sh\n[ "$1" = --version ] && exec echo 2.1.358\nstty raw -echo\nprintf PANE-IS-UP\nexec cat\n';
const RUNS = 8;
const SAMPLES = 250;
const FOCUS = '\x11';

/** One run, and then eight in the same app. Linux only. */
export default function measure(): Promise<Row[]> {
  return withSampleRepo(200, async (root) => {
    const user = sampleUser(root);
    user.newChain();
    const claude = join(user.home, 'claude');
    writeFileSync(claude, STAND_IN, { mode: 0o755 });
    const env = { ...user.env, STEPLAMP_CLAUDE: claude };
    const pty = spawn(process.execPath, [STEPLAMP, 'resume'], { cols: 160, rows: 45, cwd: root, env });
    const exited = new Promise((resolve) => pty.onExit(resolve));
    const press = (keys, ...wanted) =>
      new Promise((resolve, reject) => {
        const began = performance.now();
        let seen = '';
        const watching = pty.onData((data) => {
          seen += data;
          if (!wanted.every((text) => seen.includes(text))) return;
          watching.dispose();
          resolve(performance.now() - began);
        });
        void sleep(20_000, undefined, { ref: false }).then(() => reject(new Error(`No ${wanted} in ${seen}`)));
        pty.write(keys);
      });
    try {
      await press('', 'PANE-IS-UP');
      const lead = connectToLead(launchDirOf(user.store().stateDir, pty.pid), root);
      await lead.hook({ hook_event_name: 'SessionStart', source: 'resume' });
      await sleep(1000);
      await work(press, lead, pty.pid);
      const one = await work(press, lead, pty.pid);

      // Each pane shows a letter of its own and each title has its capital, by which a switch is seen to be over.
      const letterOf = (run) => String.fromCodePoint(0x3b1 + (run % RUNS));
      for (let run = 1; run < RUNS; run++) {
        await press(`${FOCUS}n\r\rTask ${letterOf(run).toUpperCase()}\r`, 'Run started');
        await sleep(300);
        await press(`\r${letterOf(run)}`, letterOf(run));
      }
      pty.write(`${FOCUS}J`);
      await sleep(300);
      pty.write(FOCUS);
      const eight = await work(press, lead, pty.pid);
      await press(`\r${letterOf(0)}`, letterOf(0));
      pty.write(FOCUS);
      const switches = [];
      const beforeSwitches = cpuMs(pty.pid);
      for (let turn = 1; turn <= 5 * RUNS; turn++)
        switches.push(
          await sleep(120).then(() => press('J', letterOf(turn), turn % RUNS ? letterOf(turn).toUpperCase() : '')),
        );
      const switchCpu = (cpuMs(pty.pid) - beforeSwitches) / switches.length;
      lead.close();
      await sleep(7000);
      const before = cpuMs(pty.pid);
      await sleep(3000);
      const idle = (cpuMs(pty.pid) - before) / 30;

      const beside = (name, key) => {
        const [ours, value] = [median(eight[key]), median(one[key])];
        return {
          name,
          unit: 'ms',
          ours,
          peer: { name: 'one run', value },
          target: 'within 1.2×',
          met: ours <= 1.2 * value,
        };
      };
      const switching = median(switches);
      return [
        {
          name: 'Switch to the next of eight runs, p50',
          unit: 'ms',
          ours: switching,
          target: 'under 20 ms',
          met: switching < 20,
        },
        { name: 'CPU for a switch', unit: 'ms', ours: switchCpu, target: 'under 20 ms', met: switchCpu < 20 },
        beside('Echo p50, eight runs', 'echoes'),
        beside('Verdict p50, eight runs', 'verdicts'),
        beside('CPU for a call and a key, eight runs', 'cpu'),
        { name: 'CPU at rest, eight runs', unit: '%', ours: idle, target: 'under 0.1 %', met: idle < 0.1 },
      ];
    } finally {
      pty.kill('SIGTERM');
      await exited;
    }
  });
}

function connectToLead(launchDir, cwd) {
  const agent = readdirSync(launchDir).find((name) => name.startsWith('agent-'));
  const { url, headers } = JSON.parse(readFileSync(join(launchDir, agent, 'connection-0.json'), 'utf8'));
  const { port, pathname } = new URL(url);
  const socket = connect({ host: '127.0.0.1', port: Number(port), noDelay: true }).unref();
  return {
    close: () => socket.destroy(),
    async hook(fields) {
      const body = JSON.stringify({ session_id: 's', transcript_path: join(cwd, 'none'), cwd, ...fields });
      const head = `host: 127.0.0.1\r\nauthorization: ${headers.authorization}\r\ncontent-length: ${Buffer.byteLength(body)}`;
      socket.write(`POST ${pathname} HTTP/1.1\r\n${head}\r\n\r\n${body}`);
      const answer = String(await once(socket, 'data'));
      if (!answer.startsWith('HTTP/1.1 200') || answer.includes('"deny"')) throw new Error(answer);
    },
  };
}

let calls = 0;

async function work(press, lead, pid) {
  const before = cpuMs(pid);
  const times = { echoes: [], verdicts: [] };
  for (let count = 0; count < SAMPLES; count++) {
    const call = { tool_name: 'Bash', tool_input: { command: 'git status --short' }, tool_use_id: `call-${++calls}` };
    const began = performance.now();
    await lead.hook({ hook_event_name: 'PreToolUse', ...call });
    times.verdicts.push(performance.now() - began);
    await lead.hook({ hook_event_name: 'PostToolUse', ...call });
    await sleep(8);
    const letter = String.fromCodePoint(0x430 + (calls % 31));
    times.echoes.push(await press(`\r${letter}`, letter));
    await sleep(8);
  }
  return { ...times, cpu: [(cpuMs(pid) - before) / SAMPLES] };
}

function cpuMs(pid) {
  const read = (thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + read(thread) / 1e6, 0);
}

function median(values) {
  return values.toSorted((one, other) => one - other)[values.length >> 1];
}
