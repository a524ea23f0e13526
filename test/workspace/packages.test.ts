import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatCommand, splitCommand } from '../../src/engine/argv.ts';
import { narrowChecks } from '../../src/workspace/packages.ts';
import { runCommand } from '../../src/workspace/run-command.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

function monorepo() {
  const member = (name, rest) =>
    JSON.stringify({ name: `@x/${name}`, version: '1.0.0', scripts: { test: `echo ran-${name}` }, ...rest });
  return scratchDir({
    'package.json': JSON.stringify({
      workspaces: ['packages/*', 'apps/**'],
      scripts: { test: 'pnpm -r test', both: 'tsc && pnpm -r test', hooked: 'pnpm -r test', prehooked: 'tsc' },
    }),
    'pnpm-workspace.yaml': '\ufeffpackages:\r\n  - ./packages/*\r\n  - apps/**\r\n  - "!**/sample"\r\n',
    'packages/core/package.json': member('core'),
    'packages/ui/package.json': member('ui', { dependencies: { alias: 'workspace:@x/core@*' } }),
    'packages/other/package.json': member('other'),
    'packages/bare/package.json': member('bare', { scripts: {} }),
    'apps/web/site/package.json': member('site', { devDependencies: { '@x/ui': '*' } }),
  });
}

const narrow = async (root, command, ...paths) => (await narrowChecks(root, [splitCommand(command)], paths))[0];

test.each([
  'pnpm -r test',
  'pnpm run --recursive --if-present test',
  'pnpm test',
  'npm test --workspaces --if-present',
])('%s runs in the changed package and its dependents', async (command) => {
  const cwd = monorepo();
  const env = {
    PATH: `${REPO}/node_modules/.bin:${process.env.PATH}`,
    HOME: scratchDir(),
    npm_config_update_notifier: 'false',
  };
  const argv = await narrow(cwd, command, 'packages/core/index.js');
  const { outcome, tail } = await runCommand(argv, { cwd, env, logPath: join(env.HOME, 'log'), timeoutMs: 120_000 });
  expect([outcome, [...new Set(tail.match(/ran-\w+/g))].sort()]).toEqual([
    'passed',
    ['ran-core', 'ran-site', 'ran-ui'],
  ]);
});

test.each([
  ['yarn workspaces foreach -A -pt run test', 'yarn workspaces foreach --all --include=@x/other -pt run test'],
  ['yarn workspaces run test', 'yarn workspace @x/other run test'],
  ['npm run test -ws -- --bail', 'npm --workspace=@x/other run test -- --bail'],
])('%s becomes %s', async (command, narrowed) => {
  expect(formatCommand(await narrow(monorepo(), command, 'packages/other/a.js'))).toBe(narrowed);
});

test.each([
  ['pnpm -r test', []],
  ['pnpm -r test', ['packages/core/a.js', 'tsconfig.json']],
  ['pnpm -r test', ['packages/core/package.json']],
  ['pnpm -r test', ['packages/removed/a.js']],
  ['pnpm -r test', ['packages/bare/a.js']],
  ['pnpm -r lint', ['packages/core/a.js']],
  ['pnpm -r --filter=@x/other test', ['packages/core/a.js']],
  ['pnpm -r exec tsc', ['packages/core/a.js']],
  ['pnpm test -r', ['packages/core/a.js']],
  ['pnpm both', ['packages/core/a.js']],
  ['pnpm hooked', ['packages/core/a.js']],
  ['vitest run', ['packages/core/a.js']],
])('%s stays whole after changes to %j', async (command, paths) => {
  expect(await narrow(monorepo(), command, ...paths)).toEqual(splitCommand(command));
});
