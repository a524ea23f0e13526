import { isInstalled } from '../support/multiplexers.ts';
import type { Row } from './main.ts';
import { Rig } from './terminal-rig.ts';
import {
  atRest,
  busySidebar,
  firstPrompt,
  flood,
  guardedAtRest,
  haltInFlood,
  idle,
  lastWrite,
  streaming,
} from './terminal-scenarios.ts';

const ALL = ['steplamp', 'tmux', 'zellij'];
/** Which hosts each scenario runs on, and for how many interleaved rounds. */
const PLAN = [
  { scenario: flood, hosts: ALL, rounds: 5 },
  { scenario: idle, hosts: ALL, rounds: 3 },
  { scenario: streaming, hosts: ALL, rounds: 3 },
  { scenario: busySidebar, hosts: ALL, rounds: 3 },
  { scenario: haltInFlood, hosts: ['steplamp'], rounds: 3 },
  { scenario: lastWrite, hosts: ['steplamp'], rounds: 9 },
  { scenario: atRest, hosts: ALL, rounds: 1 },
  { scenario: guardedAtRest, hosts: ['guarded'], rounds: 1 },
  { scenario: firstPrompt, hosts: ['direct', 'guarded', ...ALL], rounds: 7 },
];
/** `ratio` is the most that steplamp may take of tmux's figure, and `limit` the most that it may take at all. */
const MEASURES = [
  { key: 'flood', name: '20 MB flood', unit: 's', ratio: 0.5 },
  { key: 'echoIdle', name: 'Echo p50, idle', unit: 'ms', ratio: 1.3 },
  { key: 'echoStreaming', name: 'Echo p50, streaming', unit: 'ms', ratio: 1.3 },
  { key: 'echoBusySidebar', name: 'Echo p99, sidebar changing at 10 Hz', unit: 'ms', ratio: 2, quantile: 0.99 },
  { key: 'bytesStreaming', name: 'Bytes sent while streaming', unit: 'kB/s', ratio: 0.7 },
  { key: 'cpuStreaming', name: 'CPU while streaming, warm', unit: '%', ratio: 1.5 },
  { key: 'haltInFlood', name: 'Halt key to stopped program in a flood, p99', unit: 'ms', limit: 2, quantile: 0.99 },
  { key: 'lastWrite', name: 'Halt key to last write of a detached process, p50', unit: 'ms', limit: 10 },
  { key: 'cpuIdle', name: 'CPU at rest', unit: '%', limit: 0.1 },
  { key: 'memory', name: 'Memory at rest', unit: 'MB', limit: 100 },
  { key: 'growth', name: 'Memory gained in 15 s at rest', unit: 'MB', limit: 0.5 },
  { key: 'cpuGuarded', name: 'CPU at rest, guarding Claude', unit: '%', limit: 0.1 },
  { key: 'memoryGuarded', name: 'Memory at rest, guarding Claude', unit: 'MB', limit: 100 },
];

/** Linux only. `TERMINAL_SCENARIOS=flood,idle` runs just those. */
export default async function measure(): Promise<Row[]> {
  if (!isInstalled('tmux')) throw new Error('The terminal benchmark compares with tmux. Install it first.');
  const hasZellij = isInstalled('zellij');
  if (!hasZellij) console.log('zellij is not on the PATH, so it is left out.\n');
  const samples = {};
  const chosen = process.env.TERMINAL_SCENARIOS?.split(',');
  for (const { scenario, rounds, ...plan } of PLAN.filter((entry) => chosen?.includes(entry.scenario.name) ?? true)) {
    const hosts = plan.hosts.filter((host) => host !== 'zellij' || hasZellij);
    for (let round = 0; round < rounds; round++) {
      for (const host of round % 2 ? hosts.toReversed() : hosts) {
        const rig = new Rig();
        const results = await scenario(rig, host).finally(() => rig.close());
        for (const [key, value] of Object.entries(results)) {
          samples[key] ??= {};
          samples[key][host] = [samples[key][host] ?? [], value].flat();
        }
      }
    }
  }
  return [
    ...MEASURES.flatMap((measure) => (samples[measure.key] ? rowsOf(measure, samples[measure.key]) : [])),
    ...(samples.firstPrompt ? startUpRows(samples.firstPrompt) : []),
  ];
}

function rowsOf({ name, unit, ratio, limit, quantile = 0.5 }, byHost): Row[] {
  const figure = (host) => byHost[host] && quantileOf(byHost[host], quantile);
  const [ours = figure('guarded'), tmux, zellij] = ALL.map(figure);
  const target = ratio ? `at most ${ratio}× tmux` : `under ${limit} ${unit}`;
  const row = { name, unit, ours, target, met: ratio ? ours <= ratio * tmux : ours < limit };
  if (tmux === undefined) return [row];
  const peers = Object.entries({ tmux, zellij }).filter(([, value]) => value !== undefined);
  return peers.map(([peer, value]) => ({ ...row, peer: { name: peer, value } }));
}

function startUpRows({ direct, guarded, ...byHost }): Row[] {
  const added = (times) => times.map((time) => time - quantileOf(direct, 0.5));
  const delays = Object.fromEntries(Object.entries(byHost).map(([host, times]) => [host, added(times)]));
  const measure = (how) => ({ name: `Delay before Claude's first prompt, ${how}`, unit: 'ms', limit: 150 });
  return [...rowsOf(measure('wrapped'), delays), ...rowsOf(measure('guarded'), { guarded: added(guarded) })];
}

function quantileOf(values, quantile) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * quantile))];
}
