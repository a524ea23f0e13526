import { setImmediate } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { onTestFinished, vi } from 'vitest';
import { mountScreen } from '../../../components/mount.tsx';
import type { ScreenInput } from '../../../src/terminal/host.ts';
import type { View } from '../../../src/view/model.ts';
import { FakeController, FakeHost, layoutOf, type Size } from './fakes.ts';
import { NOW } from './views.ts';

export const SIZES: Size[] = [
  [80, 24],
  [120, 30],
  [200, 50],
];

/** Mounts the real screen on a fake host and controller. Time passes only when a test says so. */
export async function open(view: View, { size = [120, 30] as Size, watch = false } = {}) {
  await import('../../../components/viewer/markdown.ts');
  vi.useFakeTimers({
    now: NOW,
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'],
  });
  const host = new FakeHost(layoutOf(size, watch));
  const controller = new FakeController(view);
  const { unmount } = mountScreen(host.asHost, controller);
  onTestFinished(() => {
    unmount();
    vi.useRealTimers();
  });

  async function settle() {
    for (let draws = -1; draws !== host.draws; ) {
      draws = host.draws;
      await setImmediate();
      await vi.dynamicImportSettled();
      await setImmediate();
    }
  }

  async function wait(milliseconds: number) {
    vi.advanceTimersByTime(milliseconds);
    await settle();
  }

  async function input(...inputs: ScreenInput[]) {
    for (const each of inputs) {
      host.emit('input', each);
      await settle();
    }
  }

  /** What a terminal shows once the layers are laid over an empty pane. */
  function terminal() {
    const term = new xterm.Terminal({ cols: host.layout.columns, rows: host.layout.rows, allowProposedApi: true });
    const rows = host.layers.flatMap(({ x, y, width, height, lines }) =>
      Array.from(
        { length: height },
        (_, row) => `\x1b[${y + row + 1};${x + 1}H\x1b[0m\x1b[${width}X${lines[row] ?? ''}`,
      ),
    );
    // After input, the next write is parsed before it returns.
    term.input('', true);
    term.write(rows.join(''));
    return term;
  }

  function text() {
    const term = terminal();
    return Array.from({ length: term.rows }, (_, row) =>
      term.buffer.active.getLine(row)?.translateToString().trimEnd(),
    ).join('\n');
  }

  const press = (...names: string[]) => input(...names.map((name) => ({ kind: 'key' as const, name })));

  await settle();
  return {
    host,
    controller,
    intents: controller.intents,
    unmount,
    settle,
    wait,
    input,
    press,
    terminal,
    text,
    footer: () => text().split('\n').at(-1) ?? '',
    type: (words: string) => press(...[...words].map((character) => (character === ' ' ? 'space' : character))),
    async focus() {
      host.setFocus('sidebar');
      await settle();
    },
    async publish(next: View) {
      controller.publish(next);
      await settle();
    },
    async click(words: string) {
      const rows = text().split('\n');
      const y = rows.findIndex((row) => row.includes(words));
      if (y < 0) throw new Error(`“${words}” is not on the screen:\n${text()}`);
      await input({ kind: 'click', x: rows[y]?.indexOf(words) ?? 0, y });
    },
  };
}
