import { expect, test } from 'vitest';
import { compileScope } from '../../src/engine/scope.ts';
import { manifestOf } from '../workspace/support.ts';

const standings = (scope, ...paths) => paths.map(scope.standingOf);

test('forbidden wins, in any letter case', () => {
  const scope = compileScope(manifestOf({ allowed_paths: ['src/'], forbidden_paths: ['src/keys'] }));
  expect(standings(scope, 'src/a', 'src/keys/k', 'src/KEYS/k', 'README.md', '../src/a')).toEqual([
    'allowed',
    'forbidden',
    'forbidden',
    'outside',
    'outside',
  ]);
});

test('a bare forbidden name holds at any depth, unless it is the root’s own or an allowed path names it', () => {
  const manifest = manifestOf({ allowed_paths: ['src', 'app/tests'], forbidden_paths: ['keys/', 'docs', 'tests'] });
  const scope = compileScope(manifest, [], (path) => path === 'docs');
  expect(standings(scope, 'src/keys/k', 'src/docs/a', 'app/tests/a')).toEqual(['forbidden', 'allowed', 'allowed']);
});

test('an amendment lifts a ban only on the file that it names', () => {
  const scope = compileScope(manifestOf({ allowed_paths: [], forbidden_paths: ['keys'] }), [
    './keys/é',
    'keys/sub',
    'docs',
  ]);
  expect(standings(scope, 'keys/e\u0301', 'keys/sub/b', 'docs/a')).toEqual(['allowed', 'forbidden', 'allowed']);
});

test('a sibling has rules of its own', () => {
  const scope = compileScope(
    manifestOf({ target_repos: [{ path: '../lib', allowed_paths: ['.'], forbidden_paths: ['**/*.key'] }] }),
  );
  expect(standings(scope, '../lib/a', '../lib/x/a.key', '../other/a', 'a.key')).toEqual([
    'allowed',
    'forbidden',
    'outside',
    'allowed',
  ]);
});

test.each([
  [{ allowed_paths: ['package.json'] }, 'allowed'],
  [{ allowed_paths: ['packages/a/**'] }, 'allowed'],
  [{ allowed_paths: ['packages/*/package.json'] }, 'allowed'],
  [{ allowed_paths: ['packages/a/src'] }, 'outside'],
  [{ allowed_paths: ['packages/a/**/*.ts'] }, 'outside'],
  [{ allowed_paths: ['packages/a'], forbidden_paths: ['**/package.json'] }, 'outside'],
  [{ allowed_paths: ['package.json'], forbidden_paths: ['*.yaml'] }, 'forbidden'],
])('under %j the lockfile is %s', (fields, standing) => {
  const scope = compileScope(manifestOf(fields), [], (path) => path === 'packages/a/package.json');
  expect(standings(scope, 'pnpm-lock.yaml', 'Cargo.lock')).toEqual([standing, 'outside']);
});

test('a forbidden pattern with no folder holds at any depth, and an allowed one only at the root', () => {
  const scope = compileScope(manifestOf({ allowed_paths: ['src', '*.md'], forbidden_paths: ['*.pem'] }));
  expect(standings(scope, 'src/tls/a.pem', 'src/a.ts', 'README.md', 'docs/a.md')).toEqual([
    'forbidden',
    'allowed',
    'allowed',
    'outside',
  ]);
});
