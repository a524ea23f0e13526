const { spawn } = require('node:child_process');
const { constants } = require('node:os');
const { createInterface } = require('node:readline');

/**
 * Runs a program in this process's place, and ends as it does. With `onLine`, its standard output goes there.
 * @param {string} program
 * @param {string[]} args
 * @param {(line: string) => void} [onLine]
 */
function wrap(program, args, onLine) {
  const child = spawn(program, args, { stdio: ['inherit', onLine ? 'pipe' : 'inherit', 'inherit'] });
  if (onLine && child.stdout) createInterface({ input: child.stdout }).on('line', onLine);
  // The reader may be `head`, which stops listening.
  process.stdout.on('error', () => {});
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => {
    process.exitCode = code ?? 128 + constants.signals[signal ?? 'SIGKILL'];
  });
}

module.exports = { wrap };
