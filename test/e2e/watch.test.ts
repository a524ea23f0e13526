import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, scriptedModel } from '../../src/demo/scripted-model.ts';
import { shell } from '../../src/demo/story.ts';
import { CHAIN_FILES, chainProject, DESIGN, ESCAPES, newChainArguments, RAW_ESCAPE } from '../support/chain.ts';
import { type } from '../support/flows.ts';
import { scratchProject, scriptModel } from '../support/project.ts';
import { STEPLAMP, until, writeFiles } from '../support/scratch.ts';
import { atScreen, timesTold } from '../support/screen.ts';

const PANE = { columns: 70, rows: 40 };

test('gates, escalations, interrupts, halt and release all work from watch', async () => {
  const project = scratchProject({
    ...CHAIN_FILES,
    '.steplamp/config.yaml':
      'judge:\n  rules:\n    - { command: touch src/asked, class: high_risk, reason: Ask first }\n',
  });
  const linesFor = () => [shell('touch src/asked'), call('ask', { question: 'Which colour?', recommended: 'Blue' })];
  const lead = scriptedModel({ linesFor });
  const opinion = { tool: 'StructuredOutput', input: { verdict: 'escalate', reason: 'Unsure.', confidence: 0.9 } };
  const requests = await scriptModel(project, (request) =>
    request.tools.includes(opinion.tool) ? opinion : lead(request),
  );
  const watch = atScreen(project.open(['watch'], PANE));
  await watch.waitFor('steplamp');
  const app = project.open([
    'run',
    'Touch it',
    '--pipeline',
    'quick',
    '--manifest',
    'scope.yaml',
    '--sidebar-width',
    '0',
  ]);

  await watch.waitFor(/✓ guarded[\s\S]*Approve this scope\?/);
  // With no sidebar, the terms are printed in Claude's pane.
  await app.waitFor('May write: src, test');
  await watch.decide('a', /touch src\/asked[\s\S]*allow once/);
  expect(project.read('src/asked')).toBeUndefined();
  await watch.decide('a', 'Which colour?');
  expect(watch.screen()).toMatch(/a approve.*halt\s*$/);
  expect(project.read('src/asked')).toBe('');

  await watch.press('\x1c', 'HALTED');
  await app.waitFor('HALTED');
  await watch.decide('r', /^(?![\s\S]*HALTED)/);
  await app.waitFor(/^(?![\s\S]*HALTED)/);

  await watch.press('i', 'Report status');
  await watch.press('j', 'Parks the run');
  await watch.press('j\r', 'Give a reason');
  await watch.answer('Where are you');
  await watch.decide('r', 'REVISE: answer');
  await watch.answer('Green');
  await until(() => timesTold(requests, 'Green') && timesTold(requests, 'INTERRUPT: Where are you'), app.screen);

  process.kill(app.pid, 'SIGKILL');
  await watch.waitFor(/^(?![\s\S]*✓ guarded)/);
  watch.write('q');
  expect((await watch.exited).exitCode).toBe(0);
});

test('a second steplamp is offered watch, or a Claude without the run', async () => {
  const project = await chainProject([DESIGN], { scoped: true });
  const requests = await scriptModel(project, () => 'Hello from the model.');
  const first = project.open();
  await first.waitFor('✓ guarded');

  const watching = atScreen(project.open());
  await watching.waitFor(`process ${first.pid}`);
  await watching.decide('w', /✓ guarded[\s\S]*Paging[\s\S]*q quit/);
  watching.write('q');
  expect((await watching.exited).exitCode).toBe(0);

  const second = atScreen(project.open(['resume']));
  await second.waitFor('This run is in use');
  await second.decide('c', '✓ guarded');
  await type(second, 'hello');
  expect(await second.waitFor('Hello from the model.')).not.toContain('Paging');
  expect(timesTold(requests, 'Lists come in pages')).toBe(0);
  expect((await project.cli(['run', 'More', '--headless'])).error).toContain('steplamp watch');

  await project.cli(newChainArguments([DESIGN], ['--active'], 'Sorting'));
  await first.waitFor('Sorting');
  expect(second.screen()).not.toContain('Sorting');

  process.kill(first.pid, 'SIGTERM');
  await first.exited;
  await second.focusSidebar();
  await second.press('s', 'Sorting');
  await second.press('\r');
  await until(() => timesTold(requests, 'RESUME the run'), second.screen);
});

test('inside a supervised Claude no verb speaks for the person, even with the marker and HOME gone', async () => {
  const project = await chainProject(['Build|c|false'], { scoped: true });
  const script = `const { spawnSync } = require('node:child_process');
    const { STEPLAMP_SESSION, ...unmarked } = process.env;
    for (const env of [process.env, unmarked, { ...unmarked, HOME: process.env.HOME + '/other' }])
      for (const args of [['rest'], ['abandon']])
        console.log(spawnSync(process.execPath, [${JSON.stringify(STEPLAMP)}, ...args], { env, encoding: 'utf8' }).stdout);`;
  writeFiles(project.home, { 'try.cjs': script });
  await scriptModel(project, () => 'Seen.');
  const app = project.open();
  await app.waitFor('✓ guarded');
  // A command typed after "!" runs under Claude, with no hook before it.
  app.write('!');
  await app.waitFor(/bash mode|shell mode/);
  app.write('node ~/try.cjs > src/said; echo over >> src/said');
  await app.waitFor('echo over');
  app.write('\r');
  const said = await until(() => project.read('src/said')?.includes('over') && project.read('src/said'), app.screen);
  expect(said.match(/"ok":\w+/g)).toEqual(Array(6).fill('"ok":false'));
  expect(said.match(/only a person can set it aside/g)).toHaveLength(3);
  expect(said.match(/inside a supervised session/g)).toHaveLength(2);
  expect(project.run().id).toBe(project.id);
});

test('the sidebar follows the CLI, shows its proof as it runs, and outlives a deleted run', async () => {
  const proof = 'echo first line; until test -f "$HOME/go"; do sleep 0.05; done';
  const project = await chainProject([`Build ${ESCAPES}|c|sh proof.sh`, DESIGN], { files: { 'proof.sh': proof } });
  const watch = atScreen(project.open(['watch'], PANE));
  await watch.waitFor('Build ␛');
  writeFiles(project.dir, { 'notes.md': '# Draft one\n' });
  await watch.waitFor('notes.md');
  await watch.press('G\r', 'Draft one');
  writeFiles(project.dir, { 'notes.md': `# Draft two ${ESCAPES}\n` });
  await watch.waitFor('Draft two ␛');
  await watch.closeViewer();

  const moved = project.cli(['step-done']);
  await watch.waitFor(/Proofs[\s\S]*sh proof.sh/);
  await watch.press('o', 'first line');
  writeFiles(project.home, { go: '' });
  await moved;
  await watch.closeViewer();
  await watch.waitFor('proven');

  await watch.press('s', 'Start a new run');
  await watch.press('\r', 'Showing that run');
  expect(project.store().state().messages).toEqual([]);

  rmSync(project.dir, { recursive: true });
  await watch.waitFor(/was\s+deleted/);
  await project.cli(newChainArguments([DESIGN], ['--active'], 'Afresh'));
  await watch.waitFor(/^(?![\s\S]*deleted)[\s\S]*Afresh/);
  expect(watch.raw()).not.toMatch(RAW_ESCAPE);
});

test('with its state deleted mid-run, Claude writes nothing, and starting again is the way out', async () => {
  const project = await chainProject([DESIGN], { scoped: true });
  const write = { tool: 'Write', input: { file_path: join(project.root, 'stray.txt'), content: 'x' } };
  let isDeleted = false;
  const requests = await scriptModel(project, ({ thread }) => {
    if (thread !== 'lead' || isDeleted) return undefined;
    isDeleted = true;
    rmSync(project.store().project.runsDir, { recursive: true });
    return write;
  });
  const app = project.open();
  await app.waitFor('✓ guarded');
  await type(app, 'go');
  await app.waitFor(/│ ○ waiting for you\n.*│ ×[\s\S]*deleted/);
  expect(project.read('stray.txt')).toBeUndefined();
  await type(app, '/exit');
  await app.exited;
  expect(requests.length).toBeLessThan(10);

  await chainProject([DESIGN], { project, title: 'Afresh' });
  await project.open().waitFor(/✓ guarded[\s\S]*Afresh/);
});
