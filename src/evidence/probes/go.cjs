// Stands in for `go test`: runs it with -json, and prints what it would have printed without.

const { spawnSync } = require('node:child_process');
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { planIn, record, suiteFailure } = require('./record.cjs');
const { wrap } = require('./wrap.cjs');

/** @typedef {import('./record.cjs').RawResult} RawResult */
/** @typedef {{ Action: string, Package?: string, Test?: string, Output?: string }} GoEvent */
/** @typedef {{ hasFailed: boolean, hasPanicked: boolean, tests: Map<string, { status?: RawResult['status'], output: string }> }} Package */

/** @type {Record<string, RawResult['status'] | undefined>} */
const STATUSES = { pass: 'passed', fail: 'failed', skip: 'skipped' };
const TEST_FUNCTION = /^func ((?:Test|Example|Fuzz)\w*)\(/gm;

const [dir = '', go = '', , ...args] = process.argv.slice(2);
/** @param {string} names */
const hasFlag = (names) => args.some((arg) => new RegExp(`^--?(?:test\\.)?(?:${names})(?:=(?!false)|$)`).test(arg));
const [wantsJson, isVerbose] = [hasFlag('json'), hasFlag('v|bench')];
/** @type {Map<string, Package>} */
const packages = new Map();

if (hasFlag('c|n|h|help|list|fuzz|C')) wrap(go, ['test', ...args]);
else {
  record(dir, 'go', collect);
  wrap(go, ['test', '-json', ...narrowing(), ...args], onLine);
}

/** Leaves out the tests of the files that need not run. */
function narrowing() {
  const plan = planIn(dir);
  if (!plan || plan.skip.length === 0 || hasFlag('run')) return [];
  const skip = new Set(plan.skip);
  const wanted = [...foldersOf(['./...']).values()].flatMap((folder) =>
    [...testFilesIn(folder)].flatMap(([name, file]) => (skip.has(file) ? [] : name)),
  );
  return wanted.length > 1000 ? [] : [`-run=^(${wanted.join('|')})$`];
}

/** @param {string} line */
function onLine(line) {
  if (wantsJson) console.log(line);
  const event = parse(line);
  const { Action, Package: name, Test, Output = '' } = event;
  /** @param {string} text */
  const print = (text) => wantsJson || process.stdout.write(text);
  if (name === undefined) return void print(Output);

  const found = packages.get(name) ?? { hasFailed: false, hasPanicked: false, tests: new Map() };
  packages.set(name, found);
  // A panic ends the package, and the tests after it do not run.
  found.hasPanicked ||= Output.startsWith('panic: ');
  if (Test === undefined) {
    found.hasFailed ||= Action === 'fail';
    // A test that never ended took the package down, and its output says why.
    if (Action === 'fail' && !isVerbose) for (const test of found.tests.values()) if (!test.status) print(test.output);
    return void (isVerbose || Output !== 'PASS\n' ? print(Output) : undefined);
  }
  const test = found.tests.get(Test) ?? { output: '' };
  found.tests.set(Test, test);
  if (isVerbose) print(Output);
  else if (!Output.startsWith('=== ')) test.output += Output;
  if (!STATUSES[Action]) return;
  test.status = STATUSES[Action];
  if (Action === 'fail') print(test.output);
  test.output = '';
}

/**
 * @param {string} line
 * @returns {GoEvent}
 */
function parse(line) {
  try {
    if (line.startsWith('{')) return JSON.parse(line);
  } catch {
    // It is text that a program printed.
  }
  // Before Go 1.24, a package that does not compile is reported in plain text.
  const unbuilt = /^FAIL\s+(\S+) \[\w+ failed\]/.exec(line)?.[1];
  return { Action: unbuilt ? 'fail' : 'output', Output: `${line}\n`, ...(unbuilt && { Package: unbuilt }) };
}

/**
 * @param {number} exitCode
 * @returns {import('./record.cjs').Results}
 */
function collect(exitCode) {
  const folders = foldersOf([...packages.keys()].filter((name) => name !== 'command-line-arguments'));
  let finished = true;
  const results = [...packages].flatMap(([name, { hasFailed, hasPanicked, tests }]) => {
    const folder = folders.get(name) ?? process.cwd();
    const files = testFilesIn(folder);
    const ran = [...tests].filter(([test]) => !test.startsWith('Benchmark'));
    /** @type {RawResult[]} */
    const own = ran.map(([test, { status = 'failed' }]) => {
      const names = test.split('/');
      return { file: files.get(names[0] ?? '') ?? folder, names, status };
    });
    finished &&= hasFailed || ran.every(([, { status }]) => status);
    const isExplained = !hasPanicked && own.some(({ status }) => status === 'failed');
    return hasFailed && !isExplained ? [...own, suiteFailure(folder)] : own;
  });
  return { tests: exitCode !== 0 && packages.size === 0 ? [suiteFailure('')] : results, finished };
}

/**
 * @param {string[]} names Import paths or patterns.
 * @returns {Map<string, string>}
 */
function foldersOf(names) {
  if (names.length === 0) return new Map();
  const { stdout } = spawnSync(go, ['list', '-e', '-find', '-f', '{{.ImportPath}}\t{{.Dir}}', ...names], {
    encoding: 'utf8',
  });
  return new Map([...stdout.matchAll(/^(.+)\t(.+)$/gm)].map(([, name = '', folder = '']) => [name, folder]));
}

/**
 * The file of each test function in a folder.
 * @param {string} folder
 * @returns {Map<string, string>}
 */
function testFilesIn(folder) {
  const files = readdirSync(folder).flatMap((name) => (name.endsWith('_test.go') ? join(folder, name) : []));
  return new Map(
    files.flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(TEST_FUNCTION)].map(([, name = '']) => [name, file]),
    ),
  );
}
