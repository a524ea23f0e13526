import type { Argv } from './manifest.ts';

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** What a step's worker must hand back, beside its status and summary. */
export const REPORT_KINDS = [
  'notes',
  'manifest',
  'refinement',
  'choice',
  'plan',
  'criteria',
  'findings',
  'decision',
] as const;
export type ReportKind = (typeof REPORT_KINDS)[number];

/** Work that steplamp does itself, with no model. */
export const ACTIONS = ['save-request', 'preflight', 'policy', 'promote', 'generate'] as const;
export type Action = (typeof ACTIONS)[number];

export const TIERS = ['full', 'inline', 'codegen'] as const;
export type Tier = (typeof TIERS)[number];

/** A step is left out unless all of its conditions hold when its turn comes. */
export const CONDITIONS = [
  'not-promoted',
  'not-small',
  'security-audit',
  'claude-verifier',
  'codex-verifier',
  ...TIERS,
  'not-codegen',
] as const;
export type Condition = (typeof CONDITIONS)[number];

export interface Binding {
  /** Claude Code's tool names. A role with neither Edit nor Write is read-only, in the shell too. */
  tools?: string[];
  model?: string;
  effort?: Effort;
}

export interface StepSpec extends Binding {
  id: string;
  title: string;
  /** `lead`, `steplamp`, or a role's name. */
  worker: string;
  /** The agent program that plays the role, if it is not Claude Code. */
  program?: string;
  needs: string[];
  /** The paths that it may write, within the manifest. `manifest` is all of them, and `tests` the test files. */
  owns: string[] | 'manifest' | 'tests';
  /** Said to the worker, after its role's own prompt. */
  instructions?: string;
  /** The file in the run's folder that its report is written to. */
  artifact?: string;
  report?: ReportKind;
  /** Only with the worker `steplamp`. */
  action?: Action;
  condition?: string;
  /** `checks` are the manifest's, and `task` is the proof of the task that the step came from. */
  proof?: Argv[] | 'checks' | 'task';
  /** With `fail`, the proof must turn red. */
  expect?: 'pass' | 'fail';
  /** The proof runs before any work, and the worker starts only if it fails or the step is sent back. */
  proofFirst?: boolean;
  /** The question that a person answers before the run moves on. */
  gate?: string;
  /** Commits the step's own changes once its proof passes. */
  commit?: boolean;
  when?: Condition[];
  /** Until this step starts, no call may reach outside the machine. */
  publishes?: boolean;
  /** Where a failure sends the run; by default the step itself is done again. */
  backTo?: string;
  /** Failures before a person takes over. */
  rounds: number;
  /** The id of the plan's task that the step came from. */
  task?: string;
}

export interface Pipeline {
  name: string;
  /** One line that tells the drafter when this pipeline fits. */
  description: string;
  steps: StepSpec[];
  /** Repeated for each task of the approved plan, right after the plan's gate. `needs` and `backTo` name steps of this list. */
  taskSteps: StepSpec[];
}

export interface Role extends Binding {
  name: string;
  description: string;
  tools: string[];
  prompt: string;
}

export interface Task {
  id: string;
  title: string;
  description: string;
  phase: number;
  blockedBy: string[];
  owns: string[];
  /** Paths that several tasks write. */
  shared: string[];
  proof?: Argv;
  criteria: string[];
  tier: Tier;
  /** What a `codegen` task runs. */
  generator?: Argv;
  verifier: 'claude' | 'codex';
}
