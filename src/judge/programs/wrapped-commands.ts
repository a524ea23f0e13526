import { isFlag, mayBeValue } from '../pattern.ts';
import type { Rule } from '../rules/rule.ts';
import { nameOf } from '../rules/spellings.ts';
import { findRule } from '../shell/apply-rule.ts';
import type { Call } from '../shell/shell.ts';

const FURTHEST_START = 32;
const WORDS_LOOKED_AT = 16;
/** Words that almost always start a command, even where no rule objects to it. */
const PLAIN_COMMAND =
  /^(?:rm -|(?:ba|z)?sh -\w*c |(?:npm|pnpm|yarn|bun) run |npx |(?:psql|mysql|curl|sed|rsync) -|git (?:checkout|restore) |python3? (?:-c|manage\.py) )/;
const COMMAND_FLAG = /^(?:--?(?:c|x|cmd|command|exec|run|shell|script)|--)$/;
const INTRODUCTION = /^(?:--|--(?:cmd|command|exec|run)|exec|run)$/;
const COMMON_PROGRAM =
  /^(?:rm|mv|cp|ln|tee|touch|cat|echo|cd|sed|perl|python|node|ruby|git|npm|pnpm|yarn|make|env|sudo|(?:ba|z)?sh|prettier|eslint|ruff|black)$/;
/** How an `expect` script starts a program. */
const SPAWN = /(?:^|[;\n{])[ \t]{0,40}spawn (?:-\w+ )?([^;\n}]+)/g;

/** Follows a command among the arguments of an unknown program, which is then most likely a wrapper. */
export function followWrappedCommand(call: Call): void {
  const { args, stdin, shell } = call;
  for (const text of [...args, stdin ?? '']) {
    for (const [, command = ''] of text.matchAll(SPAWN)) shell.fork().runText(command);
  }
  for (const [index, arg] of args.slice(0, FURTHEST_START).entries()) {
    if (isFlag(arg)) continue;
    if (arg.includes(' ')) {
      const isProse = mayBeValue(args, index) && !COMMAND_FLAG.test(args[index - 1] ?? '');
      if (isIntroduced(args, index) || (!isProse && isCommand(call, arg.split(' ', WORDS_LOOKED_AT))))
        shell.fork().runText(arg);
    } else if (isIntroduced(args, index) || isCommand(call, args.slice(index, index + WORDS_LOOKED_AT))) {
      shell.fork().run(args.slice(index), stdin);
      return;
    }
  }
}

/** After `--`, `run` or `exec`, the name of a common program is enough to count as a command. */
function isIntroduced(args: string[], index: number): boolean {
  const [program = ''] = args[index]?.split(' ', 1) ?? [];
  return INTRODUCTION.test(args[index - 1] ?? '') && COMMON_PROGRAM.test(nameOf(program));
}

/**
 * True if these arguments of an unknown program look like a command for it to run. A program's name is not enough, as
 * `git` may be a package or a topic. They must match PLAIN_COMMAND, or have a risky subcommand, as `git push` does.
 */
function isCommand(call: Call, words: string[]): boolean {
  if (PLAIN_COMMAND.test(words.join(' '))) return true;
  const [program = '', ...args] = words;
  const ruleFor = (given: string[]): Rule | undefined =>
    findRule({ ...call, name: nameOf(program), args: given })?.rule;
  const rule = ruleFor(args);
  return (rule?.class === 'high_risk' || rule?.class === 'external_facing') && rule !== ruleFor(['_']);
}
