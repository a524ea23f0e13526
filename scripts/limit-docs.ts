import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/store/package-root.ts';
import { table } from './markdown.ts';

type Limit = [what: string, file: string, constant: string, unit: string];

const LIMITS: Limit[] = [
  ['A task', 'runtime/runs/start-run', 'LONGEST_TASK', 'characters'],
  ['A note', 'engine/decide', 'LONGEST_NOTE', 'characters'],
  ['A proof command', 'engine/argv', 'LONGEST_COMMAND', 'characters'],
  ['A chain', 'engine/chain', 'MOST_STEPS', 'steps'],
  ['A pipeline', 'store/formats/pipeline-schema', 'MOST_STEPS', 'steps'],
  ['A plan', 'store/formats/task-schema', 'MOST_TASKS', 'tasks'],
  ['A manifest, config, pipeline, role, directive or pack', 'store/formats/text-file', 'LARGEST_FILE_BYTES', 'bytes'],
  ['One YAML file', 'store/formats/yaml-file', 'MOST_ALIASES', 'aliases'],
  ['One tool call, as a hook sends it', 'agents/claude/endpoint', 'LARGEST_BODY', 'bytes'],
  ['A file in the viewer', 'app/screen/documents', 'LARGEST_DOCUMENT', 'bytes'],
  ['New or changed files in one snapshot', 'workspace/snapshot/scan', 'MOST_NEW_FILES', 'files'],
];

/** Each limit stays private to the module that enforces it, so its value is read from the source. */
export function limitDocs(): string {
  const rows = LIMITS.map(([what, file, constant, unit]) => [what, amount(readConstant(file, constant), unit)]);
  return table(['What', 'At most'], rows);
}

function readConstant(file: string, constant: string): number {
  const source = readFileSync(join(PACKAGE_ROOT, `src/${file}.ts`), 'utf8');
  const product = new RegExp(`const ${constant} = ([\\d_]+(?: \\* [\\d_]+)*);`).exec(source)?.[1];
  if (!product) throw new Error(`src/${file}.ts has no ${constant}. Say where it went in scripts/limit-docs.ts.`);
  return product.split('*').reduce((total, factor) => total * Number(factor.replaceAll('_', '')), 1);
}

function amount(value: number, unit: string): string {
  if (unit !== 'bytes') return `${value.toLocaleString('en')} ${unit}`;
  return value < 2 ** 20 ? `${value / 2 ** 10} KB` : `${value / 2 ** 20} MB`;
}
