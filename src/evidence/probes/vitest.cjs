const { realpathSync } = require('node:fs');
const Module = require('node:module');
const { dirname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { planIn, record, suiteFailure } = require('./record.cjs');

/** @typedef {import('./record.cjs').RawResult} RawResult */
/** @typedef {{ name: string, mode: string, tasks?: Task[], result?: { state: string, errors?: unknown[] } }} Task */
/** @typedef {Task & { filepath: string, projectName?: string }} File */
/** @typedef {{ state: { getFiles(): File[] } }} Vitest */
/** @typedef {{ ctx: Vitest, sort(files: { moduleId?: string }[]): unknown, onInit?(vitest: Vitest): unknown }} Plugin */
/** @typedef {{ prototype: Plugin }} PluginClass */

/**
 * A reporter on the command line would replace the project's own. So we wait for vitest to hand itself to its sequencer
 * or to a reporter, and read its state when it exits.
 * @param {string} dir
 */
function follow(dir) {
  if (['list', 'bench', 'init'].includes(process.argv[2] ?? '')) return;
  const { runMain } = Module;
  Module.runMain = (...args) =>
    void hook(dir)
      .catch(() => {})
      .then(() => runMain(...args));
}

/** @param {string} dir */
async function hook(dir) {
  const manifest = Module.createRequire(realpathSync(process.argv[1] ?? '')).resolve('vitest/package.json');
  /** @param {string} name */
  const load = (name) => import(pathToFileURL(join(dirname(manifest), 'dist', name)).href);
  /** @type {{ BaseSequencer: PluginClass, ReportersMap?: Record<string, PluginClass> }} */
  const { BaseSequencer, ReportersMap = {} } = {
    ...(await load('reporters.js').catch(() => {})),
    ...(await load('node.js')),
  };

  let isFollowed = false;
  /** @param {Vitest} vitest */
  const found = (vitest) => {
    if (isFollowed) return;
    isFollowed = true;
    record(dir, 'vitest', (exitCode) => {
      const files = vitest.state.getFiles();
      return {
        tests: files.flatMap((file) => resultsOf(file, file.filepath, file.projectName ? [file.projectName] : [])),
        finished: exitCode !== 0 || files.every(({ result }) => result?.state !== 'run' && result?.state !== 'queued'),
      };
    });
  };

  const skip = new Set(planIn(dir)?.skip);
  const { sort } = BaseSequencer.prototype;
  BaseSequencer.prototype.sort = function (files) {
    found(this.ctx);
    return sort.call(
      this,
      files.filter(({ moduleId = '' }) => !skip.has(moduleId)),
    );
  };
  for (const { prototype } of Object.values(ReportersMap)) {
    const { onInit } = prototype;
    prototype.onInit = function (vitest) {
      found(vitest);
      return onInit?.call(this, vitest);
    };
  }
}

/**
 * @param {Task} suite
 * @param {string} file
 * @param {string[]} above
 * @returns {RawResult[]}
 */
function resultsOf(suite, file, above) {
  /** @type {RawResult[]} */
  const tests = (suite.tasks ?? []).flatMap((task) => {
    const names = [...above, task.name];
    if (task.tasks) return resultsOf(task, file, names);
    const state = task.result?.state;
    // The tests behind a failed hook are marked as skipped, though nobody chose to skip them.
    const hasFailed = state === 'fail' || (state !== 'pass' && suite.result?.errors?.length);
    return { file, names, status: hasFailed ? 'failed' : state === 'pass' ? 'passed' : 'skipped' };
  });
  const isUnexplained = suite.result?.state === 'fail' && !tests.some(({ status }) => status === 'failed');
  return isUnexplained ? [...tests, suiteFailure(file, above)] : tests;
}

module.exports = { follow };
