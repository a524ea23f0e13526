import { expect, test } from 'vitest';
import { findTestedLines } from '../../src/evidence/tested-lines.ts';
import { NODE_PROJECT, nodeTest, tried } from './support.ts';

const source = (comment, sum, twice) =>
  `// ${comment}\n'use strict';\nexports.sum = (a, b) => ${sum};\n\nexports.twice = (a) => ${twice};\n`;
const BEFORE = { ...NODE_PROJECT, 'src/sum.js': source('Old', 'a - b', 'a') };
const AFTER = {
  'README.md': 'Words',
  'src/sum.js': source('New', 'a + b', 'a * 2'),
  'test/two.test.js': nodeTest("test('two', () => equal(sum(1, 2), 3));"),
};

async function linesOf(before, after, more = {}) {
  const { job } = await tried(before, after);
  const checks = [{ argv: job.argv, report: job.now }];
  const { hunks, why } = await findTestedLines({
    ...job,
    checks,
    inTurn: (_, work) => work(job.options),
    hasTime: () => true,
    ...more,
  });
  return { why, hunks: hunks.map(({ verdict, path, line }) => `${verdict} ${path}:${line}`) };
}

test('each hunk of source is noticed or not; comments, prose and tests are left out', async () => {
  expect(await linesOf(BEFORE, AFTER)).toEqual({ hunks: ['noticed src/sum.js:3', 'unnoticed src/sum.js:5'] });
});

test('a new file that no test loads is unnoticed', async () => {
  expect(await linesOf(BEFORE, { 'src/new.js': 'exports.one = 1;' })).toEqual({ hunks: ['unnoticed src/new.js:1'] });
});

test('hunks past the budget are untried, not unnoticed', async () => {
  let left = 2;
  expect(await linesOf(BEFORE, AFTER, { hasTime: () => left-- > 0 })).toEqual({
    hunks: ['noticed src/sum.js:3', 'untried src/sum.js:5'],
    why: 'the time for it ran out',
  });
});

test('nothing is called unnoticed while a test that might notice cannot run in a copy', async () => {
  const needsGit = nodeTest("test('git', () => require('fs').statSync('.git'));");
  const { hunks } = await linesOf({ ...BEFORE, 'test/git.test.js': needsGit }, AFTER);
  expect(hunks).toEqual(['noticed src/sum.js:3', 'untried src/sum.js:5']);
});

test('an exit code is enough, in any language', async () => {
  const script = (one, two) => `sub one { ${one} }\n\nsub two { ${two} }\n\n1;\n`;
  const files = { 'lib.pl': script(0, 0), 'test.pl': 'require "./lib.pl"; exit(one() != 1);' };
  const { job } = await tried(files, { 'lib.pl': script(1, 2) }, ['perl', 'test.pl']);
  const checks = [{ argv: job.argv, report: job.now }];
  const { hunks } = await findTestedLines({
    ...job,
    checks,
    inTurn: (_, work) => work(job.options),
    hasTime: () => true,
  });
  expect(hunks.map(({ verdict }) => verdict)).toEqual(['noticed', 'unnoticed']);
});
