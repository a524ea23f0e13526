import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { scratchDir, until } from './scratch.ts';

// It ends by itself once its folder has gone.
const PROGRAM = `const fs = require('fs');
if (process.argv[2] === '--detach') {
  require('child_process').spawn(process.execPath, [__filename], { detached: true, stdio: 'ignore' }).unref();
} else {
  fs.writeFileSync(__dirname + '/pid', String(process.pid));
  setInterval(() => {
    fs.appendFileSync(__dirname + '/count', '.');
    if (!fs.existsSync(__dirname + '/finish')) return;
    console.log('counted to the end');
    process.exit();
  }, 20);
}`;

/** A program that keeps appending to a file outside the project. With `--detach` it leaves its parent and session. */
export function scratchCounter() {
  const dir = scratchDir({ 'counter.cjs': PROGRAM });
  const count = () => (existsSync(join(dir, 'count')) ? statSync(join(dir, 'count')).size : 0);
  const state = () =>
    spawnSync('ps', ['-o', 'stat=', '-p', readFileSync(join(dir, 'pid'), 'utf8')], { encoding: 'utf8' }).stdout.trim();
  const isFrozen = () => state().startsWith('T');
  return {
    command: `node ${join(dir, 'counter.cjs')}`,
    isFrozen,
    isGone: () => /^(Z|$)/.test(state()),
    finish: () => writeFileSync(join(dir, 'finish'), ''),
    async goesOn() {
      const before = count();
      await until(() => count() > before);
    },
    async isStill() {
      await until(isFrozen);
      const before = count();
      await setTimeout(200);
      expect(count()).toBe(before);
    },
  };
}
