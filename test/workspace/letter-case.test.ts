import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { applyUndo, planUndo, prepareUndo } from '../../src/workspace/undo.ts';
import { git, scratchDir, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

/** A folder that keeps case and ignores it: the usual one on macOS, and otherwise an exFAT image. */
function caseBlindDir(skip) {
  const dir = scratchDir({ probe: '' });
  const [root, image] = [join(dir, 'disk'), join(dir, 'probe')];
  fs.mkdirSync(root);
  if (fs.existsSync(join(dir, 'PROBE'))) return root;
  fs.truncateSync(image, 2 ** 24);
  const run = (...args) => spawnSync(args[0], args.slice(1)).status === 0;
  if (!run('mkfs.exfat', image) || !run('mount', '-t', 'exfat-fuse', '-o', 'loop', image, root))
    skip('an exFAT image cannot be mounted here');
  onTestFinished(() => void run('umount', '-l', root));
  return root;
}

test.for([
  ['a file', 'button.js', 'Button.js'],
  ['a folder', 'ui', 'UI'],
  ['a folder that holds other files', 'app', 'App'],
  ['a name with an accent', 'été.js', 'Été.js'],
  ['an ignored file', 'dev.db', 'Dev.db'],
])('renaming only the case of %s is taken back, and undone', async ([, from, to], { skip }) => {
  const root = caseBlindDir(skip);
  const files = ['button.js', 'ui/a.js', 'ui/in/b.js', 'app/c.js', 'app/x.log', 'été.js', 'dev.db'];
  writeFiles(root, { '.gitignore': '*.log\n*.db\n', ...Object.fromEntries(files.map((path) => [path, path])) });
  git(root, 'init', '-q');
  git(root, 'add', '-A');
  const onDisk = () =>
    fs
      .readdirSync(root, { recursive: true })
      .filter((path) => !path.startsWith('.git') && fs.statSync(join(root, path)).isFile())
      .map((path) => `${path}: ${fs.readFileSync(join(root, path))}`)
      .sort();
  const { workspace, start } = await watch(root);
  const before = onDisk();
  fs.renameSync(join(root, from), join(root, 'between'));
  fs.renameSync(join(root, 'between'), join(root, to));
  const after = onDisk();
  const now = await workspace.snapshot();
  const changes = await workspace.withIgnored.changes(start, now);
  expect(new Set(changes.map(({ kind, path }) => `${kind} ${path.split('/')[0]}`))).toEqual(
    new Set([`added ${to}`, `deleted ${from}`]),
  );

  const undo = async (edit) => applyUndo(workspace, await prepareUndo(workspace, await planUndo(workspace, [edit])));
  const undone = await undo({ from: start, to: now, paths: changes.map(({ path }) => path) });
  expect([onDisk(), undone.to]).toEqual([before, start]);
  await undo(undone);
  expect(onDisk()).toEqual(after);
});
