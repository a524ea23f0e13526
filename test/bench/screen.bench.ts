import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Document, View } from '../../src/view/model.ts';
import { PLAN } from '../components/support/documents.ts';
import { FakeController, FakeHost, layoutOf } from '../components/support/fakes.ts';
import { atGate, TEAM, WORKING } from '../components/support/views.ts';

const FRAME_MS = 16;
const MEGABYTES = 5 * 1024 * 1024;
/** Numbered, so that no page looks like the one before. */
const fill = (text: string) =>
  Array.from({ length: MEGABYTES / Buffer.byteLength(text) }, (_, copy) => text.replace('409', String(copy))).join('');

const changedFile = (file: number) => [
  `diff --git a/src/f${file}.ts b/src/f${file}.ts`,
  '@@ -1,66 +1,66 @@',
  ...Array.from({ length: 33 }, (_, line) => [
    `   const before${line} = await load('item-${file}-${line}'); // read it first`,
    `-  if (before${line}.version !== note.version) throw new Conflict('stale', ${line});`,
    `+  if (before${line}.revision !== note.version) throw new Conflict('stale', ${line});`,
  ]).flat(),
];

const DOCUMENTS: Record<string, () => Pick<Document, 'format' | 'text'>> = {
  '5 MB of Markdown': () => ({ format: 'markdown', text: fill(PLAN) }),
  '5 MB on one line': () => ({ format: 'text', text: fill('{"id":409,"name":"note","tags":["a","b"]},') }),
  '5 MB of CJK and emoji': () => ({
    format: 'markdown',
    text: fill(`- 409 ${'保存の競合を直す 🚀 **確認** '.repeat(12)}\n`),
  }),
  'a 20,000-line diff': () => ({
    format: 'diff',
    text: Array.from({ length: 200 }, (_, file) => changedFile(file).join('\n')).join('\n'),
  }),
};

/** From an input or a change of view to the drawing that shows it, at 200×50. */
export default async function screenBench() {
  // The app is built with React's production code.
  const { NODE_ENV } = process.env;
  process.env.NODE_ENV = 'production';
  const { mountScreen } = await import('../../components/mount.tsx');
  await import('../../components/viewer/markdown.ts');
  const { loadSyntax } = await import('../../components/viewer/syntax.ts');
  await loadSyntax();
  if (NODE_ENV === undefined) delete process.env.NODE_ENV;
  else process.env.NODE_ENV = NODE_ENV;

  function mount(view: View) {
    const host = new FakeHost(layoutOf([200, 50]));
    host.layout.background = [0, 0, 0];
    host.focus = 'sidebar';
    const controller = new FakeController(view);
    const { unmount } = mountScreen(host.asHost, controller);
    async function time(cause: () => void, isShown = () => true) {
      await setImmediate();
      const [draws, start] = [host.draws, performance.now()];
      cause();
      while (host.draws === draws || !isShown()) {
        if (performance.now() - start > 5000) throw new Error(`Nothing new was drawn:\n${host.layers.at(-1)?.lines}`);
        await setImmediate();
      }
      return performance.now() - start;
    }
    const isLoaded = () => !host.layers.some(({ lines }) => lines[1]?.includes('Loading…'));
    const press = (name: string) => time(() => host.emit('input', { kind: 'key', name }), isLoaded);
    return { controller, unmount, time, press };
  }

  const rows = [];
  for (const [name, make] of Object.entries(DOCUMENTS)) {
    const screen = mount(atGate());
    const document = { title: name, ...make() };
    screen.controller.documentFor = () => document;
    const opens = await sample(7, async (turn) => {
      if (turn > 0) await screen.press('escape');
      return screen.press('v');
    });
    const pages = await sample(100, () => screen.press('pagedown'));
    rows.push(row(`open ${name}, p50`, opens(0.5), 100), row(`scroll ${name} by a page, p95`, pages(0.95), FRAME_MS));
    screen.unmount();
  }
  for (const [name, view] of Object.entries({ '8 steps': WORKING, '1,000 steps': TEAM })) {
    const screen = mount(view);
    const moves = await sample(100, (turn) => screen.press(turn % 10 < 5 ? 'j' : 'k'));
    const changes = await sample(15, async (allow) => {
      await setTimeout(110);
      return screen.time(() => screen.controller.publish({ ...view, verdictCounts: { ...view.verdictCounts, allow } }));
    });
    rows.push(
      row(`sidebar key with ${name}, p50`, moves(0.5), FRAME_MS),
      row(`sidebar change with ${name}, p50`, changes(0.5), FRAME_MS),
    );
    screen.unmount();
  }
  return rows;
}

async function sample(count: number, measure: (turn: number) => Promise<number>) {
  const times: number[] = [];
  for (let turn = 0; turn < count; turn++) times.push(await measure(turn));
  times.sort((one, other) => one - other);
  return (quantile: number) => times[Math.floor(count * quantile)] ?? Number.NaN;
}

function row(name: string, ours: number, most: number) {
  return { name, unit: 'ms', ours, target: `under ${most} ms`, met: ours < most };
}
