import { Supervisor, type SupervisorOptions } from '../../runtime/supervisor.ts';
import type { PreparedClaude } from './prepare-claude.ts';

/** Puts a checkout's Claudes under a supervisor. */
export function supervise(
  claude: PreparedClaude,
  options: Omit<SupervisorOptions, 'startAgent' | 'forks'>,
): Supervisor {
  options.checkout.setup.useClaudeFlags(claude.flags);
  return new Supervisor({ ...options, startAgent: claude.startAgent, forks: claude.forks });
}
