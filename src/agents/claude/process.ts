import type { Program } from '../../terminal/host.ts';
import type { Agent, AgentEvent, AgentSpec } from '../agent.ts';

/** Runs a `claude` command, in a pane or with no screen, and reports what only its process shows. */
export type RunProcess = (program: Program, spec: AgentSpec, emit: (event: AgentEvent) => void) => Agent;
