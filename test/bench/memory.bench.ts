import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Memory } from '../../src/memory/memory.ts';
import { describeRecalled, recall } from '../../src/memory/recall.ts';
import { Store } from '../../src/store/store.ts';
import { labelledSets, recallRates } from '../memory/recall-set.ts';
import { pastRun } from '../memory/support.ts';
import type { Row } from './main.ts';

const RUNS = 1000;
const WORDS = `cart total rounding invoice export retry cache page limit option login token schema migration upload
  banner locale currency queue timeout webhook refund search filter index report email template session audit`.split(
  /\s+/,
);

let seed = 1;
const word = () => {
  seed = (seed * 48_271) % 2_147_483_647;
  return WORDS[seed % WORDS.length] + (seed % 7 < 4 ? '' : seed % 97);
};
const sentence = (length) => Array.from({ length }, word).join(' ');

function rateRows({ name, entries, tasks }) {
  const { drafted, scopeOnly, misled, drafter } = recallRates(entries, tasks);
  const row = (label, ours) => ({ name: label, unit: '%', ours, target: '', met: true });
  return [
    { ...row(`The entry that matters is given: ${name}`, drafted), target: '90%', met: drafted >= 90 },
    row('The same, with no guesses', scopeOnly),
    row("The same, with another task's guesses", misled),
    row('The same, to the drafter', drafter),
  ];
}

export default async function measure(): Promise<Row[]> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-bench-')));
  const env = { HOME: join(root, 'home') };
  try {
    const store = new Store(root, env);
    for (let run = 0; run < RUNS; run++) {
      const { tell, issue } = pastRun(store, `run-${run}`, {
        goal: sentence(8),
        paths: ['.', `src/${word()}/${word()}.ts`],
      });
      tell(sentence(20));
      if (run % 2) issue('lead', { type: 'note', text: sentence(25) });
    }
    const sizes = [];
    const time = (work) => {
      const started = performance.now();
      work(new Store(root, env));
      return performance.now() - started;
    };
    const recalling = (fresh) => {
      const guesses = Array.from({ length: 5 }, () => sentence(10));
      const entries = recall(new Memory(fresh), { text: sentence(15), paths: [`src/${word()}`, 'test'], guesses });
      sizes.push(Buffer.byteLength(`## From earlier runs\n${describeRecalled(entries)}\n\n`));
    };
    const first = time(recalling);
    const ours = Array.from({ length: 15 }, () => time(recalling)).sort((a, b) => a - b)[7];
    const peer = { name: 'opening each run', value: time((fresh) => fresh.runIds().map((id) => fresh.readRun(id))) };
    const bytes = Math.max(...sizes);
    return [
      { name: 'Recall, 1,000 runs and 1,500 entries, p50', unit: 'ms', ours, peer, target: '50 ms', met: ours < 50 },
      { name: 'The same, with no catalog yet', unit: 'ms', ours: first, peer, target: '', met: true },
      { name: 'Added to a brief, at most', unit: 'bytes', ours: bytes, target: '2,000', met: bytes <= 2000 },
      ...labelledSets().flatMap(rateRows),
    ];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
