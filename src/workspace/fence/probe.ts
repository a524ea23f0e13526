import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import type { FenceStatus } from '../../engine/fence-status.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { planMounts } from './mounts.ts';
import { defaultRules } from './places.ts';
import { type FenceProgram, findFenceProgram } from './programs.ts';

export type FenceMode = 'auto' | 'required' | 'off';

/** What this machine can do about the `fence` setting. `program` is there only if it was seen to work. */
export interface FenceSupport {
  mode: FenceMode;
  status: FenceStatus;
  program?: FenceProgram;
}

const TIME_LIMIT_MS = 10_000;

export function probeFence(mode: FenceMode, env: NodeJS.ProcessEnv, platform = process.platform): FenceSupport {
  const without = (state: FenceStatus['state'], detail: string): FenceSupport => ({ mode, status: { state, detail } });
  if (mode === 'off') return without('off', 'the config says "fence: off"');
  if (platform === 'darwin' && mode === 'auto')
    return without('off', 'on macOS it needs "fence: required" in the config');
  const program = findFenceProgram(env, platform);
  if (!program)
    return without('unavailable', `${platform === 'darwin' ? 'sandbox-exec' : 'bubblewrap'} is not installed`);
  const fault = faultOf(program, env);
  if (fault) return without('unavailable', `${program.name} does not work here: ${clip(oneLine(fault), 200)}`);
  return { mode, status: { state: 'on', detail: program.name }, program };
}

/** Tries one write that must succeed and one that must be refused, among the mounts that a real command would get. */
function faultOf(program: FenceProgram, env: NodeJS.ProcessEnv): string | undefined {
  let dir: string | undefined;
  try {
    dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-probe-')));
    const [allowed, refused] = [join(dir, 'allowed'), join(dir, 'closed/refused')];
    mkdirSync(join(dir, 'closed'));
    const rules = defaultRules(dir, env).set(join(dir, 'closed'), 'closed');
    const [file = '', ...args] = program.prefix(planMounts(rules, { growable: new Map(), mostMounts: 0 }).mounts);
    const command = ['/bin/sh', '-c', 'echo > "$0"; echo > "$1"', allowed, refused];
    const { stderr, error } = spawnSync(file, [...args, ...command], { cwd: dir, env, timeout: TIME_LIMIT_MS });
    if (!existsSync(allowed)) return error?.message ?? (String(stderr) || 'it ran nothing');
    return existsSync(refused) ? 'it let a forbidden write through' : undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    if (dir) rmSync(dir, { recursive: true, force: true });
  }
}
