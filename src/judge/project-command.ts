import { posix } from 'node:path';
import { choices, compilePattern, isFlag } from './pattern.ts';
import { nameOf } from './rules/spellings.ts';

/** `fromRoot` turns a path that is relative to the command's folder into one from the project's root. */
type CommandTest = (argv: readonly string[], fromRoot: (path: string) => string) => boolean;

const INTERPRETERS = new Set('sh bash zsh dash source . python node tsx ruby perl php'.split(' '));
const TAKE_MANY_TARGETS = new Set(['make', 'just', 'rake', 'gradle', 'gradlew', 'mvn', 'mvnw']);

/**
 * Matches a project rule's `command` in each of its usual spellings, since Claude may not use the one in the config.
 * With `amongOthers`, a target matches at any position in a list of targets.
 */
export function compileCommand(source: string, amongOthers: boolean): CommandTest {
  const [program = '', ...words] = withoutRunner(source.trim().split(/\s+/));
  const names = program.split('|').map((name) => (name.includes('/') ? posix.normalize(name) : nameOf(name)));
  const isNamed = choices(names.join('|'));
  const skip = amongOthers && TAKE_MANY_TARGETS.has(nameOf(program)) ? ['...'] : [];
  const patterns = [words, withValuesJoined(words)].map((each) =>
    compilePattern([program, ...skip, ...each].join(' ')),
  );

  const matches: CommandTest = ([typed = '', ...args], fromRoot) => {
    if (!isNamed(nameOf(typed)) && !isNamed(posix.normalize(typed)) && !isNamed(fromRoot(typed))) return false;
    const joined = args.flatMap((arg, at) => (hasValue(args, at) ? `${arg}=${args[at + 1]}` : []));
    return patterns.some((pattern) => pattern.match([...joined, ...args]) >= 0);
  };
  return (argv, fromRoot) => matches(withoutRunner(argv), fromRoot) || matches(argv, fromRoot);
}

/** `bash -e ship.sh now` is `ship.sh now`, and `npm run-script` is `npm run`. */
function withoutRunner(argv: readonly string[]): readonly string[] {
  const [program = '', ...args] = argv;
  const name = nameOf(program);
  if (name === 'npm') return argv.map((word) => (word === 'run-script' ? 'run' : word));
  const script = args.findIndex((arg) => !isFlag(arg));
  return INTERPRETERS.has(name) && /^\S*[./]\S*$/.test(args[script] ?? '') ? args.slice(script) : argv;
}

/** `--env prod|live` becomes `--env=prod|--env=live`. */
function withValuesJoined(words: string[]): string[] {
  return words.flatMap((word, at) => {
    if (hasValue(words, at - 1)) return [];
    if (!hasValue(words, at)) return word;
    const values = words[at + 1]?.split('|') ?? [];
    return word
      .split('|')
      .flatMap((flag) => values.map((value) => `${flag}=${value}`))
      .join('|');
  });
}

function hasValue(words: readonly string[], at: number): boolean {
  const [flag = '', value] = [words[at], words[at + 1]];
  return (
    isFlag(flag) && flag !== '--' && !flag.includes('=') && value !== undefined && value !== '...' && !isFlag(value)
  );
}
