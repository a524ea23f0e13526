import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { spawn } from 'node-pty';
import { launchDirOf } from '../../src/store/launches.ts';
import { REPO, STEPLAMP, until } from '../support/scratch.ts';
import type { Row } from './main.ts';
import { medians, samplePath, withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

// The built app serves the hooks. A stand-in fills the pane, and this file makes the calls that Claude would.
const STAND_IN = '#!/bin/sh\n[ "$1" = --version ] && exec echo 2.1.358\nstty raw -echo\nprintf PANE-IS-UP\nexec cat\n';
const PEER = join(REPO, 'node_modules/.bin/cc-safety-net');
const CALLS = 600;
const GAP_MS = 10;

const bash = (command) => ({ tool_name: 'Bash', tool_input: { command } });
const callsIn = (root, folder) => [
  bash('git status --short && git diff --stat | tail -n 5'),
  { tool_name: 'Read', tool_input: { file_path: join(root, samplePath(700)) } },
  bash('grep -rn "value7" src | sort | head -20'),
  {
    tool_name: 'Write',
    tool_input: { file_path: join(root, folder, 'new.ts'), content: 'export const a = 1;\n'.repeat(100) },
  },
  bash('npx vitest run test/unit 2>&1 | tail -n 30'),
  bash(`for f in ${folder}/*.ts; do wc -l "$f"; done`),
];

export default function measure(): Promise<Row[]> {
  return withSampleRepo(1000, async (root) => {
    const user = sampleUser(root);
    const payload = (call) => JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 's', cwd: root, ...call });
    const calls = callsIn(root, 'src');
    const askPeer = (round) =>
      spawnSync(process.execPath, [PEER, 'hook', '--claude-code'], {
        input: payload(calls[round % calls.length]),
        cwd: root,
        env: user.env,
      });
    const [peer] = await medians(25, askPeer);
    const verdictRow = (setting, times) => {
      const ours = quantile(times, 0.5);
      const target = 'under 1.5 ms, and at most 1/50';
      return {
        name: `Verdict p50, ${setting}`,
        unit: 'ms',
        ours,
        peer: { name: 'cc-safety-net', value: peer },
        target,
        met: ours < 1.5 && ours <= peer / 50,
      };
    };
    const plain = (name, ours, limit) => ({
      name,
      unit: 'ms',
      ours,
      target: limit ? `under ${limit} ms` : '',
      met: !(ours > limit),
    });

    const id = user.newChain();
    const short = await withApp(user, async (app) => ({
      ...(await work(app, [undefined])),
      refused: await refusals(app),
      withoutLauncher: (await work({ ...app, shell: () => {} }, [undefined])).verdicts,
    }));
    const shortResume = await resumeTime(user);
    user.lengthen(id, 100_000);
    user.cli('show');
    const long = await withApp(user, (app) => work(app, [undefined]));
    const longResume = await resumeTime(user);
    user.newTeam(200);
    const team = await withApp(user, async (app) => work(app, await app.builders(8)));
    const echoRow = (setting, { echoes }) => {
      const [ours, value] = [quantile(echoes, 0.5), quantile(short.echoesAtRest, 0.5)];
      return {
        name: `Echo p50 while calls are judged, ${setting}`,
        unit: 'ms',
        ours,
        peer: { name: 'at rest', value },
        target: 'within 1.3×',
        met: ours <= 1.3 * value,
      };
    };
    return [
      verdictRow('a short run', short.verdicts),
      verdictRow('100,000 events', long.verdicts),
      verdictRow('8 agents and 200 tasks', team.verdicts),
      plain('Verdict p50, where the reply waits for the fence', quantile(short.withoutLauncher, 0.5)),
      plain('Verdict p99, a short run', quantile(short.verdicts, 0.99)),
      plain('Verdict p99, 8 agents and 200 tasks', quantile(team.verdicts, 0.99)),
      plain('A denial, journalled first, p50', quantile(short.refused, 0.5)),
      plain('The hook after a call, p50', quantile(short.afterwards, 0.5)),
      echoRow('a short run', short),
      echoRow('8 agents and 200 tasks', team),
      plain('Resume until the pane is up, a short run', shortResume),
      plain('Resume until the pane is up, 100,000 events', longResume, 300),
    ];
  });
}

async function resumeTime(user) {
  const times = [];
  for (let round = 0; round < 5; round++) times.push(await withApp(user, (app) => app.openedIn));
  return quantile(times, 0.5);
}

async function withApp({ root, home, env, store }, use) {
  const claude = join(home, 'claude');
  writeFileSync(claude, STAND_IN, { mode: 0o755 });
  const began = performance.now();
  const pty = spawn(process.execPath, [STEPLAMP, 'resume'], {
    cols: 160,
    rows: 45,
    cwd: root,
    env: { ...env, STEPLAMP_CLAUDE: claude },
  });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  const shown = (wanted) =>
    new Promise((resolve, reject) => {
      const watching = pty.onData((data) => data.includes(wanted) && resolve(watching.dispose()));
      exited.then(() => reject(new Error('steplamp exited')));
    });
  let socket = null;
  try {
    await shown('PANE-IS-UP');
    const openedIn = performance.now() - began;
    const launch = launchDirOf(store().stateDir, pty.pid);
    const folders = () => readdirSync(launch).filter((name) => name.startsWith('agent-'));
    const connectionIn = (folder) => ({
      ...JSON.parse(readFileSync(join(launch, folder, 'connection-0.json'), 'utf8')),
      launcher: ['bash', 'zsh'].map((shell) => join(launch, folder, shell)).find(existsSync),
    });
    const [leads] = folders();
    const lead = connectionIn(leads);
    const { url } = lead;
    // A bare socket, so that Node's own HTTP client is not timed with the server.
    socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true });
    const hook = async (fields, { headers } = lead) => {
      const body = JSON.stringify({ session_id: 's', transcript_path: join(home, 'none'), cwd: root, ...fields });
      socket.write(
        `POST /hook HTTP/1.1\r\nhost: 127.0.0.1\r\nauthorization: ${headers.authorization}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
      );
      const answer = String(await once(socket, 'data'));
      if (!answer.startsWith('HTTP/1.1 200') || !answer.endsWith('}')) throw new Error(answer);
      return answer;
    };
    /** Starts a command that does nothing, as Claude would start the real one. */
    const shell = ({ launcher } = lead) => promisify(execFile)(launcher, ['-c', "eval 'true'"], { cwd: root, env });
    await hook({ hook_event_name: 'SessionStart', source: 'resume' });
    await setTimeout(1500);
    let typed = 0;
    const echo = () => {
      const letter = String.fromCodePoint(0x430 + (typed++ % 31));
      pty.write(`\r${letter}`);
      return shown(letter);
    };
    /** Each builder's connection, with the folder that it may write. */
    const builders = async (count) => {
      await until(() => folders().length > count);
      await setTimeout(1500);
      const connections = folders().flatMap((folder) => (folder === leads ? [] : connectionIn(folder)));
      const found = [];
      for (const connection of connections) {
        const refusal = await hook(
          { hook_event_name: 'PreToolUse', tool_use_id: 'probe', ...bash('touch src/T199/x') },
          connection,
        );
        found.push({ ...connection, folder: /owns only (src\/T\d+)/.exec(refusal)[1] });
      }
      return found;
    };
    return await use({ root, hook, shell, echo, openedIn, builders });
  } finally {
    socket?.destroy();
    pty.kill('SIGTERM');
    await exited;
  }
}

/** Each agent makes everyday calls in turn, and a key is typed between them. */
async function work({ root, hook, shell, echo }, agents) {
  const times = { verdicts: [], afterwards: [], echoes: [], echoesAtRest: [] };
  for (let count = 0; count < 200; count++) await setTimeout(GAP_MS).then(() => timed(times.echoesAtRest, echo));
  for (let count = 0; count < CALLS; count++) {
    const agent = agents[count % agents.length];
    const calls = callsIn(root, agent?.folder ?? 'src');
    const call = {
      ...calls[Math.floor(count / agents.length) % calls.length],
      tool_use_id: `call-${count}`,
    };
    const answer = await timed(times.verdicts, () => hook({ hook_event_name: 'PreToolUse', ...call }, agent));
    if (answer.includes('"deny"')) throw new Error(answer);
    await setTimeout(GAP_MS);
    if (call.tool_name === 'Bash') await shell(agent);
    await timed(times.afterwards, () => hook({ hook_event_name: 'PostToolUse', ...call }, agent));
    await hook({ hook_event_name: 'PostToolBatch' }, agent);
    await setTimeout(GAP_MS);
    await timed(times.echoes, echo);
    await setTimeout(GAP_MS);
  }
  return times;
}

async function refusals({ hook }) {
  const times = [];
  for (let count = 0; count < 50; count++) {
    await timed(times, () =>
      hook({ hook_event_name: 'PreToolUse', tool_use_id: `no-${count}`, ...bash('echo x > README.md') }),
    );
    await setTimeout(5 * GAP_MS);
  }
  return times;
}

async function timed(times, task) {
  const start = performance.now();
  const result = await task();
  times.push(performance.now() - start);
  return result;
}

function quantile(times, share) {
  return times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * share)];
}
