const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { fileURLToPath } = require('node:url');
const { planIn, record, suiteFailure } = require('./record.cjs');

/** @typedef {import('./record.cjs').Results} Results */
/** @typedef {import('node:events').EventEmitter} Stream */
/**
 * @typedef {{ name: string, nesting: number, file?: string, skip?: unknown, todo?: unknown,
 *   details?: { type?: string, error?: { failureType?: string } } }} TestEvent
 */

const RUNNER = 'node:test';

/**
 * `node --test` itself. Its children do the recording, and there may be none.
 * @param {string} dir
 */
function followParent(dir) {
  const note = JSON.stringify({ runner: RUNNER, tests: [], finished: true });
  try {
    writeFileSync(join(dir, 'results', `${Date.now()}-${process.pid}.json`), note);
  } catch {
    // The tests' own outcome must not depend on us.
  }
}

/**
 * One file of `node --test`.
 * @param {string} dir
 * @param {(claim: import('./node.cjs').Claim) => void} onFirstEvent
 */
function followFile(dir, onFirstEvent) {
  const file = process.argv[1] ?? '';
  if (planIn(dir)?.skip.includes(file)) process.exit(0);
  /** @type {Results | undefined} */
  let results;
  let hasRunOut = false;
  process.on('beforeExit', () => {
    hasRunOut = true;
  });
  onFirstEvent((emitter) => {
    if (emitter.constructor?.name === 'TestsStream') results = listen(emitter, file);
    return results !== undefined;
  });
  record(dir, RUNNER, (exitCode) => {
    const { tests, finished } = results ?? asPlainScript(file, exitCode, hasRunOut);
    const isUnexplained = exitCode !== 0 && !tests.some(({ status }) => status === 'failed');
    return { tests: isUnexplained ? [...tests, suiteFailure(file)] : tests, finished: finished || exitCode !== 0 };
  });
}

/**
 * Node counts any file that it runs as a test, even an empty one or a helper. We count it if it asserts something.
 * @param {string} file
 * @param {number} exitCode
 * @param {boolean} hasRunOut
 * @returns {Results}
 */
function asPlainScript(file, exitCode, hasRunOut) {
  const text = readFileSync(file, 'utf8');
  if (text.includes('node:test')) return { tests: [], finished: hasRunOut };
  const asserts = /\b(?:assert|expect|throw)\b/.test(text) && !/\bexports?\b/.test(text);
  const status = exitCode === 0 ? 'passed' : 'failed';
  return { tests: asserts ? [{ file, names: [], status }] : [], finished: hasRunOut || /\.exit\(/.test(text) };
}

/**
 * A test file that is run directly, or a program that calls `run()`.
 * @param {string} dir
 * @param {Stream} stream
 */
function followStream(dir, stream) {
  const results = listen(stream);
  record(dir, RUNNER, () => results);
}

/**
 * @param {Stream} stream
 * @param {string} [ownFile] Events name the file that called `test()`, which may be a helper.
 * @returns {Results} It fills as the tests run.
 */
function listen(stream, ownFile) {
  /** @type {Results} */
  const results = { tests: [], finished: false };
  /** @type {string[]} */
  const open = [];

  /** @type {(status: 'passed' | 'failed') => (event: TestEvent) => void} */
  const onEnd =
    (status) =>
    ({ name, nesting, file: given = process.argv[1] ?? '', skip, todo, details }) => {
      const file = ownFile ?? (given.startsWith('file:') ? fileURLToPath(given) : given);
      const names = [...open.slice(0, nesting), name];
      if (skip !== undefined || todo !== undefined) results.tests.push({ file, names, status: 'skipped' });
      else if (details?.type !== 'suite') results.tests.push({ file, names, status });
      else if (status === 'failed' && details.error?.failureType !== 'subtestsFailed')
        results.tests.push(suiteFailure(file, names));
    };
  stream.on('test:start', (/** @type {TestEvent} */ { name, nesting }) => open.splice(nesting, open.length, name));
  stream.on('test:pass', onEnd('passed'));
  stream.on('test:fail', onEnd('failed'));
  stream.on('test:plan', (/** @type {TestEvent} */ { nesting }) => {
    results.finished ||= nesting === 0;
  });
  return results;
}

module.exports = { followParent, followFile, followStream };
