import { stripVTControlCharacters } from 'node:util';
import { Parser, type Result } from 'tap-parser';
import { type RawResult, type RunnerOutput, Unreadable } from './runner-output.ts';

const RESULT_LINE = /^ {0,200}(?:(?:not )?ok\b|\d+\.\.\d+|# Subtest\b|Bail out!)/;

export function parseTap(text: string): RunnerOutput {
  const lines = resultLines(text);
  if (lines.length === 0) throw new Unreadable('it is neither JUnit XML nor TAP');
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

/** The lines that bear on a result. The rest, YAML blocks above all, would take most of the parser's time. */
function resultLines(text: string): string[] {
  let blockEnd: string | undefined;
  const lines = text.split(/\r\n?|\n/).map((line) => stripVTControlCharacters(line).trimEnd());
  return lines.filter((line) => {
    if (blockEnd === undefined && /^ +---$/.test(line)) blockEnd = line.replace('---', '...');
    else if (line === blockEnd) blockEnd = undefined;
    return blockEnd === undefined && RESULT_LINE.test(line);
  });
}
