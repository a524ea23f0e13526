import { describe, expect, test } from 'vitest';
import { open } from './support/scenario.ts';
import { atGate, halted, NOW, severalRuns, step, WORKING, withRun } from './support/views.ts';

const shownRoot = (screen) => screen.controller.current.root;

async function focusedOn(view, options) {
  const screen = await open(view, options);
  await screen.focus();
  return screen;
}

describe('several runs', () => {
  test('each is listed with its lamp and cost, and a click shows it', async () => {
    const screen = await open(severalRuns(3), { size: [200, 50] });
    expect(screen.text()).toMatch(
      /Runs ─+ 1 needs you\n.*● Task 1 .*4\/8 \$0\.42\n.*◆ Task 2 .*needs you \$0\.84\n.*✓ Task 3 .*proven/,
    );
    await screen.click('✓ Task 3');
    expect([shownRoot(screen), screen.host.group]).toEqual(['/3', '/3']);
  });

  test('a finished run is green only if nothing in it is a mere claim', async () => {
    const claimed = withRun({
      title: 'Unchecked',
      state: 'done',
      steps: [step('Tests', 'proven'), step('Build', 'claimed')],
    });
    const view = severalRuns(2);
    const screen = await open(
      { ...view, checkouts: [...view.checkouts, { ...claimed, root: '/x' }] },
      { size: [200, 50] },
    );
    expect(screen.text()).toMatch(/\? Unchecked +claimed/);
  });

  test('one key goes round those that need the person, and the footer and the call name them', async () => {
    const screen = await open(severalRuns(6), { size: [80, 24] });
    expect(screen.footer()).toMatch(/Task 2.*needs you {2}F3 go there/);
    expect(screen.host.calls).toEqual([expect.stringMatching(/^Task 2.*: Gate: /)]);
    const visited = [];
    for (let press = 0; press < 3; press++) {
      screen.host.emit('next');
      await screen.settle();
      visited.push(shownRoot(screen));
    }
    expect(visited).toEqual(['/2', '/5', '/2']);
    expect(screen.host.focus).toBe('sidebar');
    expect(screen.footer()).toMatch(/GATE +Task 2/);
  });

  test('a gate that opens in a second run calls the person again', async () => {
    const screen = await open(severalRuns(3));
    await screen.publish(severalRuns(5));
    expect(screen.host.calls.filter(Boolean).map((call) => call.slice(0, 6))).toEqual(['Task 2', 'Task 5']);
  });

  test('a key that follows a switch too closely decides nothing, though the two gates look alike', async () => {
    const screen = await focusedOn(severalRuns(6, 2), { size: [200, 50] });
    await screen.press('space', 'a');
    expect(screen.intents).toEqual([]);
    await screen.wait(500);
    await screen.press('a');
    expect([shownRoot(screen), screen.intents.length]).toEqual(['/5', 1]);
    expect(screen.footer()).toMatch(/Task 5.*: Done/);
  });

  test('a half-written note stays with its own run', async () => {
    const screen = await focusedOn(severalRuns(6, 2));
    await screen.press('r', ...'shorter');
    expect(screen.text()).toMatch(/Task 2.*: REVISE/);
    screen.host.emit('next');
    await screen.settle();
    expect(screen.text()).not.toContain('shorter');
    await screen.press('K', 'K', 'K');
    expect([shownRoot(screen), screen.text().includes('shorter')]).toEqual(['/2', true]);
  });

  test('runs do not switch while one Claude talks during a halt', async () => {
    const screen = await focusedOn(halted(severalRuns(3), { readOnly: true }));
    await screen.press('J');
    expect(shownRoot(screen)).toBe('/1');
  });

  test('P parks the run on screen, and abandons it only on a second, chosen answer', async () => {
    const screen = await focusedOn(severalRuns(4, 4));
    await screen.press('P');
    expect(screen.text()).toMatch(/Task 4.*: Stop this run/);
    await screen.press('enter', 'P', 'down', 'enter', 'enter');
    expect(screen.intents).toEqual([{ kind: 'stop-run', id: 'run-4', how: 'park' }]);
    await screen.press('P', 'down', 'enter', 'down', 'enter');
    expect(screen.intents.at(-1)).toEqual({ kind: 'stop-run', id: 'run-4', how: 'abandon' });
  });

  test('a run that is parked, abandoned or at rest is not listed as working', async () => {
    const idle = { ...WORKING, activity: 'idle' };
    const checkouts = ['parked', 'abandoned', undefined].map((stopped, at) => ({
      ...withRun(
        { title: `Run ${at}`, stopped, state: stopped ? 'dormant' : 'foreground', runningProof: undefined },
        idle,
      ),
      root: `/${at}`,
    }));
    const screen = await open({ ...checkouts[0], checkouts }, { size: [200, 50] });
    expect(screen.text()).toMatch(/Run 0 +parked.*\n.*Run 1 +abandoned.*\n.*Run 2 +at rest/);
    expect(screen.text()).toMatch(/○ .* stopped\n/);
    expect(screen.footer()).toContain('^Q s resume');
  });

  test('a parked problem is offered a worktree too, so that it does not push the active run aside', async () => {
    const screen = await focusedOn({ ...WORKING, root: '/1' });
    const entry = { id: 'a', kind: 'parked', text: 'Fix the mailer', author: 'a model', date: '2027-01-01', paths: [] };
    screen.controller.listMemory = async () => [entry];
    await screen.press('m', 'enter', 'enter');
    expect(screen.intents).toEqual([{ kind: 'start-run', task: 'Fix the mailer', inWorktree: true }]);
  });

  test('a second run is offered a worktree, and is shown once it has started', async () => {
    const screen = await focusedOn({ ...WORKING, root: '/1' });
    screen.controller.answer = async () => {
      screen.controller.publish(severalRuns(2));
      return 'Run started';
    };
    await screen.press('n', 'enter', 'enter', ...'go', 'enter');
    expect(screen.intents).toEqual([{ kind: 'start-run', task: 'go', inWorktree: true }]);
    expect([shownRoot(screen), screen.host.focus]).toEqual(['/2', 'pane']);
  });
});

describe('instructions', () => {
  const instructions = [
    { id: 'i1', text: 'Call it max_items', at: NOW, to: 'Build' },
    { id: 'i2', text: 'Keep the\nold name too', at: NOW },
  ];

  test('they are listed, the newest first, and the selected one can be withdrawn', async () => {
    const screen = await focusedOn(withRun({ instructions }), { size: [200, 50] });
    expect(screen.text()).toMatch(/You said ─+ 2\n.*» Keep the old name too\n.*» Call it max_items/);
    await screen.click('» Call it');
    await screen.press('X', 'enter');
    expect(screen.intents).toEqual([{ kind: 'withdraw', id: 'i1' }]);
  });

  test('T gives one, also at a gate', async () => {
    const screen = await focusedOn(atGate());
    await screen.press('T', ...'tabs', 'enter');
    expect(screen.intents).toEqual([{ kind: 'tell', text: 'tabs' }]);
  });
});
