import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scriptedModel } from '../../src/demo/scripted-model.ts';
import { yamlFile } from '../support/flows.ts';
import { scratchProject, scriptModel } from '../support/project.ts';
import { approvedRun, bash, call, HALT_KEY, MANIFEST, manifestFile, TRUSTING } from '../support/puppet.ts';
import { git, until } from '../support/scratch.ts';
import { atScreen } from '../support/screen.ts';

test('three processes each run a task in a worktree of its own, and nothing crosses over', async () => {
  const names = ['apples', 'pears', 'plums'];
  const project = scratchProject({ 'src/a.txt': 'start\n', 'check.sh': 'test "$(cat src/a.txt)" = "$1"\n' });
  const models = Object.fromEntries(
    names.map((name) => [
      name,
      scriptedModel({ linesFor: () => [bash(`echo ${name} > src/a.txt && git add -A`), call('step_done')] }),
    ]),
  );
  const respond = (request) => models[/Count the (\w+)/.exec(JSON.stringify(request.body.messages))?.[1]]?.(request);
  await scriptModel(project, respond, { settings: TRUSTING });
  const start = (name) => {
    const manifest = yamlFile({ goal: `Count the ${name}`, allowed_paths: ['src/'], checks: [`sh check.sh ${name}`] });
    return project.cli([
      'run',
      `Count the ${name}`,
      '--pipeline',
      'quick',
      '--manifest',
      manifest,
      '--worktree',
      '--headless',
    ]);
  };
  const waiting = await Promise.all(names.map(start));
  expect(
    waiting.map(({ exitCode }) => exitCode),
    JSON.stringify(waiting),
  ).toEqual([2, 2, 2]);
  expect((await project.confirm(['gate', 'APPROVE', '--run', 'plums'])).screen).toMatch(/Run \S+plums[\s\S]*overlaps/);
  for (const name of ['apples', 'pears']) await project.confirm(['gate', 'APPROVE', '--run', name]);

  const ended = await Promise.all(names.map((name) => project.cli(['resume', name, '--headless'])));
  expect(
    ended.map(({ outcome }) => outcome),
    JSON.stringify(ended),
  ).toEqual(['done', 'done', 'done']);
  for (const name of names) {
    const { root, branch, verdict } = await project.cli(['show', name]);
    expect([branch, verdict]).toEqual([`steplamp/count-the-${name}`, 'done']);
    expect([readFileSync(join(root, 'src/a.txt'), 'utf8'), git(root, 'status', '--porcelain')]).toEqual([
      `${name}\n`,
      'M  src/a.txt',
    ]);
  }
  expect([project.read('src/a.txt'), git(project.root, 'status', '--porcelain')]).toEqual(['start\n', '']);
});

test('a second terminal is offered a worktree, where Claude is asked nothing new and the halt holds for both', async () => {
  const { project, model, app } = await approvedRun();
  const first = project.run().id;
  model.forget();
  const second = project.open(['run', 'Sort it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await second.waitFor(/under way here[\s\S]*worktree of its own\? \[y\/N\]/);
  second.write('y');
  await second.waitFor(/✓ guarded[\s\S]*waiting for you/);
  await project.confirm(['gate', 'APPROVE', '--run', 'sort-it']);
  await model.hears();
  const { root, dir } = await project.cli(['show', 'sort-it']);
  expect(await model.does({ tool: 'Read', input: { file_path: join(dir, 'manifest.yaml') } })).toContain(MANIFEST.goal);
  expect(await model.does(bash(`echo right > ${project.root}/src/a.txt`))).toMatch(/outside/);
  await model.does(bash(`echo ${project.root}/src/a.txt > src/target && git add -A`));
  expect(git(root, 'status', '--porcelain')).toBe('A  src/target');
  await model.does(bash('echo right > src/a.txt'));
  expect([project.read('src/a.txt'), readFileSync(join(root, 'src/a.txt'), 'utf8')]).toEqual(['start\n', 'right\n']);

  await project.cli(['halt', 'Stop both'], { cwd: root });
  for (const terminal of [app, second]) await terminal.waitFor('HALTED');
  await project.confirm(['release']);
  await model.says(call('step_done'));
  await until(() => project.store().readRun(project.store().requireRun('sort-it')).ended, second.screen);
  expect(project.store().readRun(first)).toMatchObject({ edits: [], decisions: [{ keyword: 'APPROVE' }] });
});

test("merging from the sidebar removes the run's worktree, and the main checkout takes its place", async () => {
  const project = scratchProject({ 'src/a.txt': 'start\n', 'check.sh': 'grep -q figs src/a.txt\n' });
  const model = scriptedModel({ linesFor: () => [bash('echo figs > src/a.txt'), call('step_done')] });
  await scriptModel(project, model, { settings: TRUSTING });
  const manifest = yamlFile({ goal: 'Count the figs', allowed_paths: ['src/'], checks: ['sh check.sh'] });
  const args = ['run', 'Count the figs', '--pipeline', 'quick', '--manifest', manifest, '--worktree'];
  const screen = atScreen(project.open(args, { columns: 160, rows: 50 }));
  await screen.waitFor('◆ Gate');
  await screen.focusSidebar();
  await screen.decide('a');
  const store = project.store();
  await until(() => store.readRun(store.runIds()[0]).ended, screen.screen);
  await screen.focusSidebar();
  await screen.press('f', 'Commit to');
  await screen.press('m', 'Then merge it into main');
  await screen.press('y', 'Merged into main');
  expect(project.read('src/a.txt')).toBe('figs\n');
  expect(git(project.root, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect(git(project.root, 'branch')).toBe('* main');
  await screen.waitFor('✓ guarded');
  await screen.press(HALT_KEY, 'HALTED');
});
