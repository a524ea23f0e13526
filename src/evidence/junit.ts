import sax from 'sax';
import type { FindTestFile } from './find-test-file.ts';
import { type RawResult, type RunnerOutput, Unreadable } from './runner-output.ts';

/** Reads JUnit XML, and throws at the first thing that is not well formed. */
export function parseJUnit(text: string, findFile: FindTestFile): RunnerOutput {
  const parser = sax.parser(true, { position: false });
  const tests: RawResult[] = [];
  const suites: Record<string, string | undefined>[] = [];
  let test: RawResult | undefined;
  let hasRoot = false;

  parser.onerror = (error) => {
    throw new Unreadable(error.message);
  };
  parser.onopentag = (tag) => {
    const { name, attributes } = tag as sax.Tag;
    if (!hasRoot && name !== 'testsuites' && name !== 'testsuite') throw new Unreadable('it is not JUnit XML');
    hasRoot = true;
    if (name === 'testsuite') suites.push(attributes);
    else if (name === 'testcase') {
      const suite = suites.at(-1);
      const className = attributes.classname || suite?.name || '';
      const file = findFile(attributes.file ?? suite?.file, className);
      const isSkipped = attributes.status === 'notrun' || attributes.status === 'disabled';
      const names = [file.endsWith(`/${className}`) ? '' : className, attributes.name ?? ''];
      test = { file, names, status: isSkipped ? 'skipped' : 'passed' };
      tests.push(test);
    } else if (name === 'failure' || name === 'error') {
      if (test) test.status = 'failed';
      else
        tests.push({ file: '', names: [suites.at(-1)?.name ?? '', '(did not run)'], status: 'failed', isSuite: true });
    } else if (name === 'skipped' && test?.status === 'passed') test.status = 'skipped';
  };
  parser.onclosetag = (name) => {
    if (name === 'testsuite') suites.pop();
    else if (name === 'testcase') test = undefined;
  };
  parser.write(text).close();
  if (!hasRoot) throw new Unreadable('it is not JUnit XML');
  return { runner: 'junit', tests, finished: true };
}
