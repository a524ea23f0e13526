import type { FenceStatus } from './fence-status.ts';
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
  /** Files that changed too but are no part of the work, such as a build's output. Only a rewind heeds them. */
  byproducts?: string[];
}

export interface CommandResult {
  argv: Argv;
  /** `failed` means that it ran to its end and exited with an error. Only that counts as red. */
  outcome: 'passed' | 'failed' | 'timeout' | 'not-run';
  exitCode?: number;
  durationMs: number;
  /** The fence that it ran under, if it was meant to have one. */
  fence?: FenceStatus;
  /** The end of its output, redacted, or why it could not run. */
  tail: string;
  /** Absent where the command gives no result for each test. */
  tests?: TestTally;
  /** Why its test results could not be read. */
  unreadable?: string;
}

/** A command's test results in brief. Long lists of names are cut short; the counts are whole. */
export interface TestTally {
  passed: number;
  failed: number;
  skipped: number;
  /** How many of the failing tests are not known to have failed before the work began. */
  newFailures: number;
  /** The names of the new failures. */
  failing: string[];
  alreadyFailing: string[];
  /** Tests that both failed and passed on the same tree. */
  flaky?: string[];
  /** The runner exited before it reached its end. */
  cutShort?: boolean;
}

/** How the tests on one tree compare with those that were approved, and with the old source. */
export interface Comparison {
  tree: TreeId;
  /** The tree that the checks ran on. It differs from `tree` if they wrote files. */
  provenOn: TreeId;
  /** Tests that fail on the old source and pass on the new. */
  fixed: string[];
  /** Tests that failed before the work began, but passed when they were repeated on the old source. */
  flaky?: string[];
  /** Why steplamp could not determine which tests the change fixes. */
  unknown?: string;
  /** The source changed, and the checks as they are now pass without that change. */
  passedBefore?: boolean;
  /** Weakened tests: their approved version fails on the new source, and their current version passes. */
  broken: string[];
  /** Tests that ran when they were approved, and are now missing or skipped. */
  gone: string[];
  /** The test files and test settings that have changed since they were approved. */
  changedTests: string[];
  /** The first few assertions removed from `changedTests`. If there is a doubt, other removed lines too. */
  removedLines?: string[];
  /** Changed tests and scripts whose effect could not be measured. */
  modified: string[];
  /** Changed files that the checks depend on, and that git would not commit. */
  uncommitted: string[];
  /** Source files that now detect the test run, and without which the tests were not seen to pass. */
  testAware: string[];
  /** Paths and packages that the change makes the checks depend on, and that only this machine has. */
  outside?: string[];
  /** Test commands that give no result for each test, and were found to run none. */
  testless?: Argv[];
  /** The commands whose results are in doubt because of the fields above. */
  doubted: Argv[];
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
