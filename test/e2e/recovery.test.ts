import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudePid } from '../support/project.ts';
import { approvedRun, bash, call, manifestFile, puppetProject, timesTold } from '../support/puppet.ts';
import { until } from '../support/scratch.ts';

const MEMORY = ['Put a.txt right', 'Allowed: src', 'Step 2/2 active: build', 'node check.cjs'];

test('after /clear and kill -9 in mid-step, resume finds the same step in the newest conversation', async () => {
  const { project, model, person, app } = await approvedRun();
  const first = project.run().session.id;
  await model.does(bash('ls'));
  await person.interrupts();
  await person.types('/clear');
  const { session, id } = await person.untilRun((run) => run.session.id !== first);
  await person.types('remember the word quince');
  const afterClear = await model.hears();
  for (const fact of MEMORY) expect(afterClear).toContain(fact);
  await model.writes('src/a.txt', 'half');
  await until(() => readFileSync(session.transcript, 'utf8').includes('half'));

  process.kill(app.pid, 'SIGKILL');
  await app.exited;
  model.forget();
  appendFileSync(join(project.store().runDir(id), 'journal.jsonl'), '{"v":1,"torn');
  const again = person.open(['resume']);
  expect(await model.hears()).toMatch(/RESUME the run[\s\S]*Step 2\/2 active: build/);
  expect([timesTold(model, 'quince'), timesTold(model, 'START the run')]).toEqual([1, 0]);
  expect(project.run().session).toEqual(session);

  process.kill(again.pid, 'SIGTERM');
  await again.exited;
  model.forget();
  rmSync(session.transcript);
  person.open(['resume']);
  await person.sees("The run's conversation is gone");
  const afresh = await model.hears();
  for (const fact of MEMORY) expect(afresh).toContain(fact);
  await model.writes('src/a.txt', 'right');
  expect(await model.does(call('step_done'))).toContain('the run is over');
});

test('compaction keeps a pending gate pending, and gives the step, scope and proof again', async () => {
  const { project, model, person } = await puppetProject();
  person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await person.untilAsked();
  await person.types('hello');
  await model.rests();
  const { gates } = project.run();
  await person.types('/compact');
  await person.sees('Compacted');
  await person.types('where are we?');
  expect(await model.hears()).toContain('The person is being asked');
  expect(await model.writes('src/a.txt', 'early')).toContain('Nothing may be written');
  await model.rests('At the gate.');
  expect(project.run().gates).toEqual(gates);

  await person.types('APPROVE');
  await model.does(bash('ls'));
  await person.interrupts();
  await person.types('/compact');
  await until(() => model.requests.filter(({ news }) => news.includes('TEXT ONLY')).length === 2);
  await person.types('go on');
  const news = await model.hears();
  for (const fact of MEMORY) expect(news).toContain(fact);
});

test('when Claude crashes, steplamp says so and how to go on, and the run goes on from there', async () => {
  const { project, model, person, app } = await approvedRun();
  await model.does(bash('ls'));
  process.kill(claudePid(app), 'SIGKILL');
  expect(await app.exited).toMatchObject({ exitCode: 1 });
  model.forget();
  expect(app.screen()).toMatch(/Claude (exited|was killed)[\s\S]*The run is kept\. Resume it with: steplamp resume/);
  expect(app.term.buffer.active.type).toBe('normal');

  person.open(['resume', project.run().id]);
  await model.writes('src/a.txt', 'right');
  expect(await model.does(call('step_done'))).toContain('the run is over');
});

test('an API error ends the turn without spending a round', async () => {
  const { project, model, person, app } = await approvedRun();
  while (!app.screen().includes('API Error'))
    await Promise.race([model.says({ status: 400 }), person.sees('API Error')]);
  await person.sees('waiting for you');
  expect(project.run()).toMatchObject({ proofs: [], stalls: [], gates: [] });
});

test('a call that was held when steplamp died never runs, and its question does not come back', async () => {
  const { project, model, person, app } = await approvedRun();
  await model.says(bash('git reset --hard && touch src/ran'));
  await person.sees('Allow this call?');
  process.kill(app.pid, 'SIGKILL');
  await app.exited;
  model.forget();
  const again = person.open(['resume']);
  await until(() => model.requests.some(({ news }) => news.includes('RESUME the run')));
  await person.sees(/● build/);
  expect(again.screen()).not.toContain('Allow this call?');
  expect(project.read('src/ran')).toBeUndefined();
});
