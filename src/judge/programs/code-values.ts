import { SPLIT, UNKNOWN } from '../marks.ts';
import type { Shell } from '../shell/shell.ts';

export const LONGEST_EXPRESSION = 400;
const MOST_VALUES = 50;
const DEEPEST = 5;
/** What working out one value costs against the call's limits, in characters. */
const STEP_COST = 20;
const PATH_BUILDER =
  /^(?:\w+\.|require\("\d+"\)\.){0,2}(?:Path|join|resolve|expanduser|expand_path|abspath|realpath|str|sorted|list|glob|split)\((.+)\)(?:\.(?:expanduser|resolve)\(\))?$/s;
const HOME = /^(?:(?:pathlib\.)?Path\.home\(\)|(?:os|require\("\d+"\))\.homedir\(\)|Dir\.home)$/;
const TEMP_FOLDER = /^[\w.]*(?:mkdtemp|mktemp|tmpdir|gettempdir)\w*\([^+]*$/;
const VARIABLE =
  /^(?:(?:os\.environ(?:\.get)?|(?:os\.)?getenv|ENV(?:\.fetch)?|process\.env|Deno\.env\.get)[[(]"(\d+)"[^()]*[\])]|(?:process\.env\.|\$ENV\{)(\w+)\}?)(?: ?(?:\|\||\?\?| or ).*)?$/;
/** A keyword or spread before a value, and a `.split()` or first item after it, which leave its text the same. */
const IGNORED = /^(?:\w+ ?=(?!=) ?|\*|\.{3})|(?:\.split\(\)|\[0\])$/g;
const PLACEHOLDER = /[$#]?\{([\w.]+)\}/;

/** Works out literals, variables, joined paths and lists. A list gives all of its items, with SPLIT between them. */
export class Values {
  constructor(
    private readonly strings: string[],
    private readonly shell: Shell,
    private readonly variables = new Map<string, string>(),
  ) {}

  /** The values inside a function that is called with these expressions. `*rest` takes all that are left. */
  withArguments(parameters: string[], args: string[]): Values {
    const inner = new Values(this.strings, this.shell, new Map(this.variables));
    const placed = args.filter((arg) => !/^\s*\w+=/.test(arg));
    for (const [at, name] of parameters.entries()) {
      const given = args.find((arg) => arg.trim().startsWith(`${name}=`)) ?? placed[at] ?? '';
      inner.set(name.replace('*', ''), this.of(name.startsWith('*') ? `[${placed.slice(at)}]` : given));
    }
    return inner;
  }

  get(name: string): string | undefined {
    return this.variables.get(name.replace('$', ''));
  }

  set(name: string, value: string): void {
    this.variables.set(name.replace('$', ''), value.slice(0, LONGEST_EXPRESSION));
  }

  of(expression: string, depth = 0): string {
    const { home } = this.shell.effects.context;
    const text = expression.trim().replace(IGNORED, '');
    this.shell.effects.countText(STEP_COST, 0);
    if (depth > DEEPEST) return UNKNOWN;
    const each = (pieces: string[]): string[] => pieces.map((piece) => this.of(piece, depth + 1));

    const literal = /^[rfb]?"(\d+)"$/.exec(text);
    if (literal) return this.filledIn((this.strings[Number(literal[1])] ?? '').replace(/^~(?=\/|$)/, () => home));
    if (HOME.test(text)) return home;
    if (/^(?:Path\.cwd|os\.getcwd|process\.cwd)\(\)$/.test(text)) return '.';
    if (TEMP_FOLDER.test(text)) return '/tmp/made';
    const [, quoted, bare] = VARIABLE.exec(text) ?? [];
    if (quoted ?? bare) return this.shell.lookUp(bare ?? this.strings[Number(quoted)] ?? '') ?? UNKNOWN;
    for (const operator of ['+', '/']) {
      const pieces = splitOutsideBrackets(text, operator);
      if (pieces.length > 1 && pieces.some((piece) => /^\s*\[/.test(piece))) return each(pieces).join(SPLIT);
      if (pieces.length > 1) return this.combine(each(pieces), operator === '/' ? '/' : '');
    }
    const list = /^\[(.*)\]$|^\((.*,.*)\)$/s.exec(text);
    const items = splitOutsideBrackets(list?.[1] ?? list?.[2] ?? '', ',').filter((item) => item.trim());
    // The rows of a list of lists are most often commands.
    const isTable = items.every((item) => /^\s*\[/.test(item));
    if (list)
      return each(items)
        .map((item) => (isTable ? item.replaceAll(SPLIT, ' ') : item))
        .join(SPLIT);
    const inner = PATH_BUILDER.exec(text)?.[1] ?? /^\((.*)\)$/.exec(text)?.[1];
    return inner === undefined
      ? (this.get(text) ?? UNKNOWN)
      : this.combine(each(splitOutsideBrackets(inner, ',')), '/');
  }

  /** Joins pieces, any of which may stand for several values. */
  private combine(pieces: string[], glue: string): string {
    return pieces
      .map((piece) => piece.split(SPLIT))
      .reduce((starts, ends) => {
        const joined = starts.flatMap((start) => ends.map((end) => start + glue + end));
        this.shell.effects.countText(joined.join('').length + joined.length * STEP_COST, 0);
        return joined.slice(0, MOST_VALUES);
      })
      .join(SPLIT);
  }

  /** Only a short string can be a path or a command, so the placeholders of a long one stay unknown. */
  private filledIn(text: string): string {
    const pieces = text.split(PLACEHOLDER);
    if (text.length > LONGEST_EXPRESSION) return pieces.filter((_, at) => at % 2 === 0).join(UNKNOWN);
    return this.combine(
      pieces.map((piece, at) => (at % 2 === 0 ? piece : (this.get(piece) ?? UNKNOWN))),
      '',
    );
  }
}

/** Stops at a closing bracket that it did not open. */
export function splitOutsideBrackets(text: string, separators: string): string[] {
  const pieces = [''];
  let depth = 0;
  for (const character of text) {
    if ('([{'.includes(character)) depth++;
    if (')]}'.includes(character) && --depth < 0) break;
    if (separators.includes(character) && depth === 0) pieces.push('');
    else pieces[pieces.length - 1] += character;
  }
  return pieces;
}
