import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Argv } from '../../engine/manifest.ts';
import { ifReadable, readProjectText } from '../disk.ts';

/** For each language, its lockfiles and what installs from them without changing them. The first that exists counts. */
const INSTALLERS: [lockfile: string, command: string][][] = [
  [
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
    ['yarn.lock', 'yarn install --frozen-lockfile'],
    ['bun.lock', 'bun install --frozen-lockfile'],
    ['bun.lockb', 'bun install --frozen-lockfile'],
    ['package-lock.json', 'npm ci'],
    ['npm-shrinkwrap.json', 'npm ci'],
  ],
  [
    ['uv.lock', 'uv sync --frozen'],
    ['poetry.lock', 'poetry install'],
    ['pdm.lock', 'pdm sync'],
    ['Pipfile.lock', 'pipenv sync --dev'],
  ],
  [['Gemfile.lock', 'bundle install']],
  [['composer.lock', 'composer install']],
  [['mix.lock', 'mix deps.get']],
];

/** What makes a fresh checkout ready to test. Cargo, Go and Gradle fetch what they need by themselves. */
export function findSetupCommands(root: string): Argv[] {
  const folders = (ifReadable(() => readdirSync(root, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory() && /^\w[\w.-]*$/.test(entry.name))
    .map(({ name }) => name)
    .filter((name) => !/^(?:node_modules|vendor|deps|examples?|docs|tests?|fixtures)$/.test(name));
  return INSTALLERS.flatMap((choices): Argv[] => {
    const own = installerIn(root, choices);
    if (own) return [own.split(' ')];
    return folders.sort().flatMap((name) => {
      const command = installerIn(join(root, name), choices);
      return command ? [['sh', '-c', `cd ${name} && ${command}`]] : [];
    });
  });
}

function installerIn(dir: string, choices: [string, string][]): string | undefined {
  const [lockfile, command] = choices.find(([name]) => existsSync(join(dir, name))) ?? [];
  const isModernYarn = lockfile === 'yarn.lock' && readProjectText(join(dir, lockfile))?.includes('\n__metadata:');
  return isModernYarn ? 'yarn install --immutable' : command;
}
