import { ok } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fenceCommand } from '../../src/workspace/fence/fence.ts';
import { installLauncher, issueTicket } from '../../src/workspace/fence/launcher.ts';
import { probeFence } from '../../src/workspace/fence/probe.ts';
import { medians } from './sample-repo.ts';

const SCRIPT = ['-c', "eval 'true'"];

export default async function measure() {
  return [await withHomeOf(20), await withHomeOf(50), await withHomeOf(500)];
}

/** All that the fence adds to one of Claude's commands: the plan, the ticket, the launcher and bubblewrap. */
async function withHomeOf(entries) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-bench-')));
  const home = join(dir, 'home');
  const root = join(home, 'code/0');
  for (const folder of ['', 'code', '.config'])
    for (let at = 0; at < entries; at++) mkdirSync(join(home, folder, String(at)), { recursive: true });
  const env = { PATH: process.env.PATH, HOME: home, SHELL: '/bin/bash' };
  const fence = { support: probeFence('required', env), root, env };
  const launcher = installLauncher(join(dir, 'launch'), env).CLAUDE_CODE_SHELL;
  const plain = () => ok(spawnSync(env.SHELL, SCRIPT, { cwd: root, env }).status === 0);
  const fenced = async () => {
    const { prefix, finish } = fenceCommand(fence);
    const ticket = issueTicket(join(dir, 'launch'), async () => ({ command: 'true', prefix, usualPrefix: prefix }));
    await ticket.ready;
    ok(spawnSync(launcher, SCRIPT, { cwd: root, env }).status === 0 && ticket.wasUsed());
    finish('', root);
    ticket.withdraw();
  };
  const [bare, ours] = await medians(41, plain, fenced);
  rmSync(dir, { recursive: true });
  return {
    name: `A shell command in the fence, with ${entries} entries each in HOME, .config and beside the project`,
    unit: 'ms',
    ours,
    peer: { name: 'no fence', value: bare },
    target: '< 20 ms more',
    met: ours - bare < 20,
  };
}
