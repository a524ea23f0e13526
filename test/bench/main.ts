import { readdirSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';

export interface Row {
  name: string;
  unit: string;
  ours: number;
  peer?: { name: string; value: number };
  target: string;
  met: boolean;
}

const SUFFIX = '.bench.ts';
const available = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !available.includes(name));
if (unknown.length > 0) {
  console.error(`No benchmark is named ${unknown.join(' or ')}. Choose from: ${available.join(', ')}.`);
  process.exit(1);
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}`);
for (const name of asked.length > 0 ? asked : available) {
  console.log(`\n## ${name} (load ${loadavg()[0].toFixed(1)})\n`);
  const { default: measure } = await import(`./${name}${SUFFIX}`);
  const rows: Row[] = await measure();
  console.log('| Measure | steplamp | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|');
  for (const row of rows) console.log(`| ${cellsOf(row).join(' | ')} |`);
}

function cellsOf({ name, unit, ours, peer, target, met }: Row) {
  return [
    name,
    `${rounded(ours)} ${unit}`,
    peer ? `${peer.name} ${rounded(peer.value)} ${unit}` : '',
    peer?.value ? `${rounded(ours / peer.value)}×` : '',
    target,
    target && (met ? 'yes' : '**no**'),
  ];
}

function rounded(value) {
  return value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
}
