import { expect, test } from 'vitest';
import { REWIND, RUNS } from './support/documents.ts';
import { layoutOf } from './support/fakes.ts';
import { open } from './support/scenario.ts';
import { allowed, atGate, EMPTY, step, TEAM, WIDE_GATE, WORKING, withRun } from './support/views.ts';

async function focusedOn(...args: Parameters<typeof open>) {
  const screen = await open(...args);
  await screen.focus();
  return screen;
}

test('taking the focus compares the disk again, and Esc gives it back', async () => {
  const screen = await focusedOn(WORKING);
  expect(screen.controller.refreshes).toBe(1);
  await screen.press('escape');
  expect(screen.host.focus).toBe('pane');
});

test.each([
  ['a run', WORKING],
  ['a card that fills it', WIDE_GATE],
])('the selection stays in sight from top to bottom, under %s', async (_, view) => {
  const screen = await focusedOn(view, { size: [80, 16] });
  await screen.press('g');
  for (let row = 0; row < 20; row++) {
    expect(screen.text()).toContain('┃›');
    await screen.press('j');
  }
  expect(screen.text()).toContain('›Judge');
});

test('a new card is shown whole, wherever the selection was', async () => {
  const screen = await focusedOn(WORKING, { size: [120, 24] });
  await screen.press('G');
  await screen.publish(atGate());
  expect(screen.text()).toContain('npx tsc --noEmit');
});

test('a task whose proof was only claimed does not show as proven', async () => {
  const steps = [
    step('T1 build', 'claimed', { task: 'T1', proof: [['npm', 'test']] }),
    step('T1 lint', 'proven', { task: 'T1' }),
  ];
  const screen = await open(withRun({ steps }));
  expect(screen.text()).toMatch(/T1 .* claimed/);
});

test('a stopped call stays in sight under a stream of allowed ones', async () => {
  const verdicts = [...WORKING.verdicts, ...Array.from({ length: 50 }, () => allowed('Read', 'a.ts'))];
  const screen = await open({ ...WORKING, verdicts });
  expect(screen.text()).toContain('outside allowed_paths');
});

test('a rewind is previewed, and goes ahead only on y', async () => {
  const screen = await focusedOn(WORKING);
  await screen.press('j', 'w', 'enter');
  expect(screen.text()).toMatch(/delete +src\/api\/queue.ts/);
  expect(screen.intents).toEqual([]);
  await screen.press('y');
  expect(screen.intents).toEqual([{ kind: 'rewind', step: 'build', shown: expect.any(Array) }]);
});

test('a rewind with a conflict cannot go ahead', async () => {
  const screen = await focusedOn(WORKING);
  screen.controller.rewind = { ...REWIND, conflicts: ['src/api/save.ts'] };
  await screen.press('j', 'w', 'y');
  expect(screen.footer()).toContain('Resolve the conflicts first');
  expect(screen.intents).toEqual([]);
});

test('undo asks first', async () => {
  const screen = await focusedOn({ ...WORKING, canUndo: true });
  await screen.press('z');
  expect(screen.intents).toEqual([]);
  await screen.press('enter');
  expect(screen.intents).toEqual([{ kind: 'undo' }]);
});

test('an interrupt goes to the chosen agent, with its reason', async () => {
  const screen = await focusedOn(TEAM);
  await screen.press('i', 'j', 'j', 'enter', 'j', 'enter', ...'loops', 'enter');
  expect(screen.intents).toEqual([{ kind: 'interrupt', action: 'abort', reason: 'loops', agent: 'a2' }]);
});

test('a paused lead is offered continue first', async () => {
  const screen = await focusedOn({ ...WORKING, paused: true });
  await screen.press('i', 'enter', 'enter');
  expect(screen.intents).toMatchObject([{ kind: 'interrupt', action: 'continue', agent: undefined }]);
});

test('one of a thousand runs is found by typing', async () => {
  const screen = await focusedOn(WORKING);
  screen.controller.runs = Array.from({ length: 1000 }, (_, n) => ({ ...RUNS[1], id: `r${n}`, title: `Job ${n}` }));
  await screen.press('s', '/');
  await screen.type('job 731');
  await screen.press('enter');
  expect(screen.intents).toEqual([{ kind: 'switch-run', id: 'r731' }]);
});

test('a run is picked by mouse', async () => {
  const screen = await focusedOn(WORKING);
  await screen.press('s');
  await screen.click('Export notes');
  await screen.click('Export notes');
  expect(screen.intents).toEqual([{ kind: 'switch-run', id: 'export' }]);
});

test.each([
  [[], undefined],
  [['j'], 'quick'],
])('a run is started from the empty screen: %j', async (keys, pipeline) => {
  const screen = await focusedOn(EMPTY);
  await screen.press('n', ...keys, 'enter');
  await screen.input({ kind: 'paste', text: 'Fix the\r\nrace' });
  await screen.press('enter');
  expect(screen.intents).toEqual([{ kind: 'start-run', task: 'Fix the race', pipeline }]);
});

test('a note is edited by whole characters, and refuses a paste that is too long', async () => {
  const screen = await focusedOn(atGate());
  await screen.press('r');
  await screen.input({ kind: 'paste', text: 'one two 👩‍💻 junk' });
  await screen.press('ctrl+w', 'left', 'backspace', '3', 'home', 'delete', 'O', 'end');
  await screen.input({ kind: 'paste', text: 'x'.repeat(20_000) });
  expect(screen.text()).toContain('over 10000 characters');
  await screen.press('enter');
  expect(screen.intents).toMatchObject([{ note: 'One two 3' }]);
});

test('the screen follows the terminal’s size', async () => {
  const screen = await open(WORKING);
  screen.host.layout = layoutOf([80, 24]);
  screen.host.emit('layout', screen.host.layout);
  await screen.settle();
  expect(screen.host.layers).toMatchObject([{ y: 23, width: 80 }]);
  expect(screen.footer()).toMatch(/● 5\/8 Build.*halt$/);
});

test('a view that cannot be drawn says so, and the next one is drawn', async () => {
  const screen = await open(WORKING);
  await screen.publish(withRun({ steps: [step('Odd', 'no such status' as never)] }));
  expect(screen.footer()).toContain('could not be drawn');
  await screen.publish(atGate());
  expect(screen.text()).toContain('Approve this plan');
});

test('a finished report is no warning, and work that no check showed is one', async () => {
  const steps = [
    step('Research', 'claimed', { isReport: true }),
    step('Build', 'claimed'),
    step('Review', 'claimed', { isReport: true, detail: 'no findings' }),
  ];
  const screen = await open(withRun({ steps }));
  expect(screen.text()).toMatch(/✓ Research +done\n.*\? Build +claimed\n.*✓ Review +no findings/);
});

test.each([
  ['proven', /✓ done/],
  ['claimed', /\? done, claimed/],
  ['failed', /× done, failed/],
])('the header of a finished run with a %s step says so', async (status, header) => {
  const screen = await open(withRun({ state: 'done', steps: [step('Build', 'proven'), step('Check', status)] }));
  expect(screen.text()).toMatch(header);
});

test('tests are named with what happened to them, and a review shows its count of findings', async () => {
  const lists = {
    fixed: ['a.js > adds'],
    gone: ['a.js > rounds'],
    alreadyFailing: ['b.js > mails'],
    broken: [],
    flaky: [],
  };
  const tests = { passed: 412, failed: 1, skipped: 0, compared: true, ...lists };
  const artifacts = [
    { name: 'critic-report.md', path: '/r/critic-report.md', changedAt: 0, status: 'CLEAN', findings: 1 },
  ];
  const text = (await open(withRun({ tests, artifacts }), { size: [200, 70] })).text();
  expect(text).toMatch(
    /Tests .* 412 pass\n.*1 fixed · 1 gone[\s\S]*rounds +gone\n.*mails +failed before\n.*adds +fixed/,
  );
  expect(text).toMatch(/critic-report.md +1 finding/);
});

test('memory never crowds out what is being approved, and the full card lists it', async () => {
  const memories = Array.from({ length: 33 }, (_, n) => ({ id: `id${n}`, author: 'you', text: `Rule number ${n}` }));
  for (let height = 14; height <= 34; height++) {
    const isCut = async (view) => (await focusedOn(view, { size: [120, height] })).text().includes('Cut short');
    expect([height, await isCut(atGate({ memories }))]).toEqual([height, await isCut(atGate())]);
  }
  const screen = await focusedOn(atGate({ memories }), { size: [160, 45] });
  expect(screen.text()).toContain('33 memories');
  await screen.press('f');
  expect(screen.text()).toContain('Rule number 0  you, id0');
});

test('a small scope fits an 80x24 terminal, and says that its checks run more than once', async () => {
  const view = atGate({
    question: 'Approve this scope?',
    goal: 'The cart total takes a percentage off',
    scope: { allowed: ['src/cart', 'test'], forbidden: ['src/ui'], lockfiles: [] },
    commands: [['node', '--test']],
    details: ['Pipeline: standard', 'Only the cart and its tests need to change.'],
    extraRuns: ['The checks also run now, before any work.', 'Tests may run again in a copy of the project.'],
  });
  const screen = await focusedOn(view, { size: [80, 24] });
  expect(screen.text()).toContain('Will run  more than once');
  expect(screen.text()).not.toContain('Cut short');
  await screen.press('f');
  expect(screen.text()).toContain('Tests may run again in a copy of the project.');
});

test('the footer names the last check when every step has ended and the run has not', async () => {
  const screen = await open(atGate({ kind: 'closing' }, { steps: [step('Build', 'claimed')] }), { size: [80, 24] });
  expect(screen.text()).toContain('1/1 last check');
});
