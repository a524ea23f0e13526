import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { Refusal } from '../../src/engine/errors.ts';
import { isOpen } from '../../src/engine/steps.ts';
import { Store } from '../../src/store/store.ts';

// Writes notes, asks and decides gates, and passes steps, until it kills itself at a given change to the disk.

const [name, lives, tearAt] = process.argv.slice(2);
const store = new Store(process.cwd());
const id = store.requireRun();
const acknowledge = (line) => fs.writeSync(1, `${line}\n`);

let left = Number(lives);
for (const method of ['writeFileSync', 'linkSync', 'rmSync', 'appendFileSync', 'truncateSync', 'renameSync']) {
  const real = fs[method];
  fs[method] = (...args) => {
    if (--left !== 0) return real(...args);
    // A write may be cut at any byte, or be whole and not yet acknowledged.
    if (method === 'appendFileSync') real(args[0], args[1].slice(0, Math.round(args[1].length * Number(tearAt))));
    process.kill(process.pid, 'SIGKILL');
  };
}
syncBuiltinESMExports();

function move(count) {
  const { steps, gates, decisions, tree } = store.readRun(id);
  const [gate] = gates;
  const step = steps.find(isOpen).id;
  if (count % 2 === 0) return [`note ${name}.${count}`, { type: 'note', text: `${name}.${count}` }];
  if (gate)
    return [
      `gate ${gate.id}`,
      { type: 'decide', gate: gate.id, hash: gate.hash, keyword: 'APPROVE', note: '', via: 'cli', tree },
    ];
  if (decisions.length < Number(step)) return ['asked', { type: 'ask', step, question: 'Go on?', recommended: 'Yes' }];
  return [`step ${step}`, { type: 'advance', step, tree }];
}

for (let count = 0; ; count++) {
  const [line, command] = move(count);
  try {
    store.issueToRun(id, 'person', command);
    acknowledge(line);
  } catch (error) {
    const lostTheRace =
      error instanceof Refusal && /was decided|not the active step|cannot be skipped/.test(error.message);
    if (!lostTheRace) throw error;
  }
}
