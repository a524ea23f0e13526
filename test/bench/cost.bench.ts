import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { createSampleProject, TOTAL } from '../../src/demo/sample-project.ts';
import { scratchEnvironment } from '../../src/demo/scratch-claude.ts';
import { startScriptedApi } from '../../src/demo/scripted-api.ts';
import { call, scriptedModel } from '../../src/demo/scripted-model.ts';
import { approveAsStandIn } from '../../src/demo/stand-in.ts';
import { allMet, noFindings, read, report, shell, write } from '../../src/demo/story.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { RunHandle } from '../../src/runtime/runs/run-handle.ts';
import { Store } from '../../src/store/store.ts';
import { CLAUDE, STEPLAMP, until } from '../support/scratch.ts';
import { referenceTerminal } from '../support/terminal.ts';
import type { Row } from './main.ts';

// One fix, made by the real interactive Claude Code alone and under each pipeline. Bytes are whole request bodies,
// before any caching. Every worker reads the code before it acts, and every role that writes runs the tests.

const TASK = 'The cart total is NaN when an item has no count';
const TEST = 'test/no-count.test.js';
const addTest = write(
  TEST,
  `import assert from 'node:assert/strict';
import test from 'node:test';
import { total } from '../src/cart/total.js';

test('an item with no count is one item', () => assert.equal(total([{ cents: 250 }]), 250));
`,
);
const fix = { tool: 'Edit', input: { file_path: TOTAL, old_string: 'item.count', new_string: '(item.count ?? 1)' } };
const runTests = shell('node --test');
const manifest = { goal: TASK, allowed_paths: [TOTAL, 'test/'], checks: ['node --test'] };

const PLAIN = [read(TOTAL), [fix, addTest], runTests];
const SCENES = {
  manifest: [read(TOTAL), report('One expression.', { manifest })],
  investigate: [read(TOTAL), report(`The count is undefined (${TOTAL}:2).`)],
  reproduce: [read(TOTAL), addTest, runTests, report('It gives NaN.')],
  patch: [read(TOTAL), fix, runTests, report('A missing count means one.')],
  verify: [read(TEST), allMet({ 'An item with no count costs its price': `${TEST}:5` })],
  ...Object.fromEntries(['drift', 'critique', 'review'].map((title) => [title, [read(TOTAL), noFindings('Fine.')]])),
  // The lead's brief says that step_done runs the tests, so that call stands in for plain Claude's own run of them.
  build: [[fix, addTest], call('step_done')],
};

export default async function measure(): Promise<Row[]> {
  const lines = [...PLAIN];
  const plain = await play([CLAUDE, TASK], ({ thread }) => (thread === 'side' ? undefined : lines.shift()));
  const idle = await play([process.execPath, STEPLAMP, '--', TASK], () => undefined);
  const runs = {};
  for (const pipeline of ['bugfix', 'standard']) {
    const model = scriptedModel({ linesFor: ({ title }) => SCENES[title] });
    runs[pipeline] = await play([process.execPath, STEPLAMP, 'run', TASK, '--pipeline', pipeline], model);
  }
  const kilobytes = (requests) => requests.reduce((sum, { bytes }) => sum + bytes, 0) / 1000;
  const firstOf = ({ requests }) => kilobytes([requests.find(({ thread }) => thread === 'lead')]);
  const atMost = (name, unit, ours, limit) => ({ name, unit, ours, target: `at most ${limit}`, met: ours <= limit });
  return [
    ...Object.entries({ bugfix: 2, standard: 1.5 }).flatMap(([pipeline, limit]) => {
      const { requests } = runs[pipeline];
      const [ours, value] = [kilobytes(requests), kilobytes(plain.requests)];
      const ofModel = requests.filter(({ thread }) => thread !== 'side');
      const sides = (list) => list.filter(({ thread }) => thread === 'side').length;
      const idleCount =
        ofModel.filter(({ works }) => !works).length + Math.max(0, sides(requests) - sides(plain.requests));
      return [
        {
          name: `Bytes, ${pipeline}`,
          unit: 'kB',
          ours,
          peer: { name: 'plain Claude', value },
          target: `within ${limit}×`,
          met: ours <= limit * value,
        },
        atMost(`Requests that do no work, of ${ofModel.length} in ${pipeline}`, 'requests', idleCount, 1),
      ];
    }),
    atMost('Added to a conversation with no run', 'kB', firstOf(idle) - firstOf(plain), 4),
    atMost("From a step's end to the next worker's first request, median", 'ms', median(handOvers(runs.bugfix)), 1000),
  ];
}

function handOvers({ requests, run }) {
  return run.steps.flatMap(({ title, startedAt }) => {
    const first = requests.find(({ news }) => news.includes(`## Your step\n${title}\n`));
    return first && title !== 'manifest' ? first.at - startedAt : [];
  });
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Runs a command in a terminal, approving each gate, until the lead answers in words alone. */
async function play([file, ...args], respond) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-bench-')));
  const [root, home] = [join(dir, 'shop'), join(dir, 'home')];
  await createSampleProject(root);
  const requests = [];
  const api = await startScriptedApi(async (request) => {
    const at = Date.now();
    const reply = await respond(request);
    const works = [reply ?? []].flat().some(({ tool }) => tool && !tool.endsWith('__brief'));
    requests.push({ ...request, at, works, bytes: Buffer.byteLength(JSON.stringify(request.body)) });
    return reply;
  });
  const env = { ...scratchEnvironment({ home, project: root, apiUrl: api.url }), STEPLAMP_CLAUDE: CLAUDE };
  mkdirSync(join(home, '.claude'), { recursive: true });
  writeFileSync(
    join(home, '.claude/settings.json'),
    JSON.stringify({ permissions: { defaultMode: 'acceptEdits', allow: ['Bash'] } }),
  );
  const term = referenceTerminal(140, 40);
  const pty = spawn(file, args, { cols: 140, rows: 40, cwd: root, env });
  pty.onData((data) => term.write(data));
  term.onData((data) => pty.write(data));
  const exited = new Promise((resolve) => pty.onExit(resolve));
  let handle = null;
  try {
    await until(async () => {
      const store = args.includes('run') && !handle ? new Store(root, env) : undefined;
      if (store?.state().foreground) handle = new RunHandle(new ProjectSetup(store), store.state().foreground);
      if (handle?.run.gates.length > 0) await approveAsStandIn(handle);
      return requests.some(({ thread, works }) => thread === 'lead' && !works) && (!handle || handle.run.ended);
    });
    return { requests, run: handle?.run };
  } finally {
    pty.kill('SIGTERM');
    await exited;
    api.close();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
