/**
 * The language that rules are written in: `git push -f|--force*`.
 * The first word names the program. Plain words are its subcommands in order, and `...` skips any number of them.
 * Words with a dash are flags that must be present. `|` separates choices and `*` matches anything.
 */
export interface Pattern {
  programs: string[];
  /** The index of the first argument after the matched subcommands, or -1. */
  match(args: readonly string[]): number;
}

type WordTest = (word: string) => boolean;

const FURTHEST_SUBCOMMAND = 64;

export function compilePattern(source: string): Pattern {
  const [program = '', ...tokens] = source.trim().split(/\s+/);
  const flags = tokens.filter(isFlag);
  const words = tokens.filter((token) => !isFlag(token)).map((token) => (token === '...' ? undefined : choices(token)));
  return {
    programs: program.split('|'),
    match(args) {
      const end = matchWords(words, args);
      return end >= 0 && flags.every((flag) => hasFlag(args, flag)) ? end : -1;
    },
  };
}

function matchWords(words: (WordTest | undefined)[], args: readonly string[], from = 0, at = 0): number {
  if (at >= words.length) return from;
  const maySkip = words[at] === undefined;
  const next = at + (maySkip ? 2 : 1);
  for (let index = from; index < Math.min(args.length, FURTHEST_SUBCOMMAND); index++) {
    const arg = args[index] as string;
    if (isFlag(arg)) continue;
    const end = (words[next - 1]?.(arg) ?? true) ? matchWords(words, args, index + 1, next) : -1;
    if (end >= 0) return end;
    if (!maySkip && !mayBeValue(args, index)) break;
  }
  return -1;
}

/** Without knowing a program's flags, any word after one could be its value: `kubectl -n prod delete`. */
export function mayBeValue(args: readonly string[], index: number): boolean {
  const before = args[index - 1];
  return before !== undefined && isFlag(before) && before !== '--' && !before.includes('=');
}

export function choices(source: string): WordTest {
  const options = source.split('|');
  const exact = new Set(options);
  const wildcards = options.filter((option) => option.includes('*')).map((option) => option.split('*'));
  return (word) => exact.has(word) || wildcards.some((pieces) => matchesPieces(pieces, word));
}

/** A wildcard match without backtracking, so that no pattern can be slow. */
function matchesPieces(pieces: string[], word: string): boolean {
  const [first = '', last = ''] = [pieces[0], pieces.at(-1)];
  if (!word.startsWith(first) || !word.endsWith(last)) return false;
  let position = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = word.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return position <= word.length - last.length;
}

export function isFlag(arg: string): boolean {
  return arg.length > 1 && arg[0] === '-';
}

/** `-f` is also found in `-rf`, and `--force` in `--force=yes`. */
export function hasFlag(args: readonly string[], flags: string): boolean {
  const wanted = flags.split('|');
  for (const arg of args) {
    if (arg === '--') return false;
    if (isFlag(arg) && wanted.some((flag) => isSameFlag(arg, flag))) return true;
  }
  return false;
}

function isSameFlag(arg: string, flag: string): boolean {
  if (arg === flag) return true;
  if (flag.endsWith('*')) return arg.startsWith(flag.slice(0, -1));
  if (flag.length > 2) return arg.startsWith(`${flag}=`) && !/=(false|none|0)$/.test(arg);
  return /^-[A-Za-z0-9]{2,7}$/.test(arg) && arg.includes(flag.charAt(1));
}

export interface Arguments {
  operands: string[];
  /** Where the first operand is, or the length when there is none. */
  firstOperand: number;
  valuesOf(flags: string): string[];
  /** Unlike `hasFlag`, it does not take a value for flags: `-XPOST` has no `-O`. */
  has(flags: string): boolean;
}

/** Reads arguments as getopt would, given the flags that take a value. */
export function readArguments(args: readonly string[], valued = ''): Arguments {
  const takesValue = valued.split('|');
  const operands: string[] = [];
  const values: [flag: string, value: string][] = [];
  const flags: string[] = [];
  let firstOperand = args.length;
  let hasEnded = false;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as string;
    if (hasEnded || !isFlag(arg)) {
      firstOperand = Math.min(firstOperand, index);
      operands.push(arg);
    } else if (arg === '--') {
      hasEnded = true;
    } else {
      const [flag, attached] = splitFlag(arg, takesValue);
      flags.push(attached && arg[1] !== '-' ? arg.slice(0, -attached.length) : arg);
      if (attached !== undefined) values.push([flag, attached]);
      else if (takesValue.includes(flag)) values.push([flag, args[++index] ?? '']);
    }
  }
  return {
    operands,
    firstOperand,
    has: (wanted) => hasFlag(flags, wanted),
    valuesOf: (wanted) => values.filter(([flag]) => wanted.split('|').includes(flag)).map(([, value]) => value),
  };
}

function splitFlag(arg: string, takesValue: string[]): [flag: string, value?: string] {
  if (takesValue.includes(arg)) return [arg];
  const equals = arg.indexOf('=');
  const name = arg.slice(0, equals);
  if (equals > 0 && (arg[1] === '-' || (name.length > 2 && takesValue.includes(name))))
    return [name, arg.slice(equals + 1)];
  for (let at = 1; at < arg.length && /\w/.test(arg.charAt(at)); at++) {
    const flag = `-${arg[at]}`;
    if (takesValue.includes(flag)) return [flag, arg.slice(at + 1) || undefined];
  }
  return [arg];
}
