import { expect, test } from 'vitest';
import { keyTable } from '../../components/keys/table.ts';
import { keyDocs } from '../../scripts/key-docs.ts';
import { open } from './support/scenario.ts';
import { atGate, EMPTY, ESCALATED, halted, WORKING } from './support/views.ts';

test('docs/keys.md is what the key table says', async () => {
  await expect(keyDocs()).toMatchFileSnapshot('../../docs/keys.md');
});

test('no group binds a key twice', () => {
  for (const { bindings } of keyTable()) {
    const keys = bindings.flatMap((binding) => binding.keys);
    expect(keys).toEqual([...new Set(keys)]);
  }
});

const LETTERS = [...'abcdefhilnopqrstuvwxyzAD?/'];

test.each(Object.entries({ empty: EMPTY, working: WORKING, gate: atGate(), escalated: ESCALATED, halted: halted() }))(
  'every key is acknowledged: %s',
  async (_, view) => {
    for (const key of LETTERS) {
      const screen = await open(view);
      await screen.focus();
      await screen.wait(500);
      const before = screen.text();
      await screen.press(key);
      expect(screen.text(), key).not.toBe(before);
      screen.unmount();
    }
  },
);

test.each([
  ['d', 'There is no run'],
  ['o', 'No proof has run yet'],
  ['z', 'no rewind or revert to undo'],
  ['q', 'type /exit'],
  ['@', '@ does nothing here'],
])('%s says why it cannot act', async (key, reason) => {
  const screen = await open(EMPTY);
  await screen.focus();
  await screen.press(key);
  expect(screen.footer()).toContain(reason);
  expect(screen.intents).toEqual([]);
});

test('a reason is read whole in a narrow pane', async () => {
  const screen = await open({ ...WORKING, guard: 'absent' }, { size: [44, 22], watch: true });
  await screen.press('i');
  expect(screen.text()).toContain('No Claude is running under steplamp.');
});

test.each([20, 40, 80, 120])('the halt key stays in a footer of %i columns', async (columns) => {
  const screen = await open(atGate({ question: 'Long? '.repeat(100) }), { size: [columns, 24] });
  expect(screen.footer()).toMatch(/GATE.*\^\\ halt$/);
  await screen.focus();
  expect(screen.footer()).toMatch(/\^\\ halt$/);
});
