import { isAbsolute, relative } from 'node:path';
import { clip, oneLine } from '../engine/text.ts';
import { ID_SEPARATOR, type TestReport, type TestResult, type TestStatus } from './report.ts';

/** One test as its runner gave it. */
export interface RawResult {
  /** Absolute, from the project's root, or empty. */
  file: string;
  /** Its suites, then its own name. */
  names: string[];
  status: TestStatus;
  isSuite?: boolean | undefined;
}

/** What one process of a runner, or one result file, had to say. */
export interface RunnerOutput {
  runner: string;
  tests: RawResult[];
  finished: boolean;
  modules?: Record<string, string> | undefined;
}

/** Results that are too large, or not in the format that they claim. */
export class Unreadable extends Error {}

/** For all the results of one command. 50,000 tests take about 10 MB. */
export const MOST_RESULT_BYTES = 64 * 2 ** 20;

const LONGEST_NAME = 300;

/** Gives each test an id that is the same in every copy of the project. */
export function toReport(outputs: RunnerOutput[], root: string): TestReport {
  if (outputs.length === 0) return { kind: 'exit-code-only' };
  const files = new Map<string, string>();
  const taken = new Map<string, number>();

  function toResult({ file: given, names, status, isSuite }: RawResult): TestResult {
    const file = files.get(given) ?? (isAbsolute(given) ? relative(root, given) || '.' : given);
    files.set(given, file);
    const parts = [file, ...names.map((name) => clip(name.replaceAll(root, '.'), LONGEST_NAME))];
    const name = oneLine(parts.filter(Boolean).join(ID_SEPARATOR));
    let id = name;
    while (taken.has(id)) {
      const count = (taken.get(name) ?? 1) + 1;
      taken.set(name, count);
      id = `${name} (${count})`;
    }
    taken.set(id, 1);
    return isSuite ? { id, file, status, isSuite } : { id, file, status };
  }

  const modules = outputs.flatMap((output) => Object.entries(output.modules ?? {}));
  return {
    kind: 'read',
    runners: [...new Set(outputs.map(({ runner }) => runner))].sort(),
    tests: outputs.flatMap(({ tests }) => tests.map(toResult)),
    cutShort: outputs.some(({ finished }) => !finished),
    ...(modules.length > 0 && { modules: Object.fromEntries(modules) }),
  };
}
