import { Parser, type Result } from 'tap-parser';
import { type RawResult, type RunnerOutput, Unreadable } from './runner-output.ts';

/** The lines that bear on a result. The rest, YAML blocks above all, would take most of the parser's time. */
const RESULT_LINE = /^ *(?:(?:not )?ok\b|\d+\.\.\d+|# Subtest\b|Bail out!).*/gm;
const YAML_BLOCK = /^( +)---\r?\n(?:\1.*\n|\r?\n)*?\1\.\.\.\r?$/gm;

export function parseTap(text: string): RunnerOutput {
  const lines = text.replace(YAML_BLOCK, '').match(RESULT_LINE);
  if (!lines) throw new Unreadable('it is neither JUnit XML nor TAP');
  const tests: RawResult[] = [];
  let finished = false;

  function follow(parser: Parser, suites: string[]): void {
    parser.on('child', (child: Parser) => follow(child, [...suites, child.name]));
    parser.on('assert', ({ ok, name, skip, todo }: Result) => {
      const status = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
      tests.push({ file: '', names: [...suites, name || '(no name)'], status });
    });
  }

  const parser = new Parser(({ plan, count, bailout }) => {
    finished = !bailout && plan.end !== null && count === plan.end;
  });
  follow(parser, []);
  for (const line of lines) parser.write(`${line}\n`);
  parser.end();
  return { runner: 'tap', tests, finished };
}
