import { expect, test } from 'vitest';
import { commandsIn } from '../../src/engine/shell-script.ts';
import { isTestCommand } from '../../src/engine/test-command.ts';

test.each([
  ['make test', true],
  ['npm run test:unit', true],
  ['bundle exec bin/rspec', true],
  ['env A=1 python3 -m unittest', true],
  ['sh ./run_tests.sh', true],
  ['npm --prefix web test', true],
  ["sh -c 'cmake --build build && ctest --test-dir build'", true],
  ["sh -c 'cd tests && ruff check'", false],
  ['make -C tests lint', false],
  ['npm run lint', false],
  ['eslint src test', false],
  ['ruff check tests', false],
  ['test -f src/ok', false],
  ['make latest', false],
  ['node /home/me/test-app/lint.js', false],
  ['/opt/venv/bin/pytest', true],
])('%s: %s', (line, isTest) => {
  expect(isTestCommand(commandsIn(line)[0].words)).toBe(isTest);
});
