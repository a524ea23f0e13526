import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { scratchCounter } from '../support/counter.ts';
import { approvedRun, bash, call, HALT_KEY, puppetProject } from '../support/puppet.ts';
import { until } from '../support/scratch.ts';

test('a halt by key, by the CLI or by Claude stills every process, and release lets the same ones go on', async () => {
  const { project, model, person, app } = await approvedRun();
  const [detached, background, foreground] = [scratchCounter(), scratchCounter(), scratchCounter()];
  const counters = [detached, background, foreground];
  await model.does(bash(`${detached.command} --detach`));
  await model.does(bash(background.command, { run_in_background: true }));
  await model.says(bash(foreground.command));
  await Promise.all(counters.map((each) => each.goesOn()));

  app.write(HALT_KEY);
  await person.sees('HALTED');
  await Promise.all(counters.map((each) => each.isStill()));
  expect(await project.cli(['show'])).toMatchObject({ state: 'halted' });
  await person.presses('r', 'r release');
  await Promise.all(counters.map((each) => each.goesOn()));

  await project.cli(['halt', 'wrong database']);
  await person.sees(/HALTED +wrong database/);
  await Promise.all(counters.map((each) => each.isStill()));
  await project.confirm(['release']);
  await Promise.all(counters.map((each) => each.goesOn()));

  foreground.finish();
  expect(await model.hears()).toContain('counted to the end');
  await model.says(call('halt', { reason: 'this looks harmful' }));
  await person.sees(/HALTED .*this looks harmful/);
  await Promise.all([detached.isStill(), background.isStill()]);
  await person.presses('r', 'r release');
  await Promise.all([detached.goesOn(), background.goesOn()]);
  expect(await model.hears()).toContain('released');
  expect(app.screen()).not.toContain('Interrupted');
});

test('a halt outlasts a crash of steplamp, which leaves nothing frozen for good', async () => {
  const { project, model, person, app } = await approvedRun();
  const counter = scratchCounter();
  await model.does(bash(`${counter.command} --detach`));
  await counter.goesOn();
  app.write(HALT_KEY);
  await until(() => project.store().state().halt);
  process.kill(app.pid, 'SIGKILL');
  await app.exited;
  await until(() => !counter.isFrozen());
  model.forget();

  const asked = model.requests.length;
  person.open(['resume']);
  await person.sees('HALTED');
  expect(await project.cli(['show'])).toMatchObject({ state: 'halted' });
  await setTimeout(1500);
  expect(model.requests).toHaveLength(asked);
  await person.presses('r', 'r release');
  expect(await model.hears()).toContain('Next: do "build"');
});

test('cancelling the turn gives a Claude that may only read, until the release', async () => {
  const { project, model, person, app } = await approvedRun();
  const counter = scratchCounter();
  await model.says(bash(counter.command));
  await counter.goesOn();
  app.write(HALT_KEY);
  await person.cancelsTurn();
  await until(() => counter.isGone());

  await person.types('what were you doing?');
  expect(await model.hears()).toContain('halted');
  expect(await model.does(bash('cat src/a.txt'))).toContain('start');
  expect(await model.writes('src/a.txt', 'right')).toContain('you may only read');
  expect(await model.does(bash('node check.cjs'))).toContain('you may only read');
  expect(await model.does(call('step_done'))).toContain('you may only read');
  await model.rests('I was counting.');
  expect(project.read('src/a.txt')).toBe('start\n');
  expect(project.run().proofs).toEqual([]);

  await project.confirm(['release']);
  await until(() => !app.screen().includes('HALTED'));
  await person.types('go on');
  await model.writes('src/a.txt', 'right');
  expect(await model.does(call('step_done'))).toContain('the run is over');
});

test('a halt stills a running proof, which passes after the release', async () => {
  const counter = scratchCounter();
  const { project, model, person, app } = await approvedRun({ manifest: { checks: [counter.command] } });
  await model.says(call('step_done'));
  await counter.goesOn();
  app.write(HALT_KEY);
  await person.sees('HALTED');
  await counter.isStill();
  counter.finish();
  await project.confirm(['release']);
  expect(await model.hears()).toContain('the run is over');
});

test.each(['/exit', 'SIGTERM', 'SIGHUP'])('after %s the terminal is as it was, and no process is left', async (how) => {
  const { model, person } = await puppetProject();
  const app = person.open(['--', 'start them']);
  const [detached, background] = [scratchCounter(), scratchCounter()];
  await model.does(bash(`${detached.command} --detach`));
  if (how !== '/exit') await model.does(bash(background.command, { run_in_background: true }));
  await model.rests();
  const counters = how === '/exit' ? [detached] : [detached, background];
  await Promise.all(counters.map((each) => each.goesOn()));
  if (how === '/exit') await person.types(how);
  else process.kill(app.pid, how);
  await app.exited;
  await until(() => counters.every((each) => each.isGone()));
  expect(app.term.buffer.active.type).toBe('normal');
  expect(app.term.modes).toMatchObject({ mouseTrackingMode: 'none', bracketedPasteMode: false, sendFocusMode: false });
});
