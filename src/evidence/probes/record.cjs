// What every probe shares. Probes run inside the project's own processes, on its version of Node, so they are plain
// CommonJS and use no library.

const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { delimiter, join } = require('node:path');

/** @typedef {import('../runner-output.ts').RawResult} RawResult */
/** @typedef {{ tests: RawResult[], finished: boolean, error?: string }} Results */

/**
 * Notes that a runner has started, and saves what `collect` gives when the process exits. A process that is killed
 * leaves the first note, which reads as cut short.
 * @param {string} dir
 * @param {string} runner
 * @param {(exitCode: number) => Results} collect
 */
function record(dir, runner, collect) {
  const path = join(dir, 'results', `${Date.now()}-${process.pid}-${runner.replace(/\W/g, '')}.json`);
  /** @param {() => Results} results */
  const save = (results) => {
    try {
      writeFileSync(`${path}.part`, JSON.stringify({ runner, ...results() }));
      renameSync(`${path}.part`, path);
    } catch {
      // The tests' own outcome must not depend on us.
    }
  };
  save(() => ({ tests: [], finished: false }));
  process.on('exit', (code) => save(() => collect(code)));
  hideProbes(dir);
}

/**
 * Tests get the environment that they would have had, so a runner that a test starts is not counted.
 * @param {string} dir
 */
function hideProbes(dir) {
  const { env } = process;
  /** @param {string | undefined} list */
  const withoutOurs = (list = '') => list.split(delimiter).filter((entry) => !entry.startsWith(dir));
  const cleaned = {
    PATH: withoutOurs(env.PATH).join(delimiter),
    // In a copy, this entry also keeps Python's imports out of the original.
    PYTHONPATH: planIn(dir) ? env.PYTHONPATH : withoutOurs(env.PYTHONPATH).join(delimiter),
    NODE_OPTIONS: env.NODE_OPTIONS?.replace(`--require=${JSON.stringify(join(dir, 'node.cjs'))}`, '').trim(),
    RUBYOPT: env.RUBYOPT?.replace(`-r${join(dir, 'steplamp_ruby.rb')}`, '').trim(),
  };
  for (const [name, value] of Object.entries(cleaned)) {
    if (value) env[name] = value;
    else delete env[name];
  }
}

/**
 * @param {string} dir
 * @returns {import('../install-probes.ts').CopyPlan | undefined}
 */
function planIn(dir) {
  const path = join(dir, 'plan.json');
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

/**
 * @param {string} file
 * @param {string[]} names
 * @returns {RawResult}
 */
function suiteFailure(file, names = []) {
  return { file, names: [...names, '(did not load or finish)'], status: 'failed', isSuite: true };
}

module.exports = { record, planIn, suiteFailure };
