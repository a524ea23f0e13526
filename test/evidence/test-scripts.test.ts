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
  ['turbo run lint test', true],
  ['pnpm turbo lint --filter web web#test:unit', true],
  ['nx run-many -t lint test', true],
  ['yarn nx affected --base main --targets=lint,test', true],
  ['nx run-many -p web --target test', true],
  ['npx nx run web:test', true],
  ['pnpm exec nx test web', true],
  ['lerna run lint,test', true],
  ['npx run-s lint test', true],
  ['make -j 2 lint test', true],
  ['./gradlew clean :web:test', true],
  ['turbo run lint --filter test', false],
  ['turbo run lint -- test', false],
  ['nx run-many -t lint -p web test', false],
  ['nx lint test', false],
  ['make lint -C test', false],
  ['./gradlew build -x test', false],
  ['pnpm --filter web lint test', false],
  ['pnpm --filter web exec eslint src test', false],
  ['yarn workspace test build', false],
  ['npm -w web run build -- --mode test', false],
  ['echo now run npm test', false],
])('%s: %s', (line, asks) => {
  expect(asksForTests(commandsIn(line)[0].words)).toBe(asks);
});
