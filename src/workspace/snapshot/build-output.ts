import { existsSync } from 'node:fs';
import { basename, dirname, join, normalize } from 'node:path';
import { cachedReader } from '../../judge/paths/disk.ts';
import { namesIn } from '../../store/files.ts';
import { readBytes } from '../disk.ts';

// People keep their own data in folders named `out` or `build` too. A name therefore counts only with evidence.

const NODE = ['package.json', 'deno.json'];
const PYTHON = ['pyproject.toml', 'setup.py'];
const GRADLE = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];

/** For a folder's name, the files of the tools that write to it by convention. One must lie beside it. */
const WRITTEN_BY = new Map([
  ['dist', [...NODE, ...PYTHON, '.goreleaser.yaml', '.goreleaser.yml']],
  ['build', [...GRADLE, ...PYTHON, 'CMakeLists.txt', 'meson.build', 'pubspec.yaml', 'binding.gyp', 'conf.py']],
  ['_build', ['mix.exs', 'rebar.config', 'dune-project', 'conf.py']],
  ['target', ['Cargo.toml', 'pom.xml', 'build.sbt', 'project.clj', 'deps.edn', 'dbt_project.yml']],
  ['deps', ['mix.exs']],
  ['site', ['mkdocs.yml']],
  ['_site', ['_config.yml']],
  ['public', ['hugo.toml', 'hugo.yaml', 'gatsby-config.js', 'gatsby-config.ts']],
]);

/** What a tool leaves at the top of a folder that it made. */
const LEFT_INSIDE = [
  ...['CMakeCache.txt', 'build.ninja', 'project.assets.json', '_next', 'nitro.json', 'asset-manifest.json'],
  ...['lcov.info', 'coverage-final.json', '.resultset.json', 'composer/installed.json', 'modules.txt'],
];

const CACHE = /^[._]?(?:\w+[-_])?cache$/i;
const DOTNET_PROJECT = /\.(?:cs|fs|vb)proj$/;
const OUTPUT_SETTING = /"(?:outDir|declarationDir|main|module|types)"\s*:\s*"([^"]+)"|--out-?dir[= ]([\w./-]+)/gi;
const PACKED = /\.(?:[jw]ar|whl|min\.(?:js|css)|(?:[cm]?js|css)\.map)$/;
/** How ELF, Mach-O, Windows and WebAssembly programs begin. */
const PROGRAM_START = /^(?:7f454c46|c[ef]faedfe|cafebabe|4d5a9000|0061736d)/;

/** The first folder of each path that a package.json or a tsconfig.json names as output. Either may have comments. */
const readOutputs = cachedReader((text) =>
  [...text.matchAll(OUTPUT_SETTING)].map(([, setting, flag]) => normalize(setting ?? flag ?? '').split('/')[0]),
);

/** Whether the project shows that a tool makes this folder, which has a name such as `out`. The path is absolute. */
export function isMadeByTool(folder: string): boolean {
  const [parent, name] = [dirname(folder), basename(folder)];
  return (
    CACHE.test(name) ||
    WRITTEN_BY.get(name)?.some((file) => existsSync(join(parent, file))) ||
    ['package.json', 'tsconfig.json'].some((file) => readOutputs(join(parent, file))?.includes(name)) ||
    LEFT_INSIDE.some((file) => existsSync(join(folder, file))) ||
    (['bin', 'obj'].includes(name) && namesIn(parent).some((file) => DOTNET_PROJECT.test(file)))
  );
}

/** A program, or a package or bundle that a build made. The path is absolute. */
export function isCompiled(file: string): boolean {
  return PACKED.test(file) || PROGRAM_START.test(readBytes(file, 0, 4).toString('hex'));
}
