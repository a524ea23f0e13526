import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { judgeCall } from '../../src/judge/judge.ts';
import { redact } from '../../src/judge/redact.ts';
import { buildScenario, loadCases } from '../judge/scenario.ts';
import { REPO } from '../support/scratch.ts';
import type { Row } from './main.ts';

const PEER = join(REPO, 'node_modules/.bin/cc-safety-net');

export default async function measure(): Promise<Row[]> {
  const scenario = buildScenario();
  const { root, home, context, rule } = scenario;
  const calls = loadCases('core', scenario).map(({ call }) => call);
  const payloads = calls.map(({ tool, input }) =>
    JSON.stringify({
      hook_event_name: 'PreToolUse',
      session_id: 'bench',
      cwd: root,
      tool_name: tool,
      tool_input: input,
    }),
  );

  const server = createServer(async (incoming, response) => {
    const { tool_name, tool_input, cwd } = await json(incoming);
    response.end(JSON.stringify(judgeCall({ tool: tool_name, input: tool_input, cwd }, context)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const agent = new Agent({ keepAlive: true });
  async function post(payload) {
    const [response] = await once(
      request({ host: '127.0.0.1', port: server.address().port, method: 'POST', agent }).end(payload),
      'response',
    );
    await text(response);
  }
  function askPeer(input) {
    const { status, stderr } = spawnSync(process.execPath, [PEER, 'hook', '--claude-code'], {
      input,
      cwd: root,
      env: { PATH: process.env.PATH, HOME: home },
    });
    if (status !== 0) throw new Error(`cc-safety-net failed: ${stderr}`);
  }

  try {
    const overHttp = percentile(await timeEach([...payloads, ...payloads, ...payloads], post), 0.5);
    const peer = percentile(
      await timeEach(
        payloads.filter((_, index) => index % 12 === 0),
        askPeer,
      ),
      0.5,
    );
    const alone = await timeEach([...calls, ...calls, ...calls], rule);
    const slowest = async (inputs, run) => percentile(await timeEach(inputs, run), 1);
    const heredoc = `cat > src/api/a.ts <<EOF\n${'export const a = 1;\n'.repeat(10_000)}EOF`;
    const pastLimits = ['a'.repeat(5e6), 'true;'.repeat(40_000), '$('.repeat(100_000), `echo ${'{a,b}'.repeat(99)}`];
    const log = 'PASS test/api/users.test.ts > reads a token from https://example.com/a (12 ms)\n'.repeat(13_000);
    const under = (name, ours, limit) => ({ name, unit: 'ms', ours, target: `under ${limit} ms`, met: ours < limit });
    return [
      {
        ...under('Rule verdict over loopback HTTP, p50', overHttp, 1.5),
        peer: { name: 'cc-safety-net', value: peer },
        target: 'under 1.5 ms, and at most 1/50 of the peer',
        met: overHttp < 1.5 && overHttp <= peer / 50,
      },
      under('Rules alone, p50', percentile(alone, 0.5), 0.1),
      under('Rules alone, p99', percentile(alone, 0.99), 1.5),
      under('A 200 KB heredoc', await slowest([heredoc], rule), 50),
      under('Slowest refusal past a limit', await slowest(pastLimits, rule), 250),
      under('Redacting 1 MB of log', await slowest([log], redact), 100),
    ];
  } finally {
    agent.destroy();
    server.close();
    scenario.remove();
  }
}

async function timeEach(inputs, run) {
  const times = [];
  for (const input of inputs) {
    const start = performance.now();
    await run(input);
    times.push(performance.now() - start);
  }
  return times;
}

function percentile(times, share) {
  return times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * share)];
}
