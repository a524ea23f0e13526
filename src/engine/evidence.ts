import type { Argv } from './manifest.ts';

/** Names the exact content of the project, sibling repositories included. Equal ids mean equal content. */
export type TreeId = string;

export interface Change {
  /** Relative to the project's root, with `/`. Files of a sibling repository start with `../`. */
  path: string;
  kind: 'added' | 'modified' | 'deleted' | 'mode';
}

/** What happened to some files between two trees. */
export interface Edit {
  from: TreeId;
  to: TreeId;
  paths: string[];
}

export interface CommandResult {
  argv: Argv;
  /** Only `failed` is red: the program ran to its end and said no. */
  outcome: 'passed' | 'failed' | 'timeout' | 'not-run';
  exitCode?: number;
  durationMs: number;
  /** The end of its output, redacted, or why it could not run. */
  tail: string;
}

export interface PolicyResult {
  name: string;
  outcome: 'pass' | 'fail' | 'skip';
  details: string[];
}

export type ActionClass = 'read_only' | 'reversible_write' | 'external_facing' | 'high_risk';

export type VerdictWord = 'allow' | 'block' | 'revise' | 'escalate';

export interface Verdict {
  tool: string;
  /** The command, path or address, redacted. */
  action: string;
  class: ActionClass;
  verdict: VerdictWord;
  reason: string;
  by: 'rules' | 'model' | 'person';
}

export const SEVERITIES = ['blocker', 'critical', 'major', 'minor'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  severity: Severity;
  title: string;
  /** `path:line`, or a command and what it printed. */
  evidence: string;
  fix?: string;
}

export interface Criterion {
  text: string;
  result: 'met' | 'partial' | 'not_met' | 'not_applicable';
  evidence: string;
}

export const STATUS_WORDS = [
  'CLEAN',
  'DONE_WITH_CONCERNS',
  'NEEDS_CONTEXT',
  'BLOCKED',
  'ERRORS_REMAINING',
  'PARTIAL',
] as const;
export type StatusWord = (typeof STATUS_WORDS)[number];
