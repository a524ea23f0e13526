import { spawn } from 'node:child_process';
import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { claim, claimant, ownIdentity } from '../../src/store/claim.ts';
import { openLaunchDir, supervisorPids } from '../../src/store/launches.ts';
import { scratchDir } from '../support/scratch.ts';

test('a claim whose process id now names another process is stepped over', () => {
  const other = spawn('sleep', ['600']);
  onTestFinished(() => void other.kill());
  const name = join(scratchDir(), 'turn');
  writeFileSync(`${name}.0`, String(other.pid));
  writeFileSync(`${name}.1`, ownIdentity().replace(/^\d+-\d+/, `${other.pid}-1`));
  expect(claimant(name)).toBeUndefined();
  expect(claim(name).held).toBe(true);
  expect(readFileSync(`${name}.2`, 'utf8')).toBe(ownIdentity());
});

test('a live holder is known whatever the clock says, as after a WSL host has slept', () => {
  const dir = scratchDir();
  const name = join(dir, 'turn');
  claim(name);
  const launch = openLaunchDir(dir);
  for (const path of [`${name}.0`, launch, join(launch, 'owner')]) utimesSync(path, 1, 1);
  expect(claim(name)).toEqual({ held: false, holder: process.pid });
  expect(supervisorPids(dir)).toEqual([process.pid]);
});
