import { messageOf } from '../engine/errors.ts';
import type { CommandResult } from '../engine/evidence.ts';
import type { Argv } from '../engine/manifest.ts';
import { realPathOf } from '../workspace/disk.ts';
import { type CommandOptions, runCommand } from '../workspace/run-command.ts';
import { type CopyPlan, installProbes, type Probes } from './install-probes.ts';
import type { TestReport } from './report.ts';
import { watchResultFiles } from './result-files.ts';
import { toReport } from './runner-output.ts';

export interface TestOptions extends CommandOptions {
  /** JUnit XML or TAP files that the command may write, as paths or patterns from `cwd`. */
  resultFiles?: readonly string[] | undefined;
  /** Starts the command, in place of `runCommand`. */
  run?: typeof runCommand | undefined;
}

export interface TestRun extends CommandResult {
  report: TestReport;
}

/** Runs a command as `runCommand` does, and reads the result of each test that it ran. `cwd` is the project's root. */
export async function runTests(argv: Argv, options: TestOptions, plan?: CopyPlan): Promise<TestRun> {
  const { resultFiles = [], run = runCommand, ...given } = options;
  const root = realPathOf(given.cwd) ?? given.cwd;
  let probes: Probes;
  try {
    probes = installProbes(given.env, plan);
  } catch (error) {
    return { ...(await run(argv, given)), report: unreadable(error) };
  }
  try {
    const readFiles = await watchResultFiles(root, resultFiles, given.writesTo);
    const result = await run(argv, { ...given, env: probes.env });
    try {
      const probed = probes.read();
      const filed = await readFiles({ logPath: given.logPath, wasProbed: probed.length > 0 });
      return { ...result, report: toReport([...probed, ...filed], root) };
    } catch (error) {
      return { ...result, report: unreadable(error) };
    }
  } finally {
    probes.remove();
  }
}

function unreadable(error: unknown): TestReport {
  return { kind: 'unreadable', why: `Could not read the test results: ${messageOf(error)}` };
}
