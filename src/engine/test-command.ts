import type { Argv } from './manifest.ts';
import { commandsIn, inlineScriptOf } from './shell-script.ts';

const PREAMBLE = /^(?:-.*|\w+=.*|env|run|exec|bundle|npx|uv|poetry)$/;
/** Their value picks a folder, and comes before the subcommand. */
const PLACE_FLAG = /^(?:-C|--(?:prefix|dir|directory|cwd|project))$/;
const TAKES_ONLY_PATHS = /^(?:test|\[|cd|ls|cat|echo|grep|mkdir|rm|cp|touch)$/;
const TEST_WORD = /(?:^|[^a-z])(?:(?:c|py|unit)?tests?|r?specs?|phpunit)(?![a-z])/i;

/** Whether a command's program or subcommand is named for tests. Later words may be folders that a linter is given. */
export function isTestCommand(argv: Argv): boolean {
  const script = inlineScriptOf(argv);
  if (script !== undefined) return commandsIn(script).some(({ words }) => isTestCommand(words));
  const isPlace = (at: number): boolean => PLACE_FLAG.test(argv[at] ?? '') || PLACE_FLAG.test(argv[at - 1] ?? '');
  const words = argv.filter((word, at) => !PREAMBLE.test(word) && !isPlace(at)).slice(0, 2);
  // The folders in an absolute path say where the project lies, and nothing about the program.
  const names = words.map((word) => word.replace(/^\/.*\//, ''));
  return !TAKES_ONLY_PATHS.test(names[0] ?? '') && names.some((name) => TEST_WORD.test(name) && !name.includes(' '));
}
