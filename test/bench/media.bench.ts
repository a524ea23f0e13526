import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'node-pty';
import { scratchEnvironment } from '../../src/demo/scratch-claude.ts';
import { startScriptedApi } from '../../src/demo/scripted-api.ts';
import { CLAUDE, STEPLAMP, writeFiles } from '../support/scratch.ts';
import { referenceTerminal, screenOf } from '../support/terminal.ts';
import type { Row } from './main.ts';
import { withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

const MB = 2 ** 20;
const CLIPS = 250;
/** The smallest are the ones that get copied, so only they need real bytes. */
const REAL_CLIPS = 8;

export default async function measure(): Promise<Row[]> {
  const plain = await withSampleRepo(1000, timeStart);
  const beside = await withSampleRepo(1000, (root) => {
    for (let clip = 0; clip < CLIPS; clip++) {
      writeFiles(root, { [`media/${clip}.mp4`]: clip < REAL_CLIPS ? randomBytes(20 * MB) : `${clip}` });
      truncateSync(join(root, `media/${clip}.mp4`), 20 * MB + clip);
    }
    return timeStart(root);
  });
  const row = (name, key, unit, target, met): Row => ({
    name: `${name}, beside 5 GB of untracked media`,
    unit,
    ours: beside[key],
    peer: { name: 'without it', value: plain[key] },
    target,
    met,
  });
  return [
    row('The sidebar is up', 'sidebar', 'ms', '< 1,000 ms', beside.sidebar < 1000),
    row('The run has started', 'run', 'ms', '', true),
    row('The store', 'megabytes', 'MB', '≤ 130 MB', beside.megabytes <= 130),
  ];
}

/** From the command to the text being on an emulated terminal, with the real Claude Code. */
async function timeStart(root) {
  const api = await startScriptedApi(() => new Promise(() => {}));
  const { home } = sampleUser(root);
  const env = { ...scratchEnvironment({ home, project: root, apiUrl: api.url }), STEPLAMP_CLAUDE: CLAUDE };
  const term = referenceTerminal(140, 40);
  const start = performance.now();
  const pty = spawn(process.execPath, [STEPLAMP, 'run', 'Paging'], {
    name: 'xterm-256color',
    cols: 140,
    rows: 40,
    cwd: root,
    env,
  });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  const times = { sidebar: 0, run: 0, megabytes: 0 };
  term.onData((data) => pty.write(data));
  const started = new Promise((resolve) =>
    pty.onData((data) =>
      term.write(data, () => {
        const screen = screenOf(term);
        if (/│ steplamp/.test(screen)) times.sidebar ||= performance.now() - start;
        if (/│ Paging/.test(screen)) resolve(undefined);
      }),
    ),
  );
  await Promise.race([started, exited]);
  times.run = performance.now() - start;
  pty.kill();
  await exited;
  api.close();
  if (!times.sidebar) throw new Error(`No sidebar in:\n${screenOf(term)}`);
  times.megabytes = Number.parseInt(execFileSync('du', ['-sm', join(root, '.git/steplamp')], { encoding: 'utf8' }), 10);
  return times;
}
