import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { testsOf } from '../../src/evidence/report.ts';
import { runTests } from '../../src/evidence/run-tests.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

/** Toolchains find themselves through HOME. Nothing may be downloaded. */
export const ENV = { PATH: process.env.PATH, HOME: homedir(), GOPROXY: 'off', CARGO_NET_OFFLINE: 'true' };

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
