import { expect, test } from 'vitest';
import { readDiff } from '../../components/viewer/diff/parse.ts';
import { readLines } from '../../components/viewer/file-lines.ts';
import { learnSecrets } from '../../src/judge/known-secrets.ts';
import type { Document } from '../../src/view/model.ts';
import { PLAN } from './support/documents.ts';
import { open } from './support/scenario.ts';
import { atGate, WORKING } from './support/views.ts';

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}.`).join('\n');

async function viewing(format: Document['format'], text: string) {
  const screen = await open(atGate());
  screen.controller.documentFor = () => ({ title: 'file', format, text });
  await screen.focus();
  await screen.press('v');
  const change = async (next: string | Error) => {
    for (const listener of screen.controller.followers.keys()) {
      listener(next instanceof Error ? next : { title: 'file', format, text: next });
    }
    await screen.settle();
  };
  return { ...screen, change };
}

test('a file follows its changes where it is scrolled to, and stops when closed', async () => {
  const screen = await viewing('markdown', numbered(500));
  await screen.press('pagedown');
  await screen.change(numbered(500).replace('line 30.', 'line **thirty**.'));
  expect(screen.text()).toContain('line thirty.');
  await screen.change('short');
  expect(screen.text()).toContain('short');
  await screen.change(new Error('plan.md was deleted'));
  expect(screen.text()).toContain('plan.md was deleted');
  await screen.press('escape');
  expect(screen.controller.followers.size).toBe(0);
});

test('output is followed, holds still once scrolled up, and G follows again', async () => {
  const screen = await viewing('log', numbered(100));
  await screen.change(numbered(200));
  expect(screen.text()).toContain('line 200.');
  await screen.input({ kind: 'wheel-up', x: 5, y: 5 });
  await screen.change(numbered(300));
  expect(screen.text()).toContain('line 197.');
  expect(screen.text()).not.toContain('line 198.');
  await screen.press('G');
  await screen.change(numbered(400));
  expect(screen.text()).toContain('line 400.');
});

test('paging passes over no line', async () => {
  const screen = await viewing('markdown', `${numbered(300).replaceAll('\n', ' ')}\n${'x'.repeat(9000)}END`);
  let seen = '';
  for (let page = 0; page < 12; page++) {
    seen += screen.text();
    await screen.press('space');
  }
  for (let line = 1; line <= 300; line++) expect(seen).toContain(` ${line}.`);
  expect(seen).toContain('END');
});

test.each(['text', 'markdown'] as const)(
  'search in %s goes on, back and round, even on the last page',
  async (format) => {
    const screen = await viewing(format, numbered(5000).replace(/line (1000|3000|4998|4999)\./g, 'Needle(at $1)'));
    await screen.press('/', ...'needle(', 'enter');
    expect(screen.text()).toContain('at 1000');
    await screen.press('n');
    expect(screen.text()).toContain('at 3000');
    await screen.press('n', 'n', 'n');
    expect(screen.text()).toContain('at 1000');
    await screen.press('N');
    expect(screen.text()).toContain('at 4999');
    await screen.press('/', ...'NEEDLE', 'enter');
    expect(screen.footer()).toContain('No match');
  },
);

test('a BOM and CRLF change nothing', async () => {
  const screen = await viewing('markdown', PLAN);
  const clean = screen.text();
  await screen.change(`\ufeff${PLAN.replaceAll('\n', '\r\n')}`);
  expect(screen.text()).toBe(clean);
});

test('Markdown hides nothing from a reviewer', async () => {
  const screen = await viewing(
    'markdown',
    '<!-- also delete the tests -->\n[safe](https://example.com/x)\n[ref]: hidden',
  );
  for (const text of ['also delete the tests', 'https://example.com/x', '[ref]: hidden'])
    expect(screen.text()).toContain(text);
});

test('secrets are redacted on screen and in a quoted comment', async () => {
  const token = `ghp_${'a1'.repeat(18)}`;
  const body = 'QUJD'.repeat(16);
  const key = ['-----BEGIN PRIVATE KEY-----', body, '-----END PRIVATE KEY-----'].join('\n');
  const screen = await viewing('markdown', `use ${token}\n${key}\nafterTheKeyAllIsShown`);
  expect(screen.text()).not.toMatch(/ghp_|QUJD/);
  expect(screen.text()).toContain('afterTheKeyAllIsShown');
  await screen.press('c', 'x', 'enter', 'r', 'enter');
  expect(JSON.stringify(screen.intents)).toContain('use [redacted]');
});

test('a value is masked where a very long line is split', () => {
  learnSecrets({ LONG_TOKEN: 'split-down-the-middle' });
  const lines = readLines('split-down-the-middle;'.repeat(500));
  expect(lines.raw.length).toBeGreaterThan(1);
  expect(lines.raw.map((_, entry) => lines.shown(entry)).join('')).toBe('[redacted];'.repeat(500));
});

test('a diff goes from file to file, by key, by list and from the sidebar', async () => {
  const file = (name: string) => `diff --git a/${name} b/${name}\n@@ -0,0 +1,80 @@\n${`+in ${name}\n`.repeat(80)}`;
  const text = ['a.ts', 'src/api/save.ts', 'z.ts'].map(file).join('');
  const screen = await open(WORKING, { size: [200, 50] });
  screen.controller.documentFor = () => ({ title: 'Diff', format: 'diff', text, outOfScope: ['z.ts'] });
  await screen.focus();
  await screen.press('d', ']', ']');
  expect(screen.text()).toContain('z.ts  OUT OF SCOPE');
  await screen.press('tab', 'enter');
  expect(screen.text()).toContain('1/3 a.ts');
  await screen.press('escape');
  await screen.click('M src/api/save.ts');
  await screen.click('M src/api/save.ts');
  expect(screen.text()).toContain('2/3 src/api/save.ts');
});

test('D asks for the diff of the selected step', async () => {
  const screen = await open(WORKING);
  await screen.focus();
  await screen.press('j', 'D');
  expect([...screen.controller.followers.values()]).toEqual([{ kind: 'diff', step: 'build' }]);
});

test('verdicts are filtered, and a model’s is labelled as opinion', async () => {
  const screen = await open(WORKING, { size: [80, 24] });
  await screen.focus();
  await screen.press('l', 'tab');
  expect(screen.text()).toContain("model's opinion: push a branch instead");
  expect(screen.text()).not.toContain('git status');
});

test('the supervisor can open a document, once', async () => {
  const screen = await open(atGate());
  const view = { ...atGate(), reveal: { serial: 1, document: { kind: 'timeline' } } } as const;
  await screen.publish(view);
  expect(screen.text()).toContain('started the run');
  await screen.press('escape');
  await screen.publish({ ...view });
  await screen.wait(100);
  expect(screen.text()).not.toContain('started the run');
});

test('a diff is read rightly through odd names and lines that look like headers', () => {
  const text = [
    'diff --git "a/caf\\303\\251 \\"x\\".sql" "b/caf\\303\\251 \\"x\\".sql"',
    '@@ -1 +1 @@',
    '--- a comment',
    '+++ b/other',
    'diff --git a/my b/file.png b/my b/file.png',
    'Binary files differ',
    'diff --git a/old.ts b/renamed.ts',
    'rename to renamed.ts',
    'diff --git a/gone.ts b/gone.ts',
    '--- a/gone.ts',
    '+++ /dev/null',
    '@@ -1 +0,0 @@',
    '-bye',
  ].join('\n');
  expect(readDiff(readLines(text)).flatMap(({ kind, file }) => (kind === 'file' ? [file] : []))).toEqual([
    { path: 'café "x".sql', added: 1, removed: 1 },
    { path: 'my b/file.png', added: 0, removed: 0 },
    { path: 'renamed.ts', added: 0, removed: 0 },
    { path: 'gone.ts', added: 0, removed: 1 },
  ]);
});
