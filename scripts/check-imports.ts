import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A file may import from its own layer and from those below it, so no two layers can form a cycle. */
const LAYERS = [
  ['src/cli'],
  ['src/doctor'],
  ['src/demo'],
  ['src/app', 'src/runtime'],
  // One layer: components call the hooks, and the hooks use the components' state and helpers.
  ['components', 'hooks'],
  ['src/agents'],
  ['src/plugins'],
  ['src/view'],
  ['src/memory'],
  ['src/evidence'],
  ['src/workspace'],
  ['src/store'],
  ['src/terminal'],
  ['src/judge'],
  ['src/engine'],
];

const PURE_PACKAGES = ['node:crypto', 'node:path', 'picomatch', 'unbash'];
const UI_PACKAGES = /^(?:ink|react)\b/;
const IMPORT = /^(?:import |(?:import|export|\}).* from )'([^']+)'|\bimport\('([^']+)'\)/gm;

const faults = ['src', 'components', 'hooks']
  .flatMap((dir) => readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((name) => join(dir, name)))
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) => faultsIn(file).map((fault) => `${file} ${fault}`));
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;

function faultsIn(file: string): string[] {
  if (layerOf(file) < 0) return ['is in no layer. Add its folder to scripts/check-imports.ts.'];
  const names = [...readFileSync(file, 'utf8').matchAll(IMPORT)].map(([, named, dynamic]) => named ?? dynamic ?? '');
  return names.flatMap((name) => {
    const why = name.startsWith('.') ? whyNotFile(file, join(dirname(file), name)) : whyNotPackage(file, name);
    return why ? `imports ${name}: ${why}.` : [];
  });
}

function whyNotFile(file: string, target: string): string | undefined {
  if (!/\.tsx?$/.test(target)) return undefined;
  if (layerOf(target) < layerOf(file)) return 'that layer is above it';
  return isUi(target) && !isUi(file) && !file.startsWith('src/cli/') ? 'only the CLI mounts the screen' : undefined;
}

function whyNotPackage(file: string, name: string): string | undefined {
  if (file.startsWith('src/engine/') && !PURE_PACKAGES.includes(name)) return 'the engine has no I/O and no UI';
  return UI_PACKAGES.test(name) && !isUi(file) ? 'only components and hooks draw' : undefined;
}

function layerOf(file: string): number {
  return LAYERS.findIndex((folders) => folders.some((folder) => file.startsWith(`${folder}/`)));
}

function isUi(file: string): boolean {
  return layerOf(file) === layerOf('components/');
}
