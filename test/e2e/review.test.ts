import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, scriptedModel } from '../../src/demo/scripted-model.ts';
import { read, report, write } from '../../src/demo/story.ts';
import { CHAIN_FILES, ESCAPES, RAW_ESCAPE } from '../support/chain.ts';
import { scratchProject, scriptModel, untilRun } from '../support/project.ts';
import { git, until, writeFiles } from '../support/scratch.ts';
import { atScreen, replacing, scriptedEditor, timesTold } from '../support/screen.ts';

const SIZE = { columns: 170, rows: 55 };
const LINES = CHAIN_FILES['src/a.txt'];
const SLOW_CHECK =
  'test -f src/ok || exit 1; echo first line; until test -f "$HOME/go"; do sleep 0.05; done; echo second line';

test('a quick run is reviewed, amended, watched, rewound and put back from the screen', async () => {
  const project = scratchProject({
    ...CHAIN_FILES,
    'test/check.sh': SLOW_CHECK,
    '.steplamp/config.yaml': `notify: sh -c 'echo "$STEPLAMP_MESSAGE" >> "$HOME/notified"'\n`,
  });
  project.write({ 'src/staged.txt': 'staged\n' });
  git(project.root, 'add', 'src/staged.txt');
  project.write({ 'src/staged.txt': 'and edited\n', 'src/untracked.txt': 'mine\n' });
  const repository = () => [git(project.root, 'ls-files', '--stage'), git(project.root, 'for-each-ref')];
  const before = repository();
  const draft = (allowed_paths) =>
    report('A scope.', { manifest: { goal: 'Make it ok', allowed_paths, checks: ['sh test/check.sh'] } });
  const build = [
    read('src/a.txt'),
    write('src/a.txt', LINES.replace('one', 'ONE')),
    write('src/ok', `yes ${ESCAPES}\n`),
    call('step_done'),
  ];
  const linesFor = ({ title, take }) => {
    if (title.includes('manifest')) return [draft(take === 1 ? ['src', 'vendor'] : ['src'])];
    return take === 1 ? build : [call('ask', { question: 'Again?', recommended: 'Yes' })];
  };
  const requests = await scriptModel(project, scriptedModel({ linesFor }));
  const editor = scriptedEditor(project);
  await project.confirm(['trust']);
  const app = atScreen(project.open(['run', 'Make it ok', '--pipeline', 'quick'], SIZE));

  await app.waitFor(/Goal Make it ok[\s\S]*May write +\d files now[\s\S]*\+ vendor[\s\S]*\$ sh test\/check.sh/);
  await app.focusSidebar();
  await app.press('v', 'goal: Make it ok');
  await app.press('/', /search/i);
  await app.answer('vendor', /▌ 4 +- vendor/);
  await app.press('c', /comment/i);
  await app.answer('Leave this alone', '1 comment');
  await app.decide('r', 'REVISE: send it back');
  await app.answer('Too wide');
  await app.waitFor(/Since the last version[\s\S]*- +- vendor/);
  expect(timesTold(requests, 'REVISE: see my note')).toBe(1);
  expect(requests.find(({ news }) => news.includes('see my note')).news).toMatch(
    /manifest.yaml:\d+ "- vendor": Leave this alone/,
  );

  await app.focusSidebar();
  const drafted = project.run().manifest.text;
  editor.next(replacing('allowed_paths', 'alowed_paths'));
  await app.press('e', 'Not saved');
  expect(project.run().manifest.text).toBe(drafted);
  editor.next(replacing('alowed_paths:', 'forbidden_paths: [src/secret]\\\nallowed_paths:'));
  await app.press('e', /never src\/secret/);
  await app.decide('a');

  await untilRun(project, ({ steps }) => steps[1].phase === 'checking', app);
  await app.waitFor(/Proofs[\s\S]*sh test\/check.sh/);
  await app.focusSidebar();
  editor.next(replacing('src/secret', 'src/private'));
  await app.press('e', 'Saved and checked');
  expect(project.run()).toMatchObject({ gates: [], approvedManifest: { value: { forbidden_paths: ['src/private'] } } });
  expect(await app.press('o', 'first line')).not.toContain('second line');
  writeFiles(project.home, { go: '' });
  await app.waitFor('second line');
  await untilRun(project, ({ ended }) => ended, app);
  await app.press('t', /REVISE: Too wide[\s\S]*Wrote src\/ok[\s\S]*The run is completed/);
  await app.press('q', 'second line');
  await app.closeViewer();
  expect(readFileSync(join(project.home, 'notified'), 'utf8')).toMatch(/^(?:Approve this scope\?\n){2,3}$/);

  project.write({ 'src/a.txt': LINES.replace('one', 'ONE').replace('eight', 'mine') });
  await app.press('g');
  for (let row = 0; row < 2; row++) await app.press('j');
  await app.waitFor(/›✓ build/i);
  expect(await app.press('D', /Changes in build[\s\S]*ONE[\s\S]*yes ␛/i)).not.toContain('mine');
  await app.closeViewer();
  await app.press('w', /restore +src\/a.txt[\s\S]*delete +src\/ok/);
  await app.decide('y', 'Again?');
  const files = () => ['src/a.txt', 'src/staged.txt', 'src/untracked.txt'].map(project.read);
  expect(files()).toEqual([LINES.replace('eight', 'mine'), 'and edited\n', 'mine\n']);
  expect(existsSync(join(project.root, 'src/ok'))).toBe(false);
  expect(timesTold(requests, 'REWIND: I took the run back')).toBe(1);

  await app.focusSidebar();
  await app.press('z', 'Yes, undo it');
  await app.press('\r');
  await untilRun(project, ({ ended }) => ended, app);
  expect(files()).toEqual([LINES.replace('one', 'ONE').replace('eight', 'mine'), 'and edited\n', 'mine\n']);
  await until(() => timesTold(requests, 'UNDO: I put back'), app.screen);
  expect(repository()).toEqual(before);
  expect(app.raw()).not.toMatch(RAW_ESCAPE);
});

test('a run is started from the picker, its plan is edited, and another run is switched to', async () => {
  const pipeline = `description: Only a plan.
steps:
  - { id: manifest, use: quick/manifest, gate: false }
  - { id: plan, use: plan/plan, worker: lead, gate: "Approve this plan?" }
task_steps:
  - { id: build, use: quick/build }
`;
  const project = scratchProject({ ...CHAIN_FILES, '.steplamp/pipelines/sketch.yaml': pipeline });
  const tasks = [{ id: 'T1', title: 'First', owns: ['src/a.txt'], proof: 'sh test/check.sh', criteria: ['works'] }];
  const linesFor = ({ brief }) => {
    if (brief.includes('"tasks"')) return [report('A plan.', { tasks, body: `Mind this: ${ESCAPES}` })];
    if (brief.includes('"manifest"'))
      return [report('A scope.', { manifest: { goal: 'Plan it', allowed_paths: ['src'] } })];
    return [call('ask', { question: 'Shall I begin?', recommended: 'Yes' })];
  };
  const requests = await scriptModel(project, scriptedModel({ linesFor }));
  const editor = scriptedEditor(project);
  const other = await project.cli(['new', 'Older chain', '--goal', 'g', '--step', 'Only|c']);
  const app = atScreen(project.open([], SIZE));
  await app.waitFor('✓ guarded');
  await app.focusSidebar();
  await app.press('s', /Older chain[\s\S]*Start a new run/);
  await app.press('j\r', 'which pipeline?');
  await app.press('/sketch', 'Only a plan.');
  await app.press('\r', 'New sketch run');
  await app.answer('Plan the thing', 'Approve this plan?');

  await app.focusSidebar();
  await app.press('v', 'Mind this: ␛');
  await app.press('c', 'Comment on');
  await app.answer('Kept across an edit', '1 comment to send');
  const plan = () => project.run().steps[1].result.tasks;
  editor.next(replacing('src/a.txt', 'README.md'));
  await app.press('e', 'Not saved');
  expect(plan()[0].owns).toEqual(['src/a.txt']);
  editor.next(replacing('README.md', 'src/edited.txt'));
  await app.press('e', /T1[\s\S]*src\/edited.txt/);
  await untilRun(project, () => plan()[0].owns[0] === 'src/edited.txt', app);
  editor.next('echo discarded >> "$1"; exit 1');
  expect(await app.press('e', 'exited with 1')).toContain('1 comment to send');
  await app.closeViewer();

  await app.press('s', 'Older chain');
  await app.press('/older', /^(?![\s\S]*Start a new run)/);
  await app.press('\r', 'Shall I begin?');
  expect(project.run().id).toBe(other.id);
  expect(timesTold(requests, 'RESUME the run')).toBe(1);
  expect(app.raw()).not.toMatch(RAW_ESCAPE);
});
