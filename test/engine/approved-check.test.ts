import { expect, test } from 'vitest';
import { runsOnlyApproved } from '../../src/engine/approved-check.ts';

const APPROVED = [
  ['npm', 'test'],
  ['pytest', '-k', 'a or b'],
];
const passes = (command, cwd = '/shop') => runsOnlyApproved(command, cwd, '/shop', APPROVED);

test.each([
  'npm test',
  'npm test 2>&1',
  'npm test 2>&1 | tail -20',
  'npm test | tail -n 40 | head -5',
  'cd /shop && npm test 2>&1 | tail -30',
  'cd "/shop"; npm test',
  'pytest -k "a or b" 2>/dev/null',
  "npm test && pytest -k 'a or b'",
  'npm test 2>&1 | grep -E "fail|pass" -A 3',
  "npm test | grep 'not ok.*[0-9]'",
  'npm test; echo "exit: $?"',
])('%s is the approved check', (command) => expect(passes(command)).toBe(true));

test.each([
  'npm test -- --update',
  'npm test > out.txt',
  'npm test | tee out.txt',
  'npm test | tail notes.txt',
  'npm test | grep x notes.txt',
  'npm test | grep -r x',
  'npm test | grep .e*',
  'npm test | grep $(touch x)',
  'npm test && touch x',
  'npm test &',
  'CI=1 npm test',
  'cd sub && npm test',
  'npm $WHAT',
  'cd /shop',
  'echo $?',
])('%s is not', (command) => expect(passes(command)).toBe(false));

test('from a subfolder, it is the check only after a cd that is sure to happen', () => {
  const commands = ['npm test', 'cd .. && npm test', 'echo $? || cd ..; npm test'];
  expect(commands.map((command) => passes(command, '/shop/sub'))).toEqual([false, true, false]);
});
