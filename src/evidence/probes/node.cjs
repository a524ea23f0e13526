// Loaded into every Node process of a command. It does nothing until it sees a test runner start.

const { ChildProcess } = require('node:child_process');
const { delimiter, join } = require('node:path');
const { EventEmitter } = require('node:events');
const Module = require('node:module');
const { isMainThread } = require('node:worker_threads');

/** @param {string} dir */
function install(dir) {
  if (!isMainThread) return;
  const flags = process.execArgv.join(' ');
  if (process.env.NODE_TEST_CONTEXT) require('./node-test.cjs').followFile(dir, onFirstEvent);
  else if (/(?:^| )--test(?: |$)/.test(flags) && !/test-isolation[= ]none/.test(flags))
    require('./node-test.cjs').followParent(dir);
  else if (/(?:^|\/)vitest(?:\.m?js)?$/.test(process.argv[1] ?? '')) require('./vitest.cjs').follow(dir);
  else {
    keepShimsFirst(join(dir, 'bin'));
    awaitRunner(dir);
  }
}

/**
 * Yarn and version managers put their own `node` in front of our shims. Each shim passes on to the next program on PATH,
 * so moving them to the front again changes nothing else.
 * @param {string} bin
 */
function keepShimsFirst(bin) {
  const prototype = /** @type {{ spawn(options: { envPairs?: string[] }): unknown }} */ (
    /** @type {unknown} */ (ChildProcess.prototype)
  );
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const envPairs = options.envPairs?.map((pair) => {
      const folders = pair.startsWith('PATH=') ? pair.slice('PATH='.length).split(delimiter) : [];
      return folders.includes(bin)
        ? `PATH=${[bin, ...folders.filter((folder) => folder !== bin)].join(delimiter)}`
        : pair;
    });
    return spawn.call(this, Object.assign(options, { envPairs }));
  };
}

/** @param {string} dir */
function awaitRunner(dir) {
  onFirstEvent((emitter, type, args) => {
    const kind = emitter.constructor?.name;
    if (kind === 'TestsStream') require('./node-test.cjs').followStream(dir, emitter);
    else if (kind === 'Suite' && type === 'pre-require') require('./mocha.cjs').follow(dir, emitter, args[2]);
    else if (kind === 'ParallelBufferedRunner' && type === 'start') require('./mocha.cjs').followParallel(dir, emitter);
    else return false;
    return true;
  });

  const loader = /** @type {{ _load(request: string, ...rest: unknown[]): unknown }} */ (
    /** @type {unknown} */ (Module)
  );
  const load = loader._load;
  loader._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return request === '@jest/core' ? require('./jest.cjs').wrapCore(dir, loaded) : loaded;
  };
}

/** @typedef {(emitter: EventEmitter, type: string | symbol, args: unknown[]) => boolean} Claim */

/**
 * Shows each event to `claim`, before its listeners, until that returns true. Neither node:test nor mocha takes a second
 * reporter from the environment, but both announce their tests as events.
 * @param {Claim} claim
 */
function onFirstEvent(claim) {
  const { emit } = EventEmitter.prototype;
  let isClaimed = false;
  /** @type {(this: EventEmitter, type: string | symbol, ...args: unknown[]) => boolean} */
  const watch = function (type, ...args) {
    if (!isClaimed && (type === 'start' || type === 'pre-require' || String(type).startsWith('test:'))) {
      isClaimed = claim(this, type, args);
      if (isClaimed && EventEmitter.prototype.emit === watch) EventEmitter.prototype.emit = emit;
    }
    return emit.call(this, type, ...args);
  };
  EventEmitter.prototype.emit = watch;
}

module.exports = { install };
