import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cleanPath, literalPrefix, matchPaths, mayOverlap } from '../../src/engine/paths.ts';

test.each([
  ['./src\\api/', 'src/api'],
  [' src//a/../b ', 'src/b'],
  ['./', '.'],
  ['e\u0301', 'é'],
])('%j is %s', (entry, path) => {
  expect(cleanPath(entry)).toBe(path);
});

test('a literal prefix stops at the first pattern', () => {
  expect(['src/[id]/*.ts', '**/a', 'a/b'].map(literalPrefix)).toEqual(['src/[id]', '.', 'a/b']);
});

test.each([
  ['src/auth', ['src/auth', 'src/auth/a/b.ts'], ['src/authz/a.ts', 'src']],
  ['.', ['a', '.env', '..a'], ['../a']],
  ['**', ['a/b', '.a/.b', 'a\nb'], ['../a']],
  ['src/*', ['src/a', 'src/a/b'], ['lib/a']],
  ['*.md', ['a.md'], ['docs/a.md', 'a.mdx']],
  ['docs/**/*.{md,txt}', ['docs/a.md', 'docs/a/b.txt'], ['docs/a.ts']],
  ['**/.git', ['a/.git/config'], ['a/.github']],
  ['**/*.xcodeproj/', ['ios/A.xcodeproj/project.pbxproj'], ['ios/a.swift']],
  ['app/*/(auth)/[id]/*', ['app/x/(auth)/[id]/a.ts'], ['app/x/auth/i/a.ts']],
  ['**/{slug}/a+b$.ts', ['x/{slug}/a+b$.ts'], ['x/slug/a+b$.ts']],
  ['src/{a/b,c}', ['src/a/b/x', 'src/c'], ['src/a/x']],
  ['../lib/**', ['../lib/a'], ['lib/a', '../lib2/a']],
  ['é/*', ['e\u0301/a'], ['e/a']],
  ['keys/**', ['keys/a\nb', 'keys/a\\b'], ['keysx']],
])('%s', (entry, matched, unmatched) => {
  expect([...matched, ...unmatched].filter(matchPaths([entry]))).toEqual(matched);
});

test.each([
  ['src/a', 'src/b'],
  ['src/*.ts', 'src/*.css'],
  ['src/**', 'test/**'],
  ['src/*.ts', 'src/a.css'],
])('%s and %s do not overlap', (first, second) => {
  expect([mayOverlap(first, second), mayOverlap(second, first)]).toEqual([false, false]);
});

test('entries that match the same file may overlap', () => {
  const folders = ['a', 'b', 'v1.2', '.github'];
  const files = ['x.ts', 'x.test.ts', 'x.css'];
  const pathOf = (above, last) =>
    fc
      .tuple(fc.array(fc.constantFrom(...above), { maxLength: 2 }), fc.constantFrom(...last))
      .map((parts) => parts.flat().join('/'));
  const entry = pathOf([...folders, '*', '**'], [...folders, ...files, '*', '**', '*.ts', '*.test.*', '*.{ts,css}']);
  const paths = fc.sample(pathOf(folders, files), { seed: 1, numRuns: 400 });
  const property = fc.property(entry, entry, (first, second) => {
    const isShared = paths.filter(matchPaths([first])).some(matchPaths([second]));
    return !isShared || mayOverlap(first, second);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
