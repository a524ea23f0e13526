import { randomUUID } from 'node:crypto';
import { dirname, join, relative } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';

type Entries = Record<string, string>;

const SHARED: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['node-pty', 'react-devtools-core'],
  define: {
    'process.env.NODE_ENV': '"production"',
    'process.env.DEV': '"false"',
    'process.env.STEPLAMP_BUILD': JSON.stringify(randomUUID()),
  },
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

/** The shell parser is as large as the quick verbs together, and they seldom call it, so they load it on first use. */
const LAZY_SHELL_PARSER: Plugin = {
  name: 'lazy-shell-parser',
  setup: ({ onResolve, onLoad }) => {
    onResolve({ filter: /^unbash$/ }, ({ path }) => ({ path, namespace: 'lazy' }));
    onResolve({ filter: /^\.\/unbash\.cjs$/ }, ({ path }) => ({ path, external: true }));
    onLoad({ filter: /./, namespace: 'lazy' }, () => ({
      contents: ['parse', 'forEachChild']
        .map((name) => `export const ${name} = (...args) => require('./unbash.cjs').${name}(...args);`)
        .join('\n'),
    }));
  },
};

/**
 * Bundles each entry to `<outdir>/<name>.js`, and gives the files that went in. Split, so that each verb loads only the
 * code that it runs.
 */
export async function bundle(entryPoints: Entries, outdir: string): Promise<string[]> {
  const { metafile } = await build({ ...SHARED, entryPoints, outdir, splitting: true, metafile: true });
  return Object.keys(metafile.inputs);
}

/**
 * Bundles an entry into one CommonJS file, since Node spends longer on loading ES modules than a quick verb on its work.
 * What it imports dynamically stays out, unless `kept` matches it, and is given back as entries for `bundle`.
 */
export async function bundleFront(
  entry: string,
  outfile: string,
  kept: RegExp,
): Promise<{ inputs: string[]; deferred: Entries }> {
  const deferred: Entries = {};
  const defer: Plugin = {
    name: 'defer',
    setup: ({ onResolve }) =>
      onResolve({ filter: /\.tsx?$/ }, ({ kind, path, resolveDir }) => {
        const file = relative('.', join(resolveDir, path));
        if (kind !== 'dynamic-import' || kept.test(file)) return undefined;
        const name = file.replace(/^src\/|\.tsx?$/g, '').replaceAll('/', '-');
        deferred[name] = file;
        return { path: `./${name}.js`, external: true };
      }),
  };
  const { metafile } = await build({
    ...SHARED,
    format: 'cjs',
    define: { ...SHARED.define, 'import.meta.url': '__moduleUrl' },
    banner: { js: "'use strict';const __moduleUrl=require('node:url').pathToFileURL(__filename).href;" },
    entryPoints: [entry],
    outfile,
    plugins: [defer, LAZY_SHELL_PARSER],
    metafile: true,
  });
  await build({
    ...SHARED,
    format: 'cjs',
    banner: {},
    entryPoints: ['unbash'],
    outfile: join(dirname(outfile), 'unbash.cjs'),
  });
  return { inputs: Object.keys(metafile.inputs), deferred };
}
