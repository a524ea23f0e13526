import { copyFileSync, mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundle } from '../../scripts/bundle.ts';
import { inTmux } from '../support/multiplexers.ts';
import type { Row } from './main.ts';
import { CHILD, Rig } from './terminal-rig.ts';
import { type } from './terminal-scenarios.ts';

const REPO = join(import.meta.dirname, '../..');
const HIDDEN = 8;
const KEYS = 150;

/** The terminal layer with hidden workers, beside tmux with as many windows. Linux only. */
export default async function measure(): Promise<Row[]> {
  const built = mkdtempSync(join(tmpdir(), 'steplamp-bench-'));
  copyFileSync(join(REPO, 'package.json'), join(built, 'package.json'));
  symlinkSync(join(REPO, 'node_modules'), join(built, 'node_modules'));
  const [main, worker] = ['main', 'worker'].map((name) => join(REPO, `test/terminal/app/${name}.ts`));
  await bundle({ main, worker, watchdog: join(REPO, 'src/terminal/processes/watchdog.ts') }, join(built, 'dist'));

  async function run(host, role, count, scenario) {
    const rig = new Rig();
    const standIn = (name) => [process.execPath, CHILD, name, rig.dir, '0'];
    const hidden = Array.from({ length: count }, () => standIn(role));
    const starts = hidden.map((argv, n) => `start(${JSON.stringify(argv)}, { id: 'w${n}', label: 'w' })`);
    const prelude = `[start(${JSON.stringify(standIn('pane'))}), ${starts}]`;
    const ours = [
      process.execPath,
      join(built, 'dist/main.js'),
      JSON.stringify({ dir: rig.dir, prelude, sidebarWidth: 50 }),
    ];
    const theirs = inTmux(rig.dir, standIn('pane'), { argv: standIn('sidebar'), width: 50 }, hidden);
    rig.launch('direct', { argv: host === 'tmux' ? theirs : ours });
    try {
      await rig.settle();
      return await scenario(rig);
    } finally {
      await rig.close();
    }
  }

  const echo = { steplamp: [], tmux: [] };
  for (const host of ['steplamp', 'tmux', 'tmux', 'steplamp']) {
    echo[host].push(...(await run(host, 'streamer', HIDDEN, (rig) => type(rig, KEYS))));
  }
  const [, alone] = await run('steplamp', 'talker', 1, (rig) => memoryAfterBursts(rig, 1));
  const [early, late] = await run('steplamp', 'talker', HIDDEN + 1, (rig) => memoryAfterBursts(rig, HIDDEN + 1));
  rmSync(built, { recursive: true });

  const [ours, tmux] = [median(echo.steplamp), median(echo.tmux)];
  const [each, growth] = [(late - alone) / HIDDEN, (late - early) / (HIDDEN + 1)];
  return [
    {
      name: 'Echo p50, with eight hidden workers streaming',
      unit: 'ms',
      ours,
      peer: { name: 'tmux', value: tmux },
      target: 'at most 1.5× tmux',
      met: ours <= 1.5 * tmux,
    },
    {
      name: 'Memory for each hidden worker, scrollback full',
      unit: 'MB',
      ours: each,
      target: 'under 10 MB',
      met: each < 10,
    },
    { name: 'Gained by each over 100,000 more lines', unit: 'MB', ours: growth, target: 'under 1 MB', met: growth < 1 },
  ];
}

/** Each talker prints 10,000 lines a burst. Returns the memory after the fifth burst, when the heap has settled, and after the fifteenth. */
async function memoryAfterBursts(rig, talkers) {
  const readings = [];
  for (let burst = 1; burst <= 15; burst++) {
    writeFileSync(join(rig.dir, `burst-${burst}`), '');
    while (statSync(join(rig.dir, `burst-${burst}`)).size < talkers) await sleep(20);
    readings.push(rig.memoryMb());
  }
  return [readings[4], readings.at(-1)];
}

function median(values) {
  return values.toSorted((one, other) => one - other)[values.length >> 1];
}
