import { homedir } from 'node:os';
import { Effects, PastLimit, type TracedCommand } from './effects.ts';
import { inspectCommand } from './shell/command.ts';

export interface Trace {
  /** Every command that it reaches through wrappers, package scripts, make targets and shell scripts, in order. */
  commands: TracedCommand[];
  /** It runs a formatter or a fixer. */
  formats: boolean;
  /** Files that it is known to write, relative to the root. Ignored output is left out. */
  writes: string[];
  /** It deploys, publishes or destroys something, or it cannot be read. */
  isRisky: boolean;
}

/** What a command line would run, as the judge sees it. Nothing is run. */
export function traceCommand(line: string, cwd: string, root: string): Trace {
  const effects = new Effects({ root, home: homedir(), protectedDirs: [] });
  effects.traced = [];
  try {
    inspectCommand(line, cwd, effects);
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    effects.highRisk('shell.limit', error.message);
  }
  return {
    commands: effects.traced,
    formats: effects.concerns.some(({ rule }) => /^format\.|\.format$/.test(rule)),
    writes: [...effects.writes],
    // A test script often resets its own database, installs its tools or clears its output first.
    isRisky: effects.concerns.some(
      (concern) =>
        /^(?:external_facing|high_risk)$/.test(concern.class) &&
        !/^(?:migration|database|task|containers|files\.delete|system\.install)/.test(concern.rule),
    ),
  };
}
