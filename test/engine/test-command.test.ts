import { expect, test } from 'vitest';
import { isTestCommand } from '../../src/engine/test-command.ts';

test.each([
  ['make test', true],
  ['npm run test:unit', true],
  ['bundle exec bin/rspec', true],
  ['env A=1 python3 -m unittest', true],
  ['sh ./run_tests.sh', true],
  ['npm run lint', false],
  ['eslint src test', false],
  ['ruff check tests', false],
  ['test -f src/ok', false],
  ['make latest', false],
])('%s: %s', (line, isTest) => {
  expect(isTestCommand(line.split(' '))).toBe(isTest);
});
