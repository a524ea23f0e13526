import { equal, ok } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { removeAbandonedCopies, removeCopies } from '../../src/evidence/copy.ts';
import { runNewTestsOnOldSource } from '../../src/evidence/fixed-tests.ts';
import { compareReports, countTests } from '../../src/evidence/report.ts';
import { runTests } from '../../src/evidence/run-tests.ts';
import { STEPLAMP, writeFiles } from '../support/scratch.ts';
import { medians, withSampleRepo } from './sample-repo.ts';

const RESULTS = 50_000;
const CHECK = ['node', '--test', 'test/'];
const slowTest = (ms, more = '') =>
  `require('node:test')('waits', (_, done) => void setTimeout(done, ${ms}));\n${more}`;

export default async function measure() {
  const home = mkdtempSync(join(tmpdir(), 'steplamp-bench-'));
  const options = { env: { PATH: process.env.PATH, HOME: home }, logPath: join(home, 'log'), timeoutMs: 60_000 };
  try {
    return [...(await reading(home, options)), ...(await withSampleRepo(200, (...repo) => checking(...repo, options)))];
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

async function reading(cwd, options) {
  const each = (line) => Array.from({ length: RESULTS }, (_, at) => line(at + 1, `module${at % 500}`));
  const probed = each((at, module) => ({
    file: `${cwd}/${module}.js`,
    names: ['cart', `adds item ${at}`],
    status: 'passed',
  }));
  writeFiles(cwd, {
    'JUnit XML': `<testsuite>${each((at, module) => `<testcase classname="${module}" name="adds item ${at}" time="0.001"/>`).join('\n')}</testsuite>`,
    TAP: `1..${RESULTS}\n${each((at) => `ok ${at} - adds item ${at}\n  ---\n  duration_ms: 1\n  ...\n`).join('')}`,
    'a known runner': JSON.stringify({ runner: 'jest', finished: true, tests: probed }),
  });
  const rows = [];
  for (const format of ['a known runner', 'JUnit XML', 'TAP']) {
    // A runner's probe writes beside the folder that PYTHONPATH names.
    const target = format === 'a known runner' ? '"$PYTHONPATH/../results/1.json"' : 'out';
    const [ours] = await medians(3, async () => {
      const { report } = await runTests(['sh', '-c', `cp "${format}" ${target}`], {
        ...options,
        cwd,
        resultFiles: ['out'],
      });
      equal(countTests(report).passed, RESULTS);
      equal(compareReports(report, report).gone.length, 0);
    });
    rows.push({
      name: `Read and compare 50,000 results from ${format}`,
      unit: 'ms',
      ours,
      target: '< 1000 ms',
      met: ours < 1000,
    });
  }
  return rows;
}

async function checking(root, workspace, options) {
  const run = (program, ...args) =>
    execa(program, args, { cwd: root, env: options.env, extendEnv: false, detached: true });
  writeFiles(root, { 'test/slow.test.js': slowTest(5000), 'test/quick.test.js': slowTest(0), 'one.js': '' });
  const steps = ['--step', `Build|tests pass|${CHECK.join(' ')}`, '--step', 'Tidy|tidy'];
  await run(process.execPath, STEPLAMP, 'new', 'Bench', '--goal', 'Measure', ...steps, '--active');
  const [bare, checked] = await medians(
    1,
    () => run(...CHECK),
    async () => ok(JSON.parse((await run(process.execPath, STEPLAMP, 'step-done')).stdout).ok),
  );

  const from = await workspace.snapshot();
  const results = async () => (await runTests(CHECK, { ...options, cwd: root })).report;
  const before = await results();
  const added = "require('node:test')('one', () => require('node:assert').equal(require('../one.js'), 1));";
  writeFiles(root, { 'test/quick.test.js': slowTest(0, added), 'one.js': 'module.exports = 1;' });
  const job = { workspace, argv: CHECK, from, before, to: await workspace.snapshot(), now: await results(), options };
  // The timed run would do this first, and other benchmarks leave large copies.
  await removeAbandonedCopies();
  const [extra] = await medians(1, async () => equal((await runNewTestsOnOldSource(job)).fixed?.length, 1));
  await removeCopies(({ of }) => of === root);

  const peer = { name: 'the check alone', value: bare };
  return [
    {
      name: '`step-done` on a check of 5 s, start to exit',
      unit: 'ms',
      ours: checked,
      peer,
      target: '< 1.1×',
      met: checked < bare * 1.1,
    },
    {
      name: 'New tests on the old source, first copy and control run included; the 5 s test is unchanged',
      unit: 'ms',
      ours: extra,
      peer,
      target: '< 0.5×',
      met: extra < bare / 2,
    },
  ];
}
