import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { previewRewind, rewind, undo } from '../../src/runtime/runs/rewind.ts';
import { RunHandle } from '../../src/runtime/runs/run-handle.ts';
import { Store } from '../../src/store/store.ts';

// Rewinds to a step, or undoes, and kills itself at its nth change to the disk, counted from its note of what it will do.

const [step, nth] = process.argv.slice(2);
let left = Number.POSITIVE_INFINITY;
for (const name of [
  'renameSync',
  'rmSync',
  'rmdirSync',
  'mkdirSync',
  'writeFileSync',
  'appendFileSync',
  'symlinkSync',
]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (left > 1e6 && String(args[0]).endsWith('.pending.tmp')) left = Number(nth);
    if (left-- === 0) process.kill(process.pid, 'SIGKILL');
    return real(...args);
  };
}
syncBuiltinESMExports();

const store = new Store(process.cwd());
const handle = new RunHandle(new ProjectSetup(store), store.requireRun());
if (step === 'undo') await undo(handle);
else
  await rewind(
    handle,
    step,
    (await previewRewind(handle, step)).files.map(({ path }) => path),
  );
