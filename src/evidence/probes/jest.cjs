const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { planIn, record, suiteFailure } = require('./record.cjs');

/** @typedef {import('./record.cjs').RawResult} RawResult */
/**
 * @typedef {{ testFilePath: string, displayName?: { name: string }, testExecError?: unknown,
 *   testResults: { ancestorTitles: string[], title: string, status: string }[] }} FileResult
 */
/** @typedef {Record<string, unknown>} Flags */
/** @typedef {{ runCLI(flags: Flags, projects: string[]): Promise<{ results: { testResults: FileResult[] } }> }} Core */

const RUNS_NO_TEST = ['listTests', 'showConfig', 'clearCache'];

/**
 * Every way to start jest ends in `runCLI`, which returns all the results. A reporter would replace the project's own.
 * @param {string} dir
 * @param {unknown} loaded
 * @returns {Core}
 */
function wrapCore(dir, loaded) {
  const core = /** @type {Core} */ (loaded);
  /** @type {Core['runCLI']} */
  const runCLI = async (flags, projects) => {
    if (RUNS_NO_TEST.some((flag) => flags[flag])) return core.runCLI(flags, projects);
    /** @type {FileResult[] | undefined} */
    let files;
    record(dir, 'jest', (exitCode) => ({
      tests: files?.flatMap(resultsOf) ?? [],
      finished: files !== undefined || exitCode !== 0,
    }));
    // In a copy, one failure must not hide the others.
    const outcome = await core.runCLI({ ...narrowing(dir), ...flags, ...(planIn(dir) && { bail: 0 }) }, projects);
    files = outcome.results.testResults;
    return outcome;
  };
  return new Proxy({ runCLI }, { get: (ours, key) => Reflect.get(key === 'runCLI' ? ours : core, key) });
}

/**
 * @param {string} dir
 * @returns {Flags}
 */
function narrowing(dir) {
  const skip = planIn(dir)?.skip ?? [];
  if (skip.length === 0) return {};
  const filter = join(dir, 'jest-filter.cjs');
  // Jest 30 wants paths, and earlier versions want objects. Each passes over the other kind.
  writeFileSync(
    filter,
    `const skip = new Set(require('./plan.json').skip);
module.exports = (paths) => ({ filtered: paths.filter((test) => !skip.has(test)).flatMap((test) => [test, { test }]) });`,
  );
  return { filter, passWithNoTests: true };
}

/**
 * @param {FileResult} result
 * @returns {RawResult[]}
 */
function resultsOf({ testFilePath: file, displayName, testExecError, testResults }) {
  const project = displayName ? [displayName.name] : [];
  /** @type {RawResult[]} */
  const tests = testResults.map(({ ancestorTitles, title, status }) => ({
    file,
    names: [...project, ...ancestorTitles, title],
    status: status === 'passed' || status === 'failed' ? status : 'skipped',
  }));
  return testExecError ? [...tests, suiteFailure(file, project)] : tests;
}

module.exports = { wrapCore };
