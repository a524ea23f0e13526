import { rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { runApprovedTests } from '../../src/evidence/approved-tests.ts';
import { runNewTestsOnOldSource } from '../../src/evidence/fixed-tests.ts';
import { testsOf } from '../../src/evidence/report.ts';
import { runTests } from '../../src/evidence/run-tests.ts';
import { runCommand } from '../../src/workspace/run-command.ts';
import { REPO, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from '../workspace/support.ts';

/** Toolchains find themselves through HOME. Nothing may be downloaded. */
export const ENV = {
  PATH: `${join(REPO, 'node_modules/.bin')}:${process.env.PATH}`,
  HOME: homedir(),
  GOPROXY: 'off',
  CARGO_NET_OFFLINE: 'true',
};

export function optionsFor(extra = {}) {
  return { env: ENV, logPath: join(scratchDir(), 'log'), timeoutMs: 170_000, ...extra };
}

/** A project that can use this repository's jest, mocha and vitest. */
export function withRunners(files) {
  const root = scratchDir(files);
  symlinkSync(join(REPO, 'node_modules'), join(root, 'node_modules'));
  return root;
}

export const scripts = (test, more = {}) => JSON.stringify({ scripts: { test }, ...more });

/** Runs a shell line, and lists each result as `status id`. */
export async function run(root, line, extra = {}) {
  const result = await runTests(['sh', '-c', line], { ...optionsFor(extra), cwd: root });
  return { ...result, lines: linesOf(result.report) };
}

export const linesOf = (report) =>
  testsOf(report)
    .map(({ status, id }) => `${status} ${id}`)
    .sort();

export const SUM = 'exports.sum = (a, b) => a - b;\n';
export const nodeTest = (body) =>
  `const { test } = require('node:test');\nconst { equal } = require('node:assert');\nconst { sum } = require('../src/sum.js');\n${body}`;
export const NODE_PROJECT = {
  'package.json': scripts('node --test'),
  'src/sum.js': SUM,
  'test/sum.test.js': nodeTest("test('adds zero', () => {\n  equal(sum(1, 0), 1);\n});\n"),
  'test/other.test.js': nodeTest("test('other', () => {});\n"),
};

/** Runs a command before and after an edit, in which `undefined` removes a file. `runs` lists each later command. */
export async function tried(files, edit, argv = ['npm', 'test'], env = ENV) {
  const root = scratchRepo({ '.gitignore': 'node_modules\n__pycache__\n', ...files });
  const { workspace, start: from } = await watch(root);
  const check = async () => (await runTests(argv, { ...optionsFor({ env }), cwd: root })).report;
  const before = await check();
  for (const [path, text] of Object.entries(typeof edit === 'function' ? edit(root) : edit)) {
    if (text === undefined) rmSync(join(root, path));
    else writeFiles(root, { [path]: text });
  }
  const [to, now, runs] = [await workspace.snapshot(), await check(), []];
  const run = (words, options) => runs.push(words) && runCommand(words, options);
  const job = { workspace, argv, from, to, before, now, options: optionsFor({ env, run }) };
  return { root, job, runs, approved: () => runApprovedTests(job), fixed: () => runNewTestsOnOldSource(job) };
}
