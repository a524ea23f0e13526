import { posix } from 'node:path';
import { isKnown, SECRET, SPLIT, UNKNOWN } from '../marks.ts';

export const LONGEST_EXPRESSION = 400;
const MOST_VALUES = 50;
const DEEPEST = 5;
/** What working out one value costs, in characters. */
const STEP_COST = 20;
const PATH_BUILDER =
  /^(?:\w+\.|require\("\d+"\)\.){0,2}(?:Path|join|resolve|expanduser|expand_path|abspath|realpath|normpath|str|sorted|list|keys|next|iter)\((.+)\)(?:\.(?:expanduser|resolve)\(\))?$/s;
const HOME = /^(?:(?:pathlib\.)?Path\.home\(\)|(?:os|require\("\d+"\))\.homedir\(\)|Dir\.home)$/;
const CURRENT_FOLDER = /^(?:(?:pathlib\.)?Path\.cwd|os\.getcwd|process\.cwd)\(\)$/;
const SETTING =
  /^(?:(?:os\.environ(?:\.get)?|(?:os\.)?getenv|ENV(?:\.fetch)?|process\.env|Deno\.env\.get)[[(]"(\d+)"(?:, ?([^()]+))?[\])]|process\.env\.(\w+))$/;
const TEMPLATE = /^("\d+")(?: ?% |\.format\()/;
const ARGUMENT = /^(?:sys\.|process\.|\$)argv(?:\[(\d)\]|\[(\d):\]|\.slice\((\d)\))$/;
/** `a or b`, where the first is a setting that is seldom given. */
const FALLBACK = /^([^|?]+?) ?(?:\|\||\?\?| or ) ?(.+)$/;
const METHOD = /^(.+)\.(?:(parent)|(joinpath|with_name|with_suffix|replace|replaceAll|split)\(([^()]*)\))$/;
const FUNCTION = /^(?:[\w.]*\.)?(dirname|split)\((.+)\)$/;
const PLACEHOLDER = /[$#]?\{([\w.]+)\}/;

/** What a piece of code is started with. */
export interface Start {
  argv: string[];
  /** As `node -p` does. */
  printsResult: boolean;
  environment(name: string): string | undefined;
  /** Counts work against the call's limits, since loops multiply it. */
  spend(characters: number): void;
}

/** Works out the text of expressions in a skeleton. One that stands for several values gives them all, split. */
export class Values {
  constructor(
    private readonly strings: string[],
    private readonly start: Start,
    private readonly variables = new Map<string, { value: string; expression: string }>(),
  ) {}

  fork(): Values {
    return new Values(this.strings, this.start, new Map(this.variables));
  }

  get(name: string): string | undefined {
    return this.variables.get(name.replace('$', ''))?.value;
  }

  set(name: string, value: string, expression = ''): void {
    this.variables.set(name.replace('$', ''), { value: value.slice(0, LONGEST_EXPRESSION), expression });
  }

  /** One place in each row of a list of tuples, or the keys (0) or values (1) of a dictionary. */
  column(expression: string, place: number): string {
    const walked = /^os\.walk\(([^,]*).*\)$/.exec(expression.trim())?.[1];
    if (walked && place === 0) return this.combine([this.of(walked), UNKNOWN], '/');
    const table = expression.trim().replace(/^Object\.entries\((.*)\)$|\.items\(\)$/s, '$1');
    const rows = itemsOf(this.variables.get(table)?.expression.trim() ?? table) ?? [''];
    return rows.map((row) => this.of((itemsOf(row) ?? splitOutsideBrackets(row, ':'))[place] ?? '', 1)).join(SPLIT);
  }

  of(expression: string, depth = 0): string {
    const { argv, environment } = this.start;
    const home = environment('HOME') ?? UNKNOWN;
    const text = expression.trim().replace(/^(?:\w+ ?=(?!=) ?|\*|\.{3})/, '');
    this.start.spend(STEP_COST);
    if (depth > DEEPEST) return UNKNOWN;
    const each = (pieces: string[]): string[] => pieces.map((piece) => this.of(piece, depth + 1));
    if (/^[\w.]*(?:mkdtemp|mktemp|tmpdir|gettempdir)\w*\([^+]*$/.test(text)) return '/tmp/made';
    const literal = /^[rfb]?"(\d+)"$/.exec(text);
    if (literal) return this.filledIn((this.strings[Number(literal[1])] ?? '').replace(/^~(?=\/|$)/, () => home));
    if (HOME.test(text)) return home;
    if (CURRENT_FOLDER.test(text)) return '.';
    const [, quoted, otherwise = '', property] = SETTING.exec(text) ?? [];
    if (quoted ?? property)
      return environment(property ?? this.strings[Number(quoted)] ?? '') ?? this.of(otherwise, depth + 1);
    const [, preferred = '', fallback = ''] = FALLBACK.exec(text) ?? [];
    if (SETTING.test(preferred))
      return each([preferred, fallback]).find((value) => isKnown(value) || value === SECRET) ?? UNKNOWN;
    const template = TEMPLATE.exec(text)?.[1];
    if (template) return this.of(template, depth + 1).replace(/%[sd]|\{\}/g, UNKNOWN);
    const [isArgument, index, from, start] = ARGUMENT.exec(text) ?? [];
    if (isArgument) return (index ? argv[Number(index)] : argv.slice(Number(from ?? start)).join(SPLIT)) || UNKNOWN;
    for (const [operator, glue] of [
      ['+', ''],
      ['/', '/'],
    ] as const) {
      const pieces = splitOutsideBrackets(text, operator);
      if (pieces.length > 1 && pieces.some(itemsOf)) return each(pieces).join(SPLIT);
      if (pieces.length > 1) return this.combine(each(pieces), glue);
    }
    const [, folder, method, pattern] = /^(?!(?:sorted|list|next)\()(.*)\.(r?glob)\(("\d+")[^()]*\)$/.exec(text) ?? [];
    if (folder && pattern) {
      const base = folder === 'glob' ? [] : each([folder]);
      return this.combine([...base, ...(method === 'rglob' ? ['**'] : []), this.of(pattern)], '/');
    }
    const items = itemsOf(text);
    // The rows of a list of lists are most often commands.
    if (items?.every((item) => item.trim().startsWith('['))) return each(items).map(asCommand).join(SPLIT);
    if (items) return each(text.startsWith('{') ? items.map((item) => item.split(':')[0] ?? '') : items).join(SPLIT);
    const derived = this.derived(text, depth + 1);
    if (derived !== undefined) return derived;
    const inner = PATH_BUILDER.exec(text)?.[1] ?? /^\((.*)\)$/.exec(text)?.[1];
    if (inner === undefined) return this.get(text) ?? UNKNOWN;
    return this.combine(each(splitOutsideBrackets(inner, ',')), '/');
  }

  /** A value that is made from another: one of its items, its folder, or a changed copy. */
  private derived(text: string, depth: number): string | undefined {
    const [, list, place] = /^(.+)\[(-?\d)\]$/.exec(text) ?? [];
    if (list) {
      const items = this.of(list, depth).split(SPLIT);
      return items.length > 1 || items[0]?.includes('*') ? (items.at(Number(place)) ?? UNKNOWN) : UNKNOWN;
    }
    const [, receiver, property, method, given = ''] = METHOD.exec(text) ?? [];
    const [, name, argument] = FUNCTION.exec(text) ?? [];
    const isFunction = name === 'dirname' || text.startsWith('shlex.');
    const subject = isFunction ? argument : receiver;
    if (subject === undefined) return undefined;
    const args = isFunction || !given ? [] : given.split(',').map((arg) => this.of(arg, depth));
    const operation = (isFunction ? name : (property ?? method)) ?? '';
    return this.of(subject, depth)
      .split(SPLIT)
      .map((value) => (isKnown(value.charAt(0) + args.join('')) ? changed(value, operation, args) : UNKNOWN))
      .join(SPLIT)
      .slice(0, LONGEST_EXPRESSION);
  }

  /** Joins pieces, any of which may stand for several values. */
  private combine(pieces: string[], glue: string): string {
    return pieces
      .map((piece) => piece.split(SPLIT))
      .reduce((starts, ends) => {
        const joined = starts.flatMap((start) => ends.map((end) => start + glue + end));
        this.start.spend(joined.reduce((sum, text) => sum + text.length + STEP_COST, 0));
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

function changed(value: string, operation: string, args: string[]): string {
  const [first = '', second = ''] = args;
  if (operation === 'split')
    return args.length === 0 ? value.trim().split(/\s+/).join(SPLIT) : value.split(first).join(SPLIT);
  if (operation === 'joinpath') return [value, ...args].join('/');
  if (operation === 'with_suffix') return value.replace(/\.\w+$/, '') + first;
  if (operation === 'with_name') return `${posix.dirname(value)}/${first}`;
  if (operation.startsWith('replace')) return value.includes(first) ? value.replace(first, () => second) : UNKNOWN;
  return posix.dirname(value);
}

function asCommand(words: string): string {
  const quoted = (word: string): string => (/^[\w./=-]+$/.test(word) ? word : `'${word.replaceAll("'", '')}'`);
  return words.split(SPLIT).map(quoted).join(' ');
}

function itemsOf(expression: string): string[] | undefined {
  const match = /^[[{](.*)[\]}]$|^\((.*,.*)\)$/s.exec(expression.trim());
  return match ? splitOutsideBrackets(match[1] ?? match[2] ?? '', ',').filter((item) => item.trim()) : undefined;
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
