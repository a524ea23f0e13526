import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Journal } from '../../src/store/journal/journal.ts';
import { loadSigningKey } from '../../src/store/journal/signing-key.ts';
import { scratchDir } from '../support/scratch.ts';

const LIST = { initial: [], reduce: (list, item) => [...list, item] };

function journalOf(items) {
  const dir = scratchDir();
  const path = join(dir, 'journal.jsonl');
  const open = (user = 'own') => new Journal(path, LIST, loadSigningKey(join(dir, user)));
  const add = (journal, item) => journal.commit('person', () => [item]);
  const writer = open();
  for (const item of items) add(writer, item);
  const rewrite = (change) => writeFileSync(path, change(readFileSync(path, 'utf8')));
  return { dir, path, open, add, writer, rewrite };
}

test('each writer decides on what the others have written', () => {
  const { open, writer } = journalOf(['a']);
  open().commit('person', (list) => [`b${list.length}`]);
  expect(writer.commit('person', (list) => [`c${list.length}`])).toEqual(['a', 'b1', 'c2']);
});

test('a decision is made again if the journal grew under it, even where it read the new line itself', () => {
  const { open, add, writer } = journalOf(['a']);
  const decided = writer.commit('person', (list) => {
    if (list.length === 1) add(open(), 'b');
    writer.read();
    return [`after ${list.at(-1)}`];
  });
  expect(decided).toEqual(['a', 'b', 'after b']);
});

test('a secret is whole for its writer, masked for another user, and in no file', () => {
  const secrets = ['PASSWORD=hunter2', ['curl', '-u', 'me:hunter2', 'localhost'], ['deploy', '--token', 'hunter2']];
  const plain = [{ note: '{"$sealed":"x","masked":"y"}' }, ...Array(20).fill('filler')];
  const { dir, open } = journalOf([...secrets, ...plain]);
  for (const _ of ['from the lines', 'from the cache']) expect(open().read()).toEqual([...secrets, ...plain]);
  const stored = ['journal.jsonl', '.journal.jsonl.cache'].map((name) => readFileSync(join(dir, name), 'utf8'));
  expect(stored.join()).not.toContain('hunter2');
  expect(open('other').read()).toEqual([
    'PASSWORD=[redacted]',
    ['curl', '-u', '[redacted]', 'localhost'],
    ['deploy', '--token', '[redacted]'],
    ...plain,
  ]);
});

test('a line torn at any byte is dropped whole, kept aside, and written over', () => {
  const { path, open, add } = journalOf(['a', 'é']);
  const whole = readFileSync(path);
  for (let length = whole.indexOf('\n') + 2; length < whole.length - 1; length++) {
    writeFileSync(path, whole.subarray(0, length));
    expect(open().read()).toEqual(['a']);
  }
  add(open(), 'c');
  expect(open().read()).toEqual(['a', 'c']);
  expect(readFileSync(`${path}.torn`, 'utf8')).toContain('é');
});

test.each([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a BOM', (text) => `\ufeff${text}`],
  ['blank lines', (text) => text.replaceAll('\n', '\n\n')],
  ['no final newline', (text) => text.trimEnd()],
])('a journal saved with %s opens and grows', (_, change) => {
  const { open, add, rewrite } = journalOf(['a', 'b']);
  rewrite(change);
  add(open(), 'c');
  expect(open().read()).toEqual(['a', 'b', 'c']);
});

test.each([
  ['an edited line', (text) => text.replace('"b"', '"x"'), /line 2 fails its signature/],
  ['a removed line', (text) => text.replace(/\n.*"b".*/, ''), /line 2 fails its signature/],
  ['a repeated line', (text) => `${text}${text.split('\n')[2]}\n`, /line 4 fails its signature/],
  ['rubbish', (text) => text.replace(/\n.*"b".*/, '\nrubbish'), /line 2 is not JSON/],
  ['a bare event', (text) => `${text}{"type":"release"}\n`, /line 4 is not a journal entry/],
  [
    'a line under a made-up key',
    (text) => `${text}${text.split('\n')[2].replace(/"key":"\w+"/, '"key":"x"')}\n`,
    /line 4 is signed with another key/,
  ],
  ['a newer format', (text) => text.replace('"format":1', '"format":2'), /line 1 is in format 2.*Upgrade/],
])('%s is an error that names the line, and nothing is overwritten', (_, change, message) => {
  const { path, open, add, rewrite, writer } = journalOf(['a', 'b', 'c']);
  rewrite(change);
  const damaged = readFileSync(path, 'utf8');
  expect(() => add(open(), 'd')).toThrow(message);
  expect(() => add(writer, 'd')).toThrow(message);
  expect(readFileSync(path, 'utf8')).toBe(damaged);
});

test('the cache of a long journal hides no edit', () => {
  const { open, rewrite } = journalOf(Array.from({ length: 40 }, (_, index) => `item-${index}`));
  expect([open().read().length, open().read().length]).toEqual([40, 40]);
  rewrite((text) => text.replace('item-3"', 'item-X"'));
  expect(() => open().read()).toThrow('line 4 fails');
});

test('another build’s cache gives no state, and hides no edit', () => {
  const { dir, open, rewrite } = journalOf(Array.from({ length: 40 }, (_, index) => `item-${index}`));
  const items = open().read();
  const cache = join(dir, '.journal.jsonl.cache');
  const cached = JSON.parse(readFileSync(cache, 'utf8').split('\n')[1]);
  const body = JSON.stringify({ ...cached, build: 'older', position: { ...cached.position, state: 'another shape' } });
  const writeOlder = () => writeFileSync(cache, `${loadSigningKey(join(dir, 'own')).sign(`cache ${body}`)}\n${body}`);
  writeOlder();
  expect(open().read()).toEqual(items);
  writeOlder();
  rewrite((text) => text.replace('item-3"', 'item-X"'));
  expect(() => open().read()).toThrow('line 4 fails');
});

test('a journal that is cut short or deleted while in use is an error', () => {
  const { path, writer, rewrite } = journalOf(['a', 'b']);
  rewrite((text) => text.slice(0, text.indexOf('\n') + 1));
  expect(() => writer.read()).toThrow('cut short');
  rmSync(path);
  expect(() => writer.read()).toThrow('was deleted');
});

test("another user's journal is readable but foreign, until a write adopts exactly those bytes", () => {
  const { open, add, rewrite } = journalOf(['a']);
  const theirs = open('other');
  expect([theirs.read(), theirs.isForeign]).toEqual([['a'], true]);
  add(theirs, 'b');
  expect(theirs.isForeign).toBe(false);
  rewrite((text) => text.replace('"a"', '"x"'));
  expect(() => open('other').read()).toThrow('line 2');
});

test("a dead writer's claim and torn line hold nobody up", () => {
  const { dir, path, add, writer } = journalOf(['a']);
  writeFileSync(join(dir, '.journal.jsonl.turn-1.0'), '0');
  appendFileSync(path, '{"format":1,"ke');
  expect(add(writer, 'b')).toEqual(['a', 'b']);
});
