const { resolve } = require('node:path');
const { planIn, record, suiteFailure } = require('./record.cjs');

/** @typedef {import('node:events').EventEmitter} Emitter */
/** @typedef {import('./record.cjs').RawResult} RawResult */
/** @typedef {{ type?: string, file?: string, titlePath(): string[] }} Runnable */
/** @typedef {{ files: string[], bail(on: boolean): unknown, run(...args: unknown[]): Emitter }} Mocha */

/**
 * Called as mocha loads its first file.
 * @param {string} dir
 * @param {Emitter} rootSuite
 * @param {unknown} instance
 */
function follow(dir, rootSuite, instance) {
  const mocha = /** @type {Mocha} */ (instance);
  const { results, listen } = collector();
  /** @type {string | undefined} */
  let loading;
  rootSuite.on('pre-require', (_context, file) => {
    loading = file ? resolve(file) : undefined;
  });
  rootSuite.on('post-require', () => {
    loading = undefined;
  });
  const { run } = mocha;
  // Mocha starts its tests in a later tick, so listeners added here miss nothing.
  mocha.run = (...args) => listen(run.apply(mocha, args));
  // In a copy, one failure must not hide the others.
  if (planIn(dir)) mocha.bail(false);

  // It is going through this very list, and has taken the first.
  const skip = new Set(planIn(dir)?.skip);
  if (skip.size > 0) mocha.files.push(...mocha.files.splice(1).filter((file) => !skip.has(resolve(file))));

  record(dir, 'mocha', (exitCode) =>
    // One file that does not load keeps all the others from running.
    loading && exitCode !== 0 ? { tests: [suiteFailure(loading)], finished: false } : results(),
  );
}

/**
 * @param {string} dir
 * @param {Emitter} runner
 */
function followParallel(dir, runner) {
  const { results, listen } = collector();
  listen(runner);
  record(dir, 'mocha', results);
}

function collector() {
  /** A test can pass and then fail, as when it calls `done` twice. @type {Map<Runnable, RawResult>} */
  const tests = new Map();
  let finished = false;
  /** @type {(status: RawResult['status']) => (test: Runnable) => void} */
  const onEnd = (status) => (test) => {
    const [file, names] = [test.file ? resolve(test.file) : '', test.titlePath()];
    tests.set(test, test.type === 'hook' ? { file, names, status, isSuite: true } : { file, names, status });
  };
  return {
    results: () => ({ tests: [...tests.values()], finished }),
    /** @param {Emitter} runner */
    listen: (runner) =>
      runner
        .on('pass', onEnd('passed'))
        .on('fail', onEnd('failed'))
        .on('pending', onEnd('skipped'))
        .on('end', () => {
          finished = true;
        }),
  };
}

module.exports = { follow, followParallel };
