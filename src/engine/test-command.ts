import type { Argv } from './manifest.ts';

const PREAMBLE = /^(?:-.*|\w+=.*|env|run|exec|bundle|npx|uv|poetry)$/;
const TEST_WORD = /(?:^|[^a-z])(?:(?:c|py|unit)?tests?|r?specs?|phpunit)(?![a-z])/i;

/** Whether a command's program or subcommand is named for tests. Later words may be folders that a linter is given. */
export function isTestCommand(argv: Argv): boolean {
  const words = argv.filter((word) => !PREAMBLE.test(word)).slice(0, 2);
  return words[0] !== 'test' && words.some((word) => TEST_WORD.test(word) && !word.includes(' '));
}
