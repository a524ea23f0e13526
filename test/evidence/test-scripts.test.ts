import { expect, test } from 'vitest';
import { commandsIn } from '../../src/engine/shell-script.ts';
import { asksForTests } from '../../src/evidence/test-scripts.ts';

test.each([
  ['pnpm -w --silent run test', true],
  ['pnpm -r --workspace-concurrency 1 test:unit', true],
  ['yarn workspace web test', true],
  ['yarn workspaces foreach -A run test', true],
  ['bun --filter web test', true],
  ['pnpm exec turbo run --filter web test', true],
  ['npx nx run-many -t test', true],
  ['npx lerna run --scope web test', true],
  ['env CI=1 npm -w web t', true],
  ['pnpm --filter web lint test', false],
  ['pnpm --filter web exec eslint src test', false],
  ['yarn workspace test build', false],
  ['npm -w web run build -- --mode test', false],
  ['echo now run npm test', false],
])('%s: %s', (line, asks) => {
  expect(asksForTests(commandsIn(line)[0].words)).toBe(asks);
});
