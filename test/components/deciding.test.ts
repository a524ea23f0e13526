import { describe, expect, test } from 'vitest';
import { open } from './support/scenario.ts';
import { atGate, DRIFT, EMPTY, ESCALATED, halted, NOW, WIDE_GATE, WORKING } from './support/views.ts';

const decision = (keyword: string, note = '') => ({ kind: 'decide', gate: 'gate-1', hash: 'hash-1', keyword, note });

async function focusedOn(...args: Parameters<typeof open>) {
  const screen = await open(...args);
  await screen.focus();
  return screen;
}

describe('a gate', () => {
  test.each([[80], [120]])('is approved by the focus key and a, with no pause, at %i columns', async (columns) => {
    const screen = await focusedOn(atGate(), { size: [columns, 24] });
    screen.controller.answer = async () => 'APPROVE recorded';
    await screen.press('a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
    expect(screen.footer()).toContain('✓ APPROVE recorded');
    expect(screen.host.focus).toBe('pane');
  });

  test('never takes the focus', async () => {
    const screen = await open(WORKING);
    await screen.publish(atGate());
    expect(screen.text()).toContain('Approve this plan');
    expect(screen.host.focus).toBe('pane');
  });

  test('is not approved by Enter', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('enter', 'enter', 'enter');
    expect(screen.intents).toEqual([]);
  });

  test('that opens amid a stream of y, a and Enter is not decided, however long the stream lasts', async () => {
    const screen = await focusedOn(WORKING);
    await screen.press('y', 'a');
    await screen.publish(atGate());
    for (let key = 0; key < 60; key++) {
      await screen.press(['a', 'y', 'a', 'enter'][key % 4] ?? '');
      await screen.wait(150);
    }
    expect(screen.intents).toEqual([]);
    await screen.wait(425);
    await screen.press('a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
  });

  test.each(['ha', 'ma', 'da', 'ja', 'va'])(
    'is not approved by "%s…" typed into the sidebar by mistake',
    async (word) => {
      const screen = await focusedOn(atGate());
      await screen.type(word);
      expect(screen.intents).toEqual([]);
      expect(screen.footer()).toContain('a was ignored');
    },
  );

  test('is approved straight after moving about', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('v', 'j', 'j', 'escape', 'a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
  });

  test('that changes under the finger is not approved', async () => {
    const screen = await focusedOn(atGate());
    screen.controller.current = atGate({ hash: 'hash-2' });
    await screen.press('a');
    expect(screen.intents).toEqual([]);
  });

  test('gives way to an escalation, which the keys meant for the gate do not allow', async () => {
    const screen = await open(atGate());
    await screen.wait(1000);
    await screen.publish({ ...atGate(), escalation: ESCALATED.escalation });
    await screen.focus();
    await screen.press('a');
    expect(screen.intents).toEqual([]);
  });

  test('that opened behind a viewer is shown before it can be approved', async () => {
    const screen = await focusedOn(WORKING, { size: [80, 24] });
    await screen.press('d');
    await screen.publish(atGate());
    await screen.wait(1000);
    await screen.press('a');
    expect(screen.intents).toEqual([]);
    expect(screen.text()).toContain('npx tsc --noEmit');
    await screen.wait(425);
    await screen.press('a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
  });

  test('that is cut short says so, and opens in full before it can be approved', async () => {
    const screen = await focusedOn(WIDE_GATE);
    expect(screen.text()).toContain('Cut short. f read it all');
    await screen.press('a', 'a');
    expect(screen.intents).toEqual([]);
    await screen.wait(425);
    await screen.press('G');
    expect(screen.text()).toContain('npm run check:69');
    await screen.press('a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
  });

  test('is decided once when the key is pressed twice', async () => {
    const screen = await focusedOn(atGate());
    screen.controller.answer = () => new Promise(() => {});
    await screen.press('a', 'a');
    expect(screen.intents).toHaveLength(1);
  });

  test.each([
    ['A', 'APPROVE'],
    ['r', 'REVISE'],
    ['p', 'REPLAN'],
    ['b', 'BLOCK'],
  ])('takes a note after %s, and sends it once', async (key, keyword) => {
    const screen = await focusedOn(atGate());
    await screen.press(key);
    await screen.type('a brief é note');
    await screen.press('enter');
    expect(screen.intents).toEqual([decision(keyword, 'a brief é note')]);
  });

  test('does not send a required note empty, and Esc sends nothing', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('r', 'space', 'enter');
    expect(screen.text()).toContain('Claude needs a note');
    await screen.press('escape');
    expect(screen.intents).toEqual([]);
  });

  test('offers only its own choices, under their labels', async () => {
    const screen = await focusedOn(DRIFT);
    expect(screen.text()).toMatch(/u REVERT +revert it/);
    await screen.press('p');
    expect(screen.footer()).toContain('This gate does not offer REPLAN');
    await screen.wait(425);
    await screen.press('u');
    expect(screen.intents).toEqual([decision('REVERT')]);
  });

  test('keeps the note and the failure when a decision is refused', async () => {
    const screen = await focusedOn(atGate());
    screen.controller.answer = () => Promise.reject(new Error('The gate has changed'));
    await screen.press('r', ...'mine', 'enter');
    expect(screen.text()).toContain('› mine');
    await screen.press('escape');
    await screen.wait(60_000);
    expect(screen.footer()).toContain('× The gate has changed');
    await screen.press('x');
    expect(screen.text()).not.toContain('The gate has changed');
  });

  test('sends comments on a plan and a diff with REVISE', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('v', 'c', ...'vague', 'enter', 'd');
    await screen.click('retries = 5');
    await screen.press('c', ...'why?', 'enter', 'r', 'enter');
    const note = [
      'Comments on lines:',
      '- plan.md:1 "# Plan: close the 409 race": vague',
      '- src/ui/App.tsx:40 "+ const retries = 5;": why?',
    ].join('\n');
    expect(screen.intents).toEqual([decision('REVISE', note)]);
  });

  test('does not drop comments on approval, and forgets one that is emptied', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('v', 'c', 'x', 'enter', 'a');
    expect(screen.text()).toContain('Your 1 comment will be sent too');
    await screen.press('escape', 'c', 'backspace', 'enter', 'a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
  });

  test('has its subject edited by e', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('e');
    expect(screen.intents).toEqual([{ kind: 'edit', artifact: 'plan.md' }]);
  });

  test('works from watch, once it has been on screen', async () => {
    const screen = await open(atGate(), { watch: true });
    await screen.wait(425);
    await screen.press('a');
    expect(screen.intents).toEqual([decision('APPROVE')]);
  });
});

test.each([
  ['undelivered', '→ undelivered APPROVE: go'],
  ['sent', '→ sent APPROVE: go'],
  ['acknowledged', '✓ acknowledged APPROVE: go'],
] as const)('a decision shows as %s', async (state, shown) => {
  const screen = await open({ ...WORKING, messages: [{ id: 'm', text: 'APPROVE: go', state, at: NOW }] });
  expect(screen.text()).toContain(shown);
});

test.each([
  [['a'], { kind: 'answer-escalation', id: 'call-1', answer: 'once', note: '' }],
  [['A'], { kind: 'answer-escalation', id: 'call-1', answer: 'run', note: '' }],
  [['r', 'n', 'o', 'enter'], { kind: 'answer-escalation', id: 'call-1', answer: 'deny', note: 'no' }],
  [['h'], { kind: 'halt' }],
])('an escalation is answered by %j', async (keys, intent) => {
  const screen = await focusedOn(ESCALATED);
  await screen.press(...keys);
  expect(screen.intents).toEqual([intent]);
});

test('an escalation whose end is pushed out of sight is not allowed by one key', async () => {
  const action = `echo hello${'\n'.repeat(200)}; make deploy`;
  const screen = await focusedOn({ ...ESCALATED, escalation: { ...ESCALATED.escalation, action } });
  await screen.press('a', 'G');
  expect(screen.intents).toEqual([]);
  expect(screen.text()).toContain('make deploy');
});

describe('a halt', () => {
  test('ignores the rest of the sentence that it cut off', async () => {
    const screen = await open(atGate());
    await screen.wait(1000);
    screen.controller.publish(halted(atGate()));
    await screen.focus();
    for (const key of 'racquetdriver') {
      await screen.press(key);
      await screen.wait(200);
    }
    expect(screen.intents).toEqual([]);
    expect(screen.text()).not.toContain('Changes in this run');
  });

  test.each([
    ['r', 'release'],
    ['c', 'cancel-turn'],
    ['q', 'quit'],
  ])('takes %s after a pause', async (key, kind) => {
    const screen = await open(halted());
    await screen.wait(425);
    await screen.press(key);
    expect(screen.intents).toEqual([{ kind }]);
  });

  test('is not quit by one q too many in the diff', async () => {
    const screen = await open(halted());
    await screen.wait(425);
    await screen.press('d', 'q', 'q');
    expect(screen.intents).toEqual([]);
  });

  test('puts a half-written note aside, and gives it back', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('r', ...'half');
    await screen.publish(halted(atGate()));
    expect(screen.text()).not.toContain('› half');
    await screen.publish(atGate());
    expect(screen.text()).toContain('› half');
  });
});

test.each([
  ['w', 'watch'],
  ['c', 'without-run'],
])('a contested run takes %s', async (key, choice) => {
  const screen = await open({ ...EMPTY, contested: { runId: 'r', pid: 7 } });
  await screen.wait(425);
  await screen.press(key);
  expect(screen.intents).toEqual([{ kind: 'contested', choice }]);
});

test('a finding that is cut off the card opens the full card before any approval', async () => {
  const commands = Array.from({ length: 7 }, (_, n) => ['npm', 'run', `check:${n}`]);
  const details = Array.from({ length: 6 }, (_, n) => `Task ${n}: a title that is long enough to wrap in the sidebar`);
  const findings = Array.from({ length: 9 }, (_, n) => ({
    severity: 'major',
    title: `Finding ${n} has a title that takes two rows of the card`,
    evidence: '',
  }));
  const screen = await open(atGate({ commands, details, findings }), { size: [150, 42] });
  await screen.focus();
  expect(screen.text()).not.toContain('Finding 8');
  await screen.press('a');
  expect(screen.intents).toEqual([]);
  expect(screen.text()).toContain('Finding 8');
});
