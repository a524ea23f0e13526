import { build } from 'esbuild';

/**
 * Bundles each entry to `<outdir>/<name>.js`, and gives the files that went in. Split, so that each verb loads only the
 * code that it runs.
 */
export async function bundle(entryPoints: Record<string, string>, outdir: string): Promise<string[]> {
  const { metafile } = await build({
    entryPoints,
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    minifyWhitespace: true,
    minifySyntax: true,
    external: ['node-pty', 'react-devtools-core'],
    define: { 'process.env.NODE_ENV': '"production"', 'process.env.DEV': '"false"' },
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
    logLevel: 'warning',
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}
