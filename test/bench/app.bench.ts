import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { spawn } from 'node-pty';
import { STEPLAMP, writeFiles } from '../support/scratch.ts';
import { referenceTerminal, screenOf } from '../support/terminal.ts';
import type { Row } from './main.ts';

const ROUNDS = 20;
const TARGET_MS = 50;
const OLD_RUNS = 1000;

export default async function measure(): Promise<Row[]> {
  return [
    ...(await inProject('our run', (root, env) => {
      const args = [STEPLAMP, 'new', 'Paging', '--goal', 'g', '--step', 'Build|green|true', '--active'];
      return JSON.parse(execFileSync(process.execPath, args, { cwd: root, env, encoding: 'utf8' })).dir;
    })),
    ...(await inProject("a plugin's run", (root) => pluginRun(root, 'paging'))),
    ...(await inProject(`a plugin's run among ${OLD_RUNS}`, (root) => {
      for (let index = 0; index < OLD_RUNS; index++) pluginRun(root, `old-${index}`, 'Older');
      return pluginRun(root, 'paging');
    })),
  ];
}

function pluginRun(root, name, goal = 'Paging') {
  const dir = join(root, '.agent-runs', name);
  const manifest = `pipeline_run:\n  type: feature\n  goal: ${goal}\n  allowed_paths: [src/]\n`;
  writeFiles(dir, { 'manifest.yaml': manifest, 'run.log': 'STAGE_DONE: manifest\n' });
  return dir;
}

/** From the write to the text being on an emulated terminal, in the built `steplamp watch`. */
async function inProject(name, makeRun): Promise<Row[]> {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-bench-')));
  const [root, env] = [join(base, 'project'), { PATH: process.env.PATH, HOME: base }];
  writeFiles(root, { 'README.md': '' });
  const dir = makeRun(root, env);
  const term = referenceTerminal(100, 60);
  const pty = spawn(process.execPath, [STEPLAMP, 'watch'], {
    name: 'xterm-256color',
    cols: 100,
    rows: 60,
    cwd: root,
    env,
  });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  let onPaint = () => {};
  term.onData((data) => pty.write(data));
  pty.onData((data) => term.write(data, () => onPaint()));
  const shown = (text) =>
    new Promise((resolve, reject) => {
      onPaint = () => screenOf(term).includes(text) && resolve(performance.now());
      void setTimeout(20_000, undefined, { ref: false }).then(() =>
        reject(new Error(`No ${text} in:\n${screenOf(term)}`)),
      );
    });
  const time = async (label, change) => {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await setTimeout(200);
      const start = performance.now();
      times.push((await shown(change(round))) - start);
    }
    const ours = times.toSorted((a, b) => a - b)[ROUNDS / 2];
    return { name: `${label}, ${name} (p50)`, unit: 'ms', ours, target: `≤ ${TARGET_MS} ms`, met: ours <= TARGET_MS };
  };
  try {
    await shown('Paging');
    await setTimeout(1000);
    let path = '';
    const listed = await time('A new artifact is listed', (round) => {
      path = join(dir, `notes-${round}.md`);
      writeFileSync(path, 'First text\n');
      return `notes-${round}.md`;
    });
    const row =
      screenOf(term)
        .split('\n')
        .findIndex((line) => line.includes(`notes-${ROUNDS - 1}.md`)) + 1;
    pty.write(`\x1b[<0;6;${row}M\x1b[<0;6;${row}m\r`);
    await shown('First text');
    const viewed = await time('An open artifact follows its file', (round) => {
      writeFileSync(path, `Version ${round}.\n`);
      return `Version ${round}.`;
    });
    return [listed, viewed];
  } finally {
    pty.kill();
    await exited;
    rmSync(base, { recursive: true, force: true });
  }
}
