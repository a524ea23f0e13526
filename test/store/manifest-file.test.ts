import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileScope } from '../../src/engine/scope.ts';
import { loadManifest, parseManifest, writeManifest } from '../../src/store/formats/manifest-file.ts';
import { hasShared, SHARED, scratchDir } from '../support/scratch.ts';

const BASE = 'goal: Fix it\nallowed_paths: [src]\n';
const parse = (text, root = '/code/app') => parseManifest(text, root, 'm.yaml');

test('needs only a goal and allowed paths', () => {
  expect(parse(BASE)).toEqual({
    goal: 'Fix it',
    allowed_paths: ['src'],
    forbidden_paths: [],
    checks: [],
    target_repos: [],
    non_goals: [],
    expected_outputs: [],
    director_notes: [],
    required_gates: [],
  });
  expect(() => parse('allowed_paths: [src]')).toThrow('m.yaml:1: goal is missing.');
  expect(() => parse('goal: x\nallowed_paths: [""]')).toThrow('needs allowed_paths');
});

test.each([
  ['./src/api/', 'src/api'],
  ['src\\api', 'src/api'],
  ['./src/api/...', 'src/api'],
  ['/code/app/src/api', 'src/api'],
  ['/code/app', '.'],
  ['docs/My Notes', 'docs/My Notes'],
  ['cafe\u0301', 'café'],
  ['app/(auth)/[id]', 'app/(auth)/[id]'],
  ['src/*.{ts,tsx}', 'src/*.{ts,tsx}'],
  ['2024', '2024'],
])('the path %s is %s', (typed, path) => {
  expect(parse(`${BASE}forbidden_paths:\n  - ${typed}`).forbidden_paths).toEqual([path]);
});

test.each([
  ['../other', 'is outside /code/app'],
  ['src/../../other', 'is outside'],
  ['/src/keys', 'For a path in the project, write src/keys.'],
  ['/code/app-two/x', 'is outside'],
  ['~/.ssh', 'is outside'],
  ['C:\\code\\app\\src', 'is outside'],
  ['"src\\new"', 'control character'],
  ['"!src/keys"', 'cannot be negated'],
  ['“src/keys”', 'straight quotes'],
  ['src/a, src/b', 'several paths'],
  ['src/keys (never touch these)', 'a remark'],
  ['src/keys (secrets)', 'a remark'],
  ['src/keys src/other', 'several paths'],
  ['$HOME/keys', 'variable'],
])('refuses the path %s', (typed, message) => {
  expect(() => parse(`${BASE}forbidden_paths:\n  - ${typed}`)).toThrow(/^m.yaml:4: forbidden_paths: this entry/);
  expect(() => parse(`${BASE}forbidden_paths:\n  - ${typed}`)).toThrow(message);
});

test('an odd name is a path if it exists', () => {
  const root = scratchDir({ 'a, b/file': '' });
  expect(parse(`${BASE}forbidden_paths: a, b`, root).forbidden_paths).toEqual(['a, b']);
});

test.each(['Forbidden-Paths', 'forbiddenPaths', 'FORBIDDEN PATHS'])('%s is forbidden_paths', (key) => {
  expect(parse(`${BASE}${key}: src/keys`).forbidden_paths).toEqual(['src/keys']);
});

test.each([
  ['forbiden_paths', 'forbidden_paths'],
  ['forbidden_path', 'forbidden_paths'],
  ['forbidden', 'forbidden_paths'],
  ['exclude', 'forbidden_paths'],
  ['denied_files', 'forbidden_paths'],
  ['do_not_touch', 'forbidden_paths'],
  ['check', 'checks'],
  ['test_command', 'checks'],
  ['rsik', 'risk'],
  ['non_goal', 'non_goals'],
])('%s is taken for a slip for %s', (key, meant) => {
  expect(() => parse(`${BASE}${key}: x`)).toThrow(`m.yaml:3: ${key} is not a known key. Did you mean ${meant}?`);
});

test('a ban at the wrong depth is never lost', () => {
  const outside = 'pipeline_run:\n  goal: x\n  allowed_paths: src\nforbidden_paths: src/keys';
  expect(parse(outside).forbidden_paths).toEqual(['src/keys']);
  expect(() => parse(`${BASE}scope:\n  forbidden_paths: [a]`)).toThrow('m.yaml:3: scope is not a known key, so');
  expect(() => parse(`${BASE}target_repos:\n  - path: ../lib\n    forbiden_paths: [a]`)).toThrow('m.yaml:5');
});

test('ignores unrelated keys, and reads a sentence with a colon', () => {
  const manifest = parse(`${BASE}risk: High\nrisks: [a]\ngate_policy: x\ndirector_notes:\n  - critic: look twice`);
  expect(manifest).toMatchObject({ risk: 'high', director_notes: ['critic: look twice'] });
  expect(manifest).not.toHaveProperty('gate_policy');
});

test('reads checks as strings or lists, and refuses shell syntax', () => {
  expect(parse(`${BASE}checks: npm test`).checks).toEqual([['npm', 'test']]);
  expect(parse(`${BASE}checks:\n  - pytest -k "a b"\n  - [make, -j, 4, ""]`).checks).toEqual([
    ['pytest', '-k', 'a b'],
    ['make', '-j', '4', ''],
  ]);
  expect(() => parse(`${BASE}checks:\n  - a\n  - b && c`)).toThrow(/m.yaml:5: .*needs a shell/);
  expect(() => parse(`${BASE}checks:\n  - run: npm test`)).toThrow('m.yaml:4');
});

test('reads both shapes of target_repos', () => {
  const { target_repos } = parse(`${BASE}target_repos:
  - {path: /code/lib, allowed_paths: /code/lib/src/}
  - {name: org/ui, local_path: 'C:\\dev\\ui', branch: b, allowed_paths: [docs], forbidden_paths: [docs/adr]}`);
  expect(target_repos).toEqual([
    { path: '../lib', allowed_paths: ['src'], forbidden_paths: [] },
    { path: '../ui', allowed_paths: ['docs'], forbidden_paths: ['docs/adr'] },
  ]);
});

test('writes tidy YAML', () => {
  expect(writeManifest(parse(`checks: [[npm, test, a b]]\n${BASE}`))).toBe(
    "goal: Fix it\nallowed_paths:\n  - src\nchecks:\n  - npm test 'a b'\n",
  );
});

test('reads back what it writes', () => {
  const odd = fc.constantFrom('null', '~', 'a: b', '# c', '- d', '1.0', "it's", '"q"', 'x\n\ny', '*a', 'é', 'a\tb');
  const sentence = fc.oneof(
    odd,
    fc
      .string()
      .map((text) => text.trim())
      .filter(Boolean),
  );
  const check = fc.array(fc.oneof(odd, fc.string())).map((args) => ['run', ...args]);
  fc.assert(
    fc.property(sentence, fc.array(sentence), fc.array(check), (goal, non_goals, checks) => {
      const target_repos = [{ path: '../lib', allowed_paths: ['*.md', '[id]'], forbidden_paths: [] }];
      const manifest = { ...parse(BASE), goal, non_goals, checks, target_repos };
      expect(parse(writeManifest(manifest))).toEqual(manifest);
    }),
  );
});

describe.skipIf(!hasShared)("agent-pipeline's manifests (skipped without the samples)", () => {
  const samples = join(SHARED, 'plugins/samples');

  test('a real one, with three repositories', () => {
    const file = join(samples, 'civicsuite/.agent-runs/2026-05-13-macos-honest-narrowing/manifest.yaml');
    const manifest = loadManifest(file, '/dev-folder/civicsuite');
    expect(manifest.target_repos.map(({ path }) => path)).toEqual(['.', '../civicrecords-ai', '../civicclerk']);
    const paths = ['docs/a/b.md', 'docs/adr/1.md', '../civicclerk/README.md', '../civicclerk/FAQ.md'];
    expect(paths.map(compileScope(manifest).standingOf)).toEqual(['allowed', 'forbidden', 'allowed', 'outside']);
    expect(parse(writeManifest(manifest), '/dev-folder/civicsuite')).toEqual(manifest);
  });
});

test('a pattern that would take seconds to match is refused, and repeated stars are not', () => {
  const withPattern = (pattern) => parse(`goal: x\nallowed_paths: ["${pattern}"]`);
  for (const pattern of [`src/${'*a'.repeat(15)}b`, `${'**/a/'.repeat(15)}b`])
    expect(() => withPattern(pattern)).toThrow('too many stars');
  for (const pattern of [`src/${'*'.repeat(15)}.ts`, `src/${'**/'.repeat(15)}*.ts`]) {
    const { standingOf } = compileScope(withPattern(pattern));
    expect([standingOf('src/a.ts'), standingOf(`src/${'a/'.repeat(60)}a.js`)]).toEqual(['allowed', 'outside']);
  }
});
