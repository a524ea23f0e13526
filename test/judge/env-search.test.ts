import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EnvSearch } from '../../src/judge/env-search.ts';
import { scratchDir, writeFiles } from '../support/scratch.ts';

const empty = (paths) => Object.fromEntries(paths.map((path) => [path, '']));

function found(search) {
  const files = [];
  Array.from(search.whole(files));
  return files.sort();
}

/** Notes in memory. The clock is put forward, since a folder that has only just changed is never noted. */
function notesLater() {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => vi.useRealTimers());
  const notes = {
    text: undefined,
    read: () => notes.text,
    write(text) {
      notes.text = text;
      return true;
    },
  };
  return notes;
}

test('it looks everywhere but in dependencies and caches, and follows no link to a folder', () => {
  const own = ['.config/a/.env', 'apps/vendor/api/.env', 'build/.env', 'line\nbreak/.env', 'vendor/.env'];
  const theirs = ['node_modules/a/.env', 'py/lib/site-packages/a/.env', 'vendor/a/.env', 'target/a/.env', '.git/.env'];
  const root = scratchDir(empty([...own, ...theirs, 'vendor/modules.txt', 'target/CACHEDIR.TAG', '.env.example']));
  symlinkSync('.', join(root, 'loop'));
  expect(found(new EnvSearch(root))).toEqual(own);
});

test('a later process sees what was added, moved and removed since the notes were made', () => {
  const root = scratchDir(empty(['a/b/.env', 'c/d/x', 'e/f/.env', 'g/f/x']));
  const notes = notesLater();
  expect(found(new EnvSearch(root, notes))).toEqual(['a/b/.env', 'e/f/.env']);
  writeFiles(root, empty(['c/d/new/.env']));
  rmSync(join(root, 'a'), { recursive: true });
  rmSync(join(root, 'g'), { recursive: true });
  renameSync(join(root, 'e'), join(root, 'g'));
  expect(found(new EnvSearch(root, notes))).toEqual(['c/d/new/.env', 'g/f/.env']);
  expect(notes.text).not.toContain('"a/b/"');
});

test('an unchanged folder is not listed again, and a quick look has the distant files from the notes', () => {
  const root = scratchDir(empty(['a/b/c/.env']));
  const notes = notesLater();
  found(new EnvSearch(root, notes));
  writeFiles(root, empty(['.env']));
  expect(new EnvSearch(root, notes).nearest(2).files).toEqual(['.env', 'a/b/c/.env']);
  notes.text = notes.text.replace('".env"', '"noted.env"');
  expect(found(new EnvSearch(root, notes))).toEqual(['.env', 'a/b/c/noted.env']);
});

test.each(['["a/.en', '7\n7', '[7]\n[7]', 'null\nnull'])('the damaged notes %j are replaced', (text) => {
  const root = scratchDir(empty(['a/.env']));
  const notes = Object.assign(notesLater(), { text });
  expect(new EnvSearch(root, notes).nearest(1).files).toEqual([]);
  expect(found(new EnvSearch(root, notes))).toEqual(['a/.env']);
  expect(new EnvSearch(root, notes).nearest(1).files).toEqual(['a/.env']);
});
