import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A file may import from its own layer and from those below it, so no two layers can form a cycle. */
const LAYERS = [
  ['src/cli'],
  ['src/doctor'],
  ['src/demo'],
  ['src/app'],
  ['src/runtime'],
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

const files = ['src', 'components', 'hooks']
  .flatMap((dir) => readdirSync(dir, { recursive: true, encoding: 'utf8' }).map((name) => join(dir, name)))
  .filter((file) => /\.tsx?$/.test(file));
const faults = [
  ...files.flatMap((file) => faultsIn(file).map((fault) => `${file} ${fault}`)),
  ...findCycles().map(
    (cycle) => `These files import each other: ${cycle.join(' → ')}. Move what they share to a file of its own.`,
  ),
];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;

function faultsIn(file: string): string[] {
  if (layerOf(file) < 0) return ['is in no layer. Add its folder to scripts/check-imports.ts.'];
  return importsOf(file).flatMap((name) => {
    const why = name.startsWith('.') ? whyNotFile(file, join(dirname(file), name)) : whyNotPackage(file, name);
    return why ? `imports ${name}: ${why}.` : [];
  });
}

function importsOf(file: string): string[] {
  return [...readFileSync(file, 'utf8').matchAll(IMPORT)].map(([, named, dynamic]) => named ?? dynamic ?? '');
}

/** One cycle for each import that closes one. An import of types alone counts too. */
function findCycles(): string[][] {
  const cycles: string[][] = [];
  const visited = new Set<string>();
  function visit(file: string, path: string[]): void {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file]);
    if (visited.has(file)) return;
    visited.add(file);
    for (const name of new Set(importsOf(file).filter((each) => /^\..*\.tsx?$/.test(each))))
      visit(join(dirname(file), name), [...path, file]);
  }
  for (const file of files) visit(file, []);
  return cycles;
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
