import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { probeFence } from '../../../src/workspace/fence/probe.ts';
import { runCommand } from '../../../src/workspace/run-command.ts';
import { scratchDir } from '../../support/scratch.ts';

const support = probeFence('auto', { PATH: process.env.PATH, HOME: '/nonexistent' });
/** False on a Mac, and in a container that refuses user namespaces. */
export const hasFence = support.status.state === 'on';

/** A home folder with a project in it, and a way to run shell commands there inside the fence. */
export function fencedHome(files = {}, more = () => ({})) {
  const home = scratchDir({ 'code/app/a.txt': 'a', ...files });
  const root = join(home, 'code/app');
  const env = { PATH: process.env.PATH, HOME: home };
  const fence = { support, root, env, made: new Set(), ...more(home) };
  const options = { cwd: root, env, fence, logPath: join(scratchDir(), 'log'), timeoutMs: 120_000 };
  return {
    home,
    root,
    fence,
    run: (argv, extra = {}) => runCommand(argv, { ...options, ...extra }),
    sh: (script) => runCommand(['sh', '-c', script], options),
    read: (path) => (existsSync(join(home, path)) ? readFileSync(join(home, path), 'utf8') : undefined),
  };
}
