import { homedir } from 'node:os';
import { join } from 'node:path';

/** Holds what must not travel with a project: the signing key, trusted commands and the ledger of frozen processes. */
export function userStateDir(env: NodeJS.ProcessEnv = process.env): string {
  return join(env.XDG_STATE_HOME || join(env.HOME || homedir(), '.local/state'), 'steplamp');
}
