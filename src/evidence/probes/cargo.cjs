// Stands in for `cargo test`. Stable Rust has no other format, so this reads what the test harness prints.

const { existsSync, readFileSync } = require('node:fs');
const { dirname, join, resolve } = require('node:path');
const { stripVTControlCharacters } = require('node:util');
const { planIn, record, suiteFailure } = require('./record.cjs');
const { wrap } = require('./wrap.cjs');

/** @typedef {import('./record.cjs').RawResult} RawResult */
/** @typedef {{ sources: string[], tests: RawResult[], expected?: number, hasEnded: boolean, isListed: boolean }} Binary */

/** @type {Record<string, RawResult['status'] | undefined>} */
const STATUSES = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

const [dir = '', cargo = '', ...args] = process.argv.slice(2);
/** @type {Binary[]} */
const binaries = [];
/** With --nocapture, a test's output comes between its name and its result. @type {string | undefined} */
let pending;

if (args.some((arg) => /^(?:--no-run|--list|--help|-h|--(?:message-)?format(?:=.*)?)$/.test(arg))) wrap(cargo, args);
else {
  // A quiet run prints dots for names. In a copy, one binary that fails must not hide the others.
  const given = args.filter((arg) => arg !== '-q' && arg !== '--quiet');
  if (planIn(dir) && !given.includes('--no-fail-fast'))
    given.splice(given.findIndex((arg) => arg === 'test' || arg === 't') + 1, 0, '--no-fail-fast');
  record(dir, 'cargo', collect);
  // Cargo names each binary on one stream and its tests on the other, and only one pipe keeps their order.
  wrap('/bin/sh', ['-c', 'exec "$0" "$@" 2>&1', cargo, ...given], onLine);
}

/** @param {string} printed */
function onLine(printed) {
  const line = stripVTControlCharacters(printed);
  const started =
    /^ +(?:Running (?:.* \((.+)\)|`(?:.*? )??(\/\S+\/deps\/\w+-[\da-f]{16})(?: .*)?`)|Doc-tests \S+)$/.exec(line);
  if (started && !/\b(?:rustc|rustdoc|clippy-driver) /.test(line))
    binaries.push({ sources: sourcesOf(started[1] ?? started[2]), tests: [], hasEnded: false, isListed: false });
  const binary = binaries.at(-1);
  (binary && !started && !/^error/.test(line) ? process.stdout : process.stderr).write(`${printed}\n`);
  if (!binary) return;

  const count = /^running (\d+) tests?$/.exec(line)?.[1];
  // Since the 2024 edition, one crate's doc tests may come in two batches.
  if (count && (binary.expected === undefined || binary.hasEnded))
    Object.assign(binary, { expected: (binary.expected ?? 0) + Number(count), hasEnded: false, isListed: false });
  if (line.startsWith('test result: ')) binary.hasEnded = true;
  // What follows is the output of tests, which could look like anything.
  if (line === 'failures:' || line === 'successes:') binary.isListed = true;
  if (binary.isListed || binary.hasEnded) return;

  const [, name = pending, rest = line] = /\btest (.+?) \.\.\. (.*)$/.exec(line) ?? [];
  const status = STATUSES[/^(ok|FAILED|ignored)(?:$|, | <)/.exec(rest)?.[1] ?? ''];
  pending = status ? undefined : name;
  if (name && status) binary.tests.push({ ...locate(name, binary.sources), status });
}

/**
 * The source files of a test binary, its root first, from the list that rustc writes beside it.
 * @param {string | undefined} binary
 */
function sourcesOf(binary) {
  const list = binary && existsSync(`${binary}.d`) ? readFileSync(`${binary}.d`, 'utf8') : '';
  return [...list.matchAll(/^(.+\.rs):$/gm)].map(([, path = '']) => fromWorkspace(path.replaceAll('\\ ', ' ')));
}

/**
 * Cargo gives paths from the workspace's root, which is here or above.
 * @param {string} path
 */
function fromWorkspace(path) {
  const manifest = /--manifest-path[= ](\S+)/.exec(args.join(' '))?.[1];
  for (let folder = resolve(dirname(manifest ?? '.')); ; folder = dirname(folder)) {
    if (existsSync(resolve(folder, path))) return resolve(folder, path);
    if (folder === dirname(folder)) return '';
  }
}

/**
 * @param {string} name
 * @param {string[]} sources
 */
function locate(name, sources) {
  // A doc test is named by its line, which every edit above it would change.
  const [, docFile, item] = /^(.+\.\w+) - (.*?) ?\(line \d+\)/.exec(name) ?? [];
  if (docFile) return { file: fromWorkspace(docFile), names: [`${item} (doc test)`.trim()] };
  const [root = ''] = sources;
  const names = name.replace(/ - should panic$/, '').split('::');
  for (let depth = names.length - 1; depth > 0; depth--) {
    const module = join(dirname(root), ...names.slice(0, depth));
    const file = [`${module}.rs`, join(module, 'mod.rs')].find((path) => sources.includes(path));
    if (file) return { file, names };
  }
  return { file: root, names };
}

/**
 * @param {number} exitCode
 * @returns {import('./record.cjs').Results}
 */
function collect(exitCode) {
  const tests = binaries.flatMap((binary) => binary.tests);
  const isUnexplained = exitCode !== 0 && !tests.some(({ status }) => status === 'failed');
  const isGarbled = binaries.some(({ hasEnded, expected, tests }) => hasEnded && expected !== tests.length);
  return {
    tests: isUnexplained ? [...tests, suiteFailure('')] : tests,
    finished: exitCode !== 0 || binaries.every(({ expected, hasEnded }) => hasEnded || expected === undefined),
    ...(isGarbled && { error: "the tests' own output is mixed into cargo's" }),
  };
}
