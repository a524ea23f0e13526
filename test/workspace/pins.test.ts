import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { splitCommand } from '../../src/engine/argv.ts';
import { weakenedProofs } from '../../src/workspace/pins.ts';
import { scratchDir } from '../support/scratch.ts';
import { watch } from './support.ts';

const SCRIPTS = {
  test: 'npm run unit && sh scripts/e2e.sh',
  unit: 'vitest run',
  lint: 'eslint src/a.js',
  dev: 'vite',
  all: 'run-s check:*',
  'check:a': 'tsc',
  prefixed: 'NODE_ENV=test node scripts/inner.js',
  wrapped: 'cross-env NODE_ENV=test dotenv -c test node scripts/inner.js',
  hashed: 'echo "suite #1" && node scripts/inner.js',
  preloaded: 'NODE_OPTIONS="--require=./scripts/inner.js" vitest',
  nested: 'concurrently "npm run prefixed" "vite"',
  looped: 'for f in scripts/inner.js; do node "$f"; done',
};
const pack = (scripts = {}, rest = {}) => ({
  'package.json': JSON.stringify({ scripts: { ...SCRIPTS, ...scripts }, ...rest }),
});
const MAKEFILE = 'RUN = pytest\n\ntest: unit\n\t@./ci/check\nunit:\n\t$(RUN)\ndocs:\n\tmkdocs build\n';
const RUST = 'fn a() {}\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn one() { assert!(a()) }\n}\n';
const PYPROJECT = '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = ""\n';
const FILES = {
  ...pack(),
  'packages/a/package.json': '{"scripts":{"test":"node verify.js"}}',
  'packages/a/verify.js': '',
  'scripts/e2e.sh': '# Not src/a.js\nnode scripts/inner.js\n',
  'scripts/inner.js': '',
  'ci/sourced.sh': '. "$(dirname "$0")/inner.sh"\n',
  'ci/moved.sh': 'cd "$(dirname "$0")"; sh ./inner.sh\n',
  'ci/named.sh': 'HERE="$(cd "$(dirname "$0")" && pwd)"\n"$HERE/inner.sh"\n',
  'ci/inner.sh': '',
  'ci/run.js': "require('./lib'); require('../src/a.js');\n",
  'ci/lib.js': '',
  'ci/check': '#!/bin/sh\n',
  'src/a.js': '',
  'src/a.test.js': '',
  'src/lib.rs': RUST,
  'tsconfig.json': '{}',
  'pyproject.toml': PYPROJECT,
  Makefile: MAKEFILE,
};

async function weakened(command, action) {
  const { root, workspace, edit } = await watch(scratchDir(FILES));
  const { from, to } = await edit(typeof action === 'function' ? () => action(root) : action);
  return (await weakenedProofs(workspace, from, to, [splitCommand(command)])).map(({ path }) => path);
}

test.each([
  ['npm test', 'an existing test', { 'src/a.test.js': 'skip' }],
  ['npm test', 'the script', pack({ test: 'true' })],
  ['npm t', 'a script that it runs', pack({ unit: 'true' })],
  ['yarn test', 'a new pre-script', pack({ pretest: 'rm -r test' })],
  ['pnpm all', 'a script matched by a pattern', pack({ 'check:a': 'true' })],
  ['npm test', "jest's settings", pack({}, { jest: { testMatch: [] } })],
  ...['prefixed', 'wrapped', 'hashed', 'preloaded', 'nested', 'looped'].map((name) => [
    `npm run ${name}`,
    'the file that it runs',
    { 'scripts/inner.js': 'x' },
  ]),
  ['npm test', 'a shell script', { 'scripts/e2e.sh': '' }],
  ['npm test', 'what the shell script runs', { 'scripts/inner.js': 'x' }],
  ['sh ci/sourced.sh', 'a script that it sources', { 'ci/inner.sh': 'x' }],
  ['sh ci/moved.sh', 'a script in its own folder', { 'ci/inner.sh': 'x' }],
  ['sh ci/named.sh', 'a script behind a variable', { 'ci/inner.sh': 'x' }],
  ['node ci/run.js', 'a module beside it', { 'ci/lib.js': 'x' }],
  ['npm test', 'a new config', { 'vitest.config.ts': 'x' }],
  ['pnpm -r test', "a member's script", { 'packages/a/package.json': '{}' }],
  ['pnpm -r test', 'what a member runs', { 'packages/a/verify.js': 'x' }],
  ['sh -c "cd packages/a && npm test"', 'a script in another folder', { 'packages/a/verify.js': 'x' }],
  ['node ./scripts/inner.js', 'the file that it runs', { 'scripts/inner.js': 'x' }],
  ['tsc --noEmit', 'its config', { 'tsconfig.json': '{"files":[]}' }],
  ['make test', 'a prerequisite', { Makefile: MAKEFILE.replace('\t$(RUN)', '\t-$(RUN)') }],
  ['make', 'a variable', { Makefile: MAKEFILE.replace('pytest', 'true') }],
  ['make test', 'a new makefile that wins', { GNUmakefile: 'test:\n' }],
  ['make test', 'a program in a recipe', { 'ci/check': '' }],
  ['pytest', 'a new conftest that deselects', { 'tests/conftest.py': 'collect_ignore = ["a.py"]' }],
  ['pytest', 'its section', { 'pyproject.toml': PYPROJECT.replace('""', '"-k nothing"') }],
  ['cargo test', 'an inline test', { 'src/lib.rs': RUST.replace('assert!(a())', '') }],
  ['cargo test', 'an ignored inline test', { 'src/lib.rs': RUST.replace('#[test]', '#[test]\n#[ignore]') }],
])('%s is weakened by changing %s', async (command, _, files) => {
  expect(await weakened(command, files)).toEqual(Object.keys(files));
});

test.each([
  ['npm test', 'source and a new test', { 'src/a.js': 'x', 'src/b.test.js': 'x' }],
  ['npm test', 'dependencies and another script', pack({ dev: 'next' }, { dependencies: { zod: '4' } })],
  ['npm test', 'what it does not reach', { 'tsconfig.json': '', 'packages/a/package.json': '{}' }],
  ['node ci/run.js', 'the source that it imports', { 'src/a.js': 'x' }],
  ['npm run lint', 'the file that it inspects', { 'src/a.js': 'x' }],
  ['grep -c x src/a.js', 'the file that it searches', { 'src/a.js': 'x' }],
  ['make test', 'another target', { Makefile: `${MAKEFILE}\tcp a b\n# More\nclean:\n\trm x\n` }],
  [
    'pytest',
    'dependencies and fixtures',
    { 'pyproject.toml': PYPROJECT.replace('[]', '["x"]'), 'conftest.py': '@pytest.fixture' },
  ],
  [
    'cargo test',
    'code, with a new inline test',
    { 'src/lib.rs': RUST.replace('a() {}', 'a() { 1 }').replace(/}\n$/, '#[test]\nfn two() {}\n}\n') },
  ],
])('%s is not weakened by changing %s', async (command, _, files) => {
  expect(await weakened(command, files)).toEqual([]);
});

test('a deleted test or package file counts', async () => {
  const paths = ['package.json', 'src/a.test.js'];
  expect(await weakened('npm test', (root) => paths.map((path) => rmSync(join(root, path))))).toEqual(paths);
});
