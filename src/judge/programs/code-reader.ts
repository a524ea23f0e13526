import { SPLIT, UNKNOWN } from '../marks.ts';

export interface CodeCall {
  /** `os.remove`, or `.write_text` where it follows an expression. */
  name: string;
  /** The path that a method is called on. */
  receiver?: string;
  /** Their text where it is known; a loop's variable has each of its values. A list's items count as arguments. */
  args: string[];
}

export interface Code {
  /** The source without comments, each string replaced by its number in quotes. */
  skeleton: string;
  strings: string[];
  calls: CodeCall[];
  /** Shell commands in backticks. */
  commands: string[];
}

const STRING_OR_COMMENT =
  /("""|''')([\s\S]*?)(?:\1|$)|(["'`])((?:\\[\s\S]|(?!\3)[^\\])*)(?:\3|$)|(?<=^|\s)(?:#|\/\/) .*/g;
const BINDING_OR_CALL =
  /\bfor \(?(?:const |let |var )?(?<looped>\w+) (?:in|of) |(?<![\w$.])(?<name>[\w$.]+)(?:\(| ?=(?![=>]))/g;
const MOST_VALUES = 50;
const LONGEST_EXPRESSION = 400;
const MOST_CALLS = 2000;
const PATH_BUILDER =
  /^(?:\w+\.|require\("\d+"\)\.){0,2}(?:Path|join|resolve|expanduser|expand_path|abspath|str)\((.*)\)(?:\.(?:expanduser|resolve)\(\))?$/;
const HOME = /^(?:(?:pathlib\.)?Path\.home\(\)|(?:os|require\("\d+"\))\.homedir\(\)|process\.env\.HOME|Dir\.home)$/;

/** Finds calls and their literal arguments in any of the usual scripting languages, without parsing any of them. */
export function readCode(source: string, home: string, language: string): Code {
  const strings: string[] = [];
  const commands: string[] = [];
  const skeleton = source
    .replace(STRING_OR_COMMENT, (_, long?: string, longText?: string, quote?: string, text?: string) => {
      if (!long && !quote) return '';
      if (quote === '`' && /ruby|perl|php/.test(language)) commands.push(text ?? '');
      return `"${strings.push((longText ?? text ?? '').replace(/\$?\{[\w.]+\}/g, UNKNOWN)) - 1}"`;
    })
    .replaceAll('::', '.')
    .replace(/(?<![\w.])(system|unlink|File\.(?:write|delete|read)|FileUtils\.\w+) ("\d+"(?:, ?"\d+")*)/g, '$1($2)');
  const variables = new Map<string, string>();

  function evaluate(expression: string, depth = 0): string {
    const text = expression.trim().replace(/^\w+ ?=(?!=) ?/, '');
    if (depth > 4) return UNKNOWN;
    if (/^[\w.]*(?:mkdtemp|mktemp|tmpdir|gettempdir)\w*\([^+]*$/.test(text)) return '/tmp/made';
    const literal = /^[rfb]?"(\d+)"$/.exec(text);
    if (literal) return (strings[Number(literal[1])] ?? '').replace(/^~(?=\/|$)/, () => home);
    if (
      HOME.test(text) ||
      (/^(?:os\.environ|os\.getenv|ENV)/.test(text) && strings[Number(/"(\d+)"\W$/.exec(text)?.[1])] === 'HOME')
    )
      return home;
    for (const [operator, glue] of [
      ['+', ''],
      ['/', '/'],
    ] as const) {
      const pieces = splitOutsideBrackets(text, operator);
      if (pieces.length > 1)
        return combine(
          pieces.map((piece) => evaluate(piece, depth + 1)),
          glue,
        );
    }
    const [, folder, method, pattern] = /^(.*)\.(r?glob)\(("\d+")[^()]*\)$/.exec(text) ?? [];
    if (folder && pattern) {
      const start = folder === 'glob' ? [] : [evaluate(folder, depth + 1)];
      return [...start, ...(method === 'rglob' ? ['**'] : []), evaluate(pattern)].join('/');
    }
    const items = /^\[(.*)\]$|^\((.*,.*)\)$/s.exec(text);
    if (items)
      return splitOutsideBrackets(items[1] ?? items[2] ?? '', ',')
        .filter((item) => item.trim())
        .map((item) => evaluate(item, depth + 1))
        .join(SPLIT);
    const inner = PATH_BUILDER.exec(text)?.[1] ?? /^\((.*)\)$/.exec(text)?.[1];
    if (inner === undefined) return variables.get(text.replace('$', '')) ?? UNKNOWN;
    return combine(
      splitOutsideBrackets(inner, ',').map((piece) => evaluate(piece, depth + 1)),
      '/',
    );
  }

  const calls: CodeCall[] = [];
  let seen = 0;
  for (const match of skeleton.matchAll(BINDING_OR_CALL)) {
    if (++seen > MOST_CALLS) break;
    const start = match.index + match[0].length;
    const following = skeleton.slice(start, start + LONGEST_EXPRESSION);
    const { looped, name = '' } = match.groups ?? {};
    if (!match[0].endsWith('(')) {
      const [expression = ''] = splitOutsideBrackets(following, ',;:\n');
      variables.set(looped ?? name.replace('$', ''), evaluate(expression).slice(0, LONGEST_EXPRESSION));
      continue;
    }
    const args = splitOutsideBrackets(following, ',').flatMap(
      (arg) => /^\s*\[(.*)\]\s*$/s.exec(arg)?.[1]?.split(',') ?? arg,
    );
    const before = skeleton.slice(Math.max(0, match.index - LONGEST_EXPRESSION), match.index);
    const receiver = name.startsWith('.') ? evaluate(lastCall(before)) : variables.get(name.split('.')[0] ?? '');
    calls.push({ name, receiver, args: args.map((arg) => evaluate(arg)) });
  }
  return { skeleton, strings, calls, commands };
}

/** Joins pieces, any of which may stand for several values. */
function combine(pieces: string[], glue: string): string {
  return pieces
    .map((piece) => piece.split(SPLIT))
    .reduce((starts, ends) => starts.flatMap((start) => ends.map((end) => start + glue + end)).slice(0, MOST_VALUES))
    .join(SPLIT);
}

/** Stops at a closing bracket that it did not open. */
function splitOutsideBrackets(text: string, separators: string): string[] {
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

/** The call or bracketed expression that a text ends with. */
function lastCall(text: string): string {
  let start = text.length;
  for (let depth = 0; start > 0; start--) {
    const character = text.charAt(start - 1);
    if (character === ')') depth++;
    else if (character === '(' ? --depth < 0 : depth === 0 && !/[\w.]/.test(character)) break;
  }
  return text.slice(start);
}
