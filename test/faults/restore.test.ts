import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { pruneFinished } from '../../src/runtime/runs/prune.ts';
import { finishInterruptedRestores } from '../../src/runtime/runs/restore.ts';
import { RunHandle } from '../../src/runtime/runs/run-handle.ts';
import { BUILD, chainProject } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

/** Every file, link and folder of the project, with its content. */
function everyByte(root, dir = '') {
  return fs
    .readdirSync(join(root, dir), { withFileTypes: true })
    .flatMap((entry) => {
      const path = join(dir, entry.name);
      if (['.git', '.steplamp'].includes(path)) return [];
      if (entry.isDirectory()) return everyByte(root, path);
      if (entry.isSymbolicLink()) return `${path} -> ${fs.readlinkSync(join(root, path))}`;
      return `${path} ${fs.statSync(join(root, path)).mode & 0o100} ${fs.readFileSync(join(root, path), 'hex')}`;
    })
    .sort();
}

test.each([
  ['SIGKILL', -1],
  ['SIGKILL', 700],
  ['SIGINT', 700],
])('%s during a rewind of 1,500 files leaves all of it done by the next command (%i)', async (signal, at) => {
  const named = (text) => Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`src/f${1000 + n}`, text + n]));
  const project = await chainProject([BUILD], { files: named('old') });
  const before = everyByte(project.root);
  project.write(named('new'));
  const after = everyByte(project.root);
  const terminal = project.open(['rewind', '1']);
  await terminal.waitFor('[y/N]');
  const notes = join(project.store().stateDir, 'restores');
  const hasBegun = () =>
    at < 0
      ? fs.existsSync(notes) && fs.readdirSync(notes).some((name) => name.endsWith('.pending'))
      : project.read(`src/f${1000 + at}`).startsWith('old');
  terminal.write('y');
  // Waiting in any slower way could miss the whole rewind.
  while (!hasBegun() && !project.run().undo) await new Promise(setImmediate);
  process.kill(terminal.pid, signal);
  await terminal.exited;

  expect((await project.cli(['show'])).ok).toBe(true);
  expect(everyByte(project.root)).toEqual(before);
  await project.confirm(['undo']);
  expect(everyByte(project.root)).toEqual(after);
});

const path = fc.constantFrom('a', 'a/b', 'a/b/c', 'src/x', 'src/y', 'src', '.env', 'data', 'data/db', 'data/up/1');
const change = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ write: path, bytes: fc.uint8Array({ maxLength: 12 }), isProgram: fc.boolean() }),
  },
  { weight: 1, arbitrary: fc.record({ link: path }) },
  { weight: 2, arbitrary: fc.record({ remove: path }) },
  { weight: 2, arbitrary: fc.record({ rename: path, to: path }) },
);
const killAt = fc.option(fc.nat(24), { freq: 4, nil: 1e5 });
const move = fc.oneof(
  { weight: 3, arbitrary: fc.record({ changes: fc.array(change, { minLength: 1, maxLength: 5 }) }) },
  { weight: 3, arbitrary: fc.record({ rewind: fc.nat(), killAt }) },
  { weight: 2, arbitrary: fc.record({ undo: fc.constant(true), killAt }) },
);

function applyChange(root, { write, bytes, isProgram, link, remove, rename, to }) {
  const at = (name) => join(root, name);
  const kindAt = (name) =>
    fs.readdirSync(root, { recursive: true }).includes(name) ? fs.lstatSync(at(name)) : undefined;
  const clear = (name) => {
    for (const above of [dirname(dirname(name)), dirname(name)])
      if (kindAt(above)?.isDirectory() === false) fs.rmSync(at(above));
    fs.rmSync(at(name), { recursive: true, force: true });
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    return at(name);
  };
  if (write) fs.writeFileSync(clear(write), bytes, { mode: isProgram ? 0o755 : 0o644 });
  if (link) fs.symlinkSync('nowhere', clear(link));
  if (remove && kindAt(remove)) fs.rmSync(at(remove), { recursive: true });
  if (rename && kindAt(rename) && !to.startsWith(rename) && !rename.startsWith(to))
    fs.renameSync(at(rename), clear(to));
}

test('through random edits, rewinds, undos, kills and pruning, every byte comes back', async () => {
  const banner = { js: "import { createRequire as make } from 'node:module'; const require = make(import.meta.url);" };
  const entryPoints = [join(import.meta.dirname, 'dying-restorer.ts')];
  const outfile = join(scratchDir({ 'package.json': fs.readFileSync(join(REPO, 'package.json')) }), 'restorer.mjs');
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', banner });
  const outcomes = new Set();

  for (const moves of fc.sample(fc.array(move, { minLength: 12, maxLength: 12 }), { seed: 13, numRuns: 4 })) {
    const project = scratchProject({ '.gitignore': '.env\ndata/\n', 'src/x': 'tracked', a: 'tracked' });
    const { root, env } = project;
    project.write({ '.env': 'KEY=1', 'data/db': 'rows\0', 'src/y': 'untracked' });
    await chainProject(
      Array.from({ length: 13 }, (_, n) => `Step ${n}|done`),
      { project },
    );
    const handle = new RunHandle(new ProjectSetup(project.store()), project.id);
    /** The disk at the start of each step so far, and what each undo should bring back. */
    let starts = [everyByte(root)];
    const undos = [];

    async function restore(step, nth, wanted) {
      const [before, last] = [everyByte(root), handle.run.undo];
      const ended = await execa(process.execPath, [outfile, step, `${nth}`], {
        cwd: root,
        env,
        extendEnv: false,
        reject: false,
      });
      expect(ended.signal ?? ended.exitCode, ended.stderr).toBeOneOf(['SIGKILL', 0]);
      const found = everyByte(root);
      await pruneFinished(project.store());
      await finishInterruptedRestores(project.store());
      const isDone = handle.run.undo !== last;
      expect(everyByte(root), JSON.stringify(moves)).toEqual(isDone ? wanted : before);
      const isTorn = ![before, wanted].some((state) => `${state}` === `${found}`);
      outcomes.add(
        `${ended.signal ? 'killed' : 'whole'}, ${isDone ? (isTorn ? 'finished later' : 'done') : 'not begun'}`,
      );
      return isDone;
    }

    async function rewindTo(at, nth) {
      const saved = { starts, disk: everyByte(root) };
      if (!(await restore(`${at + 1}`, nth, starts[at]))) return;
      undos.push(saved);
      starts = starts.slice(0, at + 1);
    }

    async function undoLatest(nth) {
      if (await restore('undo', nth, undos.at(-1).disk)) starts = undos.pop().starts;
    }

    for (const { changes, rewind, undo, killAt } of moves) {
      if (changes) {
        for (const each of changes) applyChange(root, each);
        expect((await project.cli(['step-done'])).ok).toBe(true);
        starts = [...starts, everyByte(root)];
        // An undo over later work is a merge, which other tests cover.
        undos.length = 0;
      } else if (!undo) await rewindTo(rewind % starts.length, killAt);
      else if (undos.length > 0) await undoLatest(killAt);
    }
    await rewindTo(0, 1e5);
    while (undos.length > 0) await undoLatest(1e5);
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(['whole, done', 'killed, finished later', 'killed, not begun']));
});
