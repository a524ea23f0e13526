import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCommand, splitCommand, whyCannotFail } from '../../src/engine/argv.ts';
import { Refusal } from '../../src/engine/errors.ts';

test.each([
  ['  npm\ttest \r\n', ['npm', 'test']],
  [`pytest -k "a and b" 'c|d' e\\ f ""`, ['pytest', '-k', 'a and b', 'c|d', 'e f', '']],
  ['grep "a\\"b\\n" x$', ['grep', 'a"b\\n', 'x$']],
  ['sh -c "a && echo $HOME"', ['sh', '-c', 'a && echo $HOME']],
  ['make A=1 \\\n  test # the quick ones', ['make', 'A=1', 'test']],
  ['time  npm\u00a0test', ['time', 'npm', 'test']],
  ['sh -c "echo $(date)"', ['sh', '-c', 'echo $(date)']],
  ['jest app/(auth)/[id]/*.ts a#b', ['jest', 'app/(auth)/[id]/*.ts', 'a#b']],
])('splits %j', (text, argv) => {
  expect(splitCommand(text)).toEqual(argv);
});

test.each([
  ['a && b', /"&&" needs a shell.*sh -c/],
  ['a|b', /"\|"/],
  ['a; b', /";"/],
  ['a 2>&1', /"2>&"/],
  ['a < b', /"<"/],
  ['a &', /"&"/],
  ['a $(b)', /"\$\("/],
  ['a `b`', /"`"/],
  ['a $HOME', /\$HOME/],
  ['CI=1 a', /env NAME=value/],
  ['cd app', /"cd"/],
  ['a\nb', /second line/],
  ['a # first\nb', /second line/],
  ['a "b', /never closed/],
  ['a “b c”', /curly/],
  [' ', /empty/],
  ['$('.repeat(5000), /at most/],
  ['a'.repeat(20_001), /at most/],
])('refuses case %#', (text, message) => {
  expect(() => splitCommand(text)).toThrow(message);
});

test('any text is split or refused', () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(...'ab \n\\\'"$&#=') }), (text) => {
    try {
      expect(splitCommand(text)[0]).toBeTruthy();
    } catch (error) {
      expect(error).toBeInstanceOf(Refusal);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a formatted command reads back the same, here and in a shell', () => {
  const word = fc.string({ unit: fc.constantFrom(...'aé2 \r\n\t\\\'"$&|#=*~!“>') });
  const property = fc.property(word.filter(Boolean), fc.array(word), (program, args) => {
    expect(splitCommand(formatCommand([program, ...args]))).toEqual([program, ...args]);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  const words = fc.sample(word, { seed: 1, numRuns: 300 });
  expect(execFileSync('sh', ['-c', formatCommand(['printf', '%s/', ...words])], { encoding: 'utf8' })).toBe(
    `${words.join('/')}/`,
  );
});

test.each([
  'true',
  '/bin/echo ok',
  'exit 0',
  'env CI=1 true',
  'git status',
  'node --version',
  'node -e "process.exit(0)"',
  'flake8 --exit-zero',
  'sh -c "npm test || true"',
  'bash -ec "npm test || :"',
  'sh -c "npm test; exit 0"',
  'sh -c "npm test | tee log"',
  'sh -c "npm test | tail -5"',
  'sh -c "npm test && echo yes || echo no"',
  'sh -c "echo a && echo b"',
  'sh -c "(npm test; echo done)"',
])('%s cannot fail', (text) => {
  expect(whyCannotFail(splitCommand(text))).toEqual(expect.any(String));
});

test.each([
  'npm test',
  'ls dist/app.js',
  'git diff --exit-code',
  './bin/app --help',
  'sh check.sh',
  'sh -c "npm test # || true"',
  'sh -c "npm test || { echo failed; false; }"',
  'sh -c "npm test && echo ok"',
  'sh -c "npm test || exit 1; echo ok"',
  'sh -c "set -e; npm test; echo ok"',
  'bash -o pipefail -c "npm test | tee log"',
  `sh -c "grep 'a || true' file"`,
  'sh -c "echo a | grep b"',
])('%s can fail', (text) => {
  expect(whyCannotFail(splitCommand(text))).toBeUndefined();
});
