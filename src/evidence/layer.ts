import { chmodSync, linkSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { isWithin } from '../engine/paths.ts';
import { ifReadable, realPathOf, statOf } from '../workspace/disk.ts';
import { applyOverlay, type CopyOptions, copyEnvironment, type RunInCopy } from './copy.ts';
import { NEVER_COPIED } from './mirror.ts';
import { runTests } from './run-tests.ts';
import { scratchFolder } from './scratch.ts';

/**
 * Does the work of a copy without copying. The command sees the repository at `top` under a layer, which holds the
 * replaced files and takes all its writes. Undefined where the fence cannot mount one.
 *
 * A server that is already running, such as Docker's or Gradle's, still sees the real files. So one run shows nothing,
 * and only a difference between two runs does.
 */
export function openLayer(top: string, root: string, usual: CopyOptions): RunInCopy | undefined {
  const { fence } = usual;
  const withLayer = fence?.support.program?.withLayer;
  if (!fence || !withLayer) return undefined;
  const folders = [...new Set([top, root])];
  const state = [...(fence.state ?? []), ...folders.flatMap(linkedFrom).filter((path) => !isWithin(path, top))];

  return async (argv, overlay, { skip = [], ...more } = {}) => {
    const options = { ...usual, ...more };
    const home = mkdtempSync(join(scratchFolder('layers'), 'layer-'));
    const [upper, work] = [join(home, 'upper'), join(home, 'work')];
    const inLayer = (path: string): string => join(upper, relative(top, path));
    try {
      for (const dir of [inLayer(root), work]) mkdirSync(dir, { recursive: true });
      const removed = [
        ...folders.flatMap((folder) => [...NEVER_COPIED].map((name) => join(folder, name))),
        ...[...overlay].flatMap(([path, version]) => (version ? [] : join(root, path))),
      ];
      await hide(home, [...new Set(removed)].filter((path) => statOf(path)).map(inLayer));
      const replaced = new Map([...overlay].filter(([, version]) => version));
      applyOverlay(upper, `/${relative(top, root)}`, replaced, (content) => content);
      const support = { ...fence.support, program: withLayer({ over: top, upper, work }) };
      return await runTests(
        argv,
        {
          ...options,
          cwd: root,
          writesTo: inLayer(root),
          env: { ...options.env, ...copyEnvironment(root, dirname(top), home) },
          fence: { ...fence, support, state },
        },
        { original: root, copy: root, skip: skip.map((file) => join(root, file)) },
      );
    } finally {
      // The kernel leaves this folder unreadable, and a test may do the same to others.
      ifReadable(() => chmodSync(join(work, 'work'), 0o700));
      await rm(home, { recursive: true, force: true }).catch(() => {});
    }
  };
}

/** A write through a link that leaves the repository would miss the layer. */
function linkedFrom(folder: string): string[] {
  const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
  return links.flatMap(({ name }) => realPathOf(join(folder, name)) ?? []);
}

/** In a layer, the character device 0:0 marks a file as removed. Node cannot make one. */
async function hide(home: string, paths: string[]): Promise<void> {
  const mark = join(home, 'removed');
  await execa('mknod', [mark, 'c', '0', '0']);
  for (const path of paths) {
    mkdirSync(dirname(path), { recursive: true });
    linkSync(mark, path);
  }
}
