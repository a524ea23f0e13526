import { join } from 'node:path';
import type { Argv } from '../engine/manifest.ts';
import { readProjectText } from '../workspace/disk.ts';
import type { Versions } from '../workspace/snapshot/history.ts';
import { importsBefore, importsNow, RUBY } from './imports.ts';
import { PROBE_SOURCES } from './install-probes.ts';
import type { Clone } from './needed-files.ts';
import { committableFiles, repositoriesOf } from './repositories.ts';

const LISTS = ['*Gemfile*', '*.gemfile', '*gems.rb', '*gems.locked', '*.gemspec'];
/** `gem 'a'`, `add_dependency 'a'`, a gemspec's own `name = 'a'`, and a line of a lock file. */
const DECLARATION = /^[^#\n]*?\b(?:gem|add_\w*dependency|name *=)[ (]+(?:['"]|%q\W)([\w.-]+)|^ {4}([\w.-]+) \(\d/gm;

/**
 * The installed gems that the change starts to require, and that nothing in the project asks for. `programs` are those
 * of the checks, whose gems the project needed already. `outputOf` runs a command as a check is run.
 */
export async function undeclaredGems(
  root: string,
  changes: Versions[],
  programs: string[],
  outputOf: (argv: Argv) => Promise<string>,
): Promise<string[]> {
  const now = importsNow(RUBY, changes);
  const folders = new Set([...now.keys()].map((feature) => feature.replace(/\/.*/, '')));
  const before = await importsBefore(root, RUBY, changes, [...folders]);
  const added = [...now.keys()].filter((feature) => !before.has(feature));
  if (added.length === 0) return [];
  const repositories = await repositoriesOf(
    root,
    added.flatMap((feature) => now.get(feature) ?? []),
  );
  const sources = await committableFiles(repositories, ['*.rb']);
  const isOwn = (feature: string): boolean =>
    [root, '/lib', '/test', '/spec'].some((folder) => sources.some((path) => path.endsWith(`${folder}/${feature}.rb`)));
  const foreign = added.filter((feature) => !isOwn(feature));
  if (repositories.length === 0 || foreign.length === 0) return [];

  const output = await outputOf(['ruby', join(PROBE_SOURCES, 'steplamp_gems.rb'), ...foreign, ...before]);
  const held = [...output.matchAll(/^gem (\S+) (.+)/gm)].map(([, feature = '', names = '']) => ({
    feature,
    gems: names.split(' '),
  }));
  // A script can declare its own gems, with `bundler/inline`.
  const lists = [
    ...(await committableFiles(repositories, LISTS)),
    ...foreign.flatMap((each) => now.get(each) ?? []).map((path) => join(root, path)),
  ];
  const declarations = lists.flatMap((path) => [...(readProjectText(path) ?? '').matchAll(DECLARATION)]);
  const provided = new Set([
    ...declarations.map(([, named, locked]) => named ?? locked),
    ...held.flatMap(({ feature, gems }) => (before.has(feature) ? gems.slice(0, 1) : [])),
    ...programs,
  ]);
  return [...new Set(held.flatMap(({ gems }) => (gems.some((gem) => provided.has(gem)) ? [] : gems.slice(0, 1))))];
}

export function withoutGems(names: string[]): Clone {
  // RUBYOPT cannot hold a path with a space.
  const preload = /\s/.test(PROBE_SOURCES)
    ? 'RUBYLIB="${RUBYLIB:+$RUBYLIB:}$0" RUBYOPT="$RUBYOPT -rsteplamp_gems"'
    : 'RUBYOPT="$RUBYOPT -r$0/steplamp_gems"';
  return {
    overlay: new Map(),
    variables: { STEPLAMP_HIDDEN_MODULES: names.join(' ') },
    prefix: ['sh', '-c', `export ${preload}; exec "$@"`, PROBE_SOURCES],
  };
}
