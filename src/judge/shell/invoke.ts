import { posix } from 'node:path';
import { isKnown, UNKNOWN, UNREAD } from '../marks.ts';
import { hasFlag } from '../pattern.ts';
import { readGitArguments } from '../programs/git-arguments.ts';
import { PROGRAMS } from '../programs/index.ts';
import { followScript } from '../programs/scripts.ts';
import { inspectUnknown } from '../programs/unknown.ts';
import { nameOf, plainForm } from '../rules/spellings.ts';
import { followSecrets } from '../secrets/flow.ts';
import { applyRule, findRule } from './apply-rule.ts';
import type { Call, Shell } from './shell.ts';
import { unwrap } from './unwrap.ts';

/** Scripts that only start a well-known program. The rules for that program judge them. */
const LAUNCHERS =
  /(?:^|\/)(?:gradlew|mvnw|configure)$|(?:^|\/)(?:node_modules\/\.bin|\.?venv\/bin|vendor\/bin|usr\/(?:local\/)?s?bin)\/|^\/s?bin\//;
/** These still act when given `-h` or `--help` last: `-h` means something else, or macOS takes `--help` for a file. */
const IGNORES_LATE_HELP = new Set(
  'rm mv cp ln chmod chown sed tee find echo printf rsync sort grep touch shutdown halt'.split(' '),
);

/** Notes what one simple command would do, and returns what it would print. */
export function invoke(shell: Shell, argv: string[], stdin: string | undefined): string {
  const { effects } = shell;
  const { rules, root } = effects.context;
  const fromRoot = (path: string): string => posix.relative(root, shell.folderAt(path));
  return effects.overruledBy(rules?.forCommand(argv, fromRoot), () => {
    const [concerns, harmlessWrites] = [effects.concerns.length, effects.harmlessWrites];
    const output = dispatch(shell, argv, stdin);
    const acts = effects.concerns.slice(concerns).some((concern) => concern.class !== 'read_only');
    const isHarmless = !acts && (effects.harmlessWrites > harmlessWrites || hasFlag(argv, '--help|--dry-run'));
    if (rules?.classify && !isHarmless) {
      // action-classification.yaml's patterns do not see quoted text. For a read-only command they must match at its
      // start.
      const listed = rules.classify('bash', argv.filter((arg) => !/\s/.test(arg)).join(' '), !acts);
      if (listed) effects.note(listed);
    }
    return output;
  });
}

function dispatch(shell: Shell, [program = '', ...args]: string[], stdin: string | undefined): string {
  // `npx https://…` gives a URL as the program, which downloads and runs it.
  if (program.includes(UNREAD) || /^(?:https?|github|gitlab|gist|git\+\w+):/.test(program)) shell.noteUnreadCode();
  const body = shell.functions.get(program);
  if (body) {
    if (shell.active.includes(program)) {
      if (stdin !== undefined && args.length === 0)
        shell.effects.highRisk('system.fork-bomb', 'Pipes a function into itself without end.');
      return UNKNOWN;
    }
    const { active, parameters } = shell;
    Object.assign(shell, { active: [...active, program], parameters: [parameters?.[0] ?? program, ...args] });
    const output = shell.runNode(body, stdin);
    Object.assign(shell, { active, parameters });
    return output;
  }

  const [name, meant] = plainForm(nameOf(program), args);
  shell.effects.traced?.push({ program, name, args: meant, cwd: shell.cwd });
  const given: Call = { name, args: meant, stdin, shell };
  if (program.includes('/') && isKnown(program) && !LAUNCHERS.test(program)) {
    const output = followScript(shell, program, args, false);
    if (output !== undefined) return output;
  }
  const unwrapped = unwrap(given);
  if (unwrapped !== undefined) return unwrapped;
  if (asksForHelp(given)) return UNKNOWN;
  const call = name === 'git' ? readGitArguments(given) : given;
  const match = findRule(call);
  return followSecrets(call, match?.rule.prints !== undefined, () => {
    const printed = match && applyRule(call, match);
    const inspect = PROGRAMS.get(name) ?? (match ? undefined : inspectUnknown);
    return inspect?.(call) ?? printed ?? UNKNOWN;
  });
}

function asksForHelp({ name, args }: Call): boolean {
  if (args.length === 1 && args[0] === '--version') return true;
  const isCode = args.some((arg) => arg === '--' || arg === '-c' || arg === '-e' || arg === '-m');
  if (IGNORES_LATE_HELP.has(name)) return args.length === 1 && args[0] === '--help';
  return !isCode && /^(?:--?help|-h)$/.test(args.at(-1) ?? '');
}
