import { redact } from '../../src/judge/redact.ts';
import { buildScenario, loadCases } from '../judge/scenario.ts';
import type { Row } from './main.ts';

export default async function measure(): Promise<Row[]> {
  const scenario = buildScenario();
  const { rule } = scenario;
  const calls = loadCases('core', scenario).map(({ call }) => call);
  try {
    const alone = await timeEach([...calls, ...calls, ...calls], rule);
    const slowest = async (inputs, run) => percentile(await timeEach(inputs, run), 1);
    const heredoc = `cat > src/api/a.ts <<EOF\n${'export const a = 1;\n'.repeat(10_000)}EOF`;
    const pastLimits = ['a'.repeat(5e6), 'true;'.repeat(40_000), '$('.repeat(100_000), `echo ${'{a,b}'.repeat(99)}`];
    const log = 'PASS test/api/users.test.ts > reads a token from https://example.com/a (12 ms)\n'.repeat(13_000);
    const under = (name, ours, limit) => ({ name, unit: 'ms', ours, target: `under ${limit} ms`, met: ours < limit });
    return [
      under('Rules alone, p50', percentile(alone, 0.5), 0.1),
      under('Rules alone, p99', percentile(alone, 0.99), 1.5),
      under('A 200 KB heredoc', await slowest([heredoc], rule), 50),
      under('Slowest refusal past a limit', await slowest(pastLimits, rule), 250),
      under('Redacting 1 MB of log', await slowest([log], redact), 100),
    ];
  } finally {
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
