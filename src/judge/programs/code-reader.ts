import { UNKNOWN } from '../marks.ts';
import { LONGEST_EXPRESSION, splitOutsideBrackets, type Values } from './code-values.ts';

// A rough reader for inline code, not a parser. Snapshots, the fence and the disk check deal with what it misses.

export interface Code {
  /** The source without comments, each string replaced by its number in quotes. */
  skeleton: string;
  strings: string[];
  /** Shell commands in backticks. */
  commands: string[];
}

export interface CodeCall {
  /** `os.remove`, or `.write_text` where it follows an expression. */
  name: string;
  /** The value that a method is called on. */
  receiver?: string;
  /** The value of each argument, where it is known. A list's items count as arguments. */
  args: string[];
  cwd?: string;
}

const quoted = (quote: string, banned: string): string => `${quote}((?:\\\\[^]?|[^${quote}\\\\${banned}])*)${quote}?`;
/** String literals that end at the end of their line, so that a stray quote cannot swallow the code after it. */
const ONE_LINE = `${quoted('"', '\\n')}|${quoted("'", '\\n')}`;
const MANY_LINES = `${quoted('"', '')}|${quoted("'", '')}`;
const BACKTICKS = quoted('`', '');
const REGEX_BODY = String.raw`(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\n[]){0,500}/`;
/** A slash starts a regular expression only where a value can start. */
const REGEX = String.raw`(?<=(?:^|[(,=:[!&|?{;~>]|\b(?:return|if|unless|when|split|m))[ \t]{0,9})/(?![*/])${REGEX_BODY}`;
const HASH_COMMENT = '(?<![$])#.*';
const SLASH_COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$(?![^]))`;

/** Each language's strings, whose text is captured, and the comments and regular expressions that are dropped. */
const SYNTAX: [programs: RegExp, tokens: RegExp][] = (
  [
    [/^(?:node|tsx|ts-node|vite-node|zx|deno|bun)$/, [ONE_LINE, BACKTICKS, SLASH_COMMENT, '^#!.*', REGEX]],
    [/^(?:ruby|perl|rails)$/, [MANY_LINES, BACKTICKS, HASH_COMMENT, `\\b(?:s|tr|y)/${REGEX_BODY}${REGEX_BODY}`, REGEX]],
    [/^(?:php|artisan)$/, [MANY_LINES, BACKTICKS, SLASH_COMMENT, HASH_COMMENT]],
    [/^(?:lua|osascript)$/, [ONE_LINE, '--.*']],
    [/^/, [`"""([^]*?)(?:"""|$(?![^]))|'''([^]*?)(?:'''|$(?![^]))`, ONE_LINE, HASH_COMMENT]],
  ] as const
).map(([programs, tokens]) => [programs, new RegExp(tokens.join('|'), 'gm')]);

const STEP = new RegExp(
  [
    /\b(?:(?:def|function) (?<defined>\w+) ?|(?<arrow>\w+) ?= ?(?:async )?(?=\([^()]{0,200}\) ?=>))\((?<parameters>[^()]{0,200})\)/,
    /\bfor \(?(?:const |let |var )?\[?(?<looped>\w+(?:, ?\w+){0,5})[\])]? (?:in|of) /,
    /(?<![\w$.])(?<name>[\w$.]+)(?:\(|(?:: \w+)? ?=(?![=>]))/,
  ]
    .map((part) => part.source)
    .join('|'),
  'g',
);
const MODULES = '(os|shutil|subprocess|requests|httpx)';
const IMPORTED = new RegExp(`\\bfrom ${MODULES} import ([\\w, ]{1,200})|\\b${MODULES} as (\\w+)`, 'g');
const MOST_STEPS = 2000;
const LONGEST_BODY = 1000;

export function readCode(source: string, program: string): Code {
  const [strings, commands]: [string[], string[]] = [[], []];
  const runsBackticks = /ruby|perl|php/.test(program);
  const tokens = SYNTAX.find(([programs]) => programs.test(program))?.[1] ?? '';
  const skeleton = (runsBackticks ? source.replace(/(?:%x|\bqx)[({]([^(){}]*)[)}]/g, '`$1`') : source)
    .replace(tokens, (token, ...rest: unknown[]) => {
      const text = rest.slice(0, -2).find((group) => typeof group === 'string');
      if (text === undefined) return '';
      // zx, execa and Bun run a template that follows `$`.
      if (token[0] === '`' && (runsBackticks || source[Number(rest.at(-2)) - 1] === '$'))
        commands.push(text.replace(/\$\{[^{}]*\}/g, UNKNOWN));
      return `"${strings.push(text) - 1}"`;
    })
    .replaceAll('::', '.')
    .replaceAll('do shell script', 'system')
    // Ruby, Perl and PHP call without brackets.
    .replace(/(?<![\w.])(system|unlink|File\.(?:write|delete|read)|FileUtils\.\w+) ("\d+"(?:, ?"\d+")*)/g, '$1($2)')
    .replace(/(?<![\w.])(puts|print|echo) (\$?(?:ENV|getenv)[^;\n]{1,80})/g, '$1($2)');
  return { skeleton, strings, commands };
}

/**
 * Reads from top to bottom, keeping each variable's latest value. A function's body is read again at each call
 * to it.
 */
export function callsIn(skeleton: string, globals: Values): CodeCall[] {
  const fullNames = importedNames(skeleton);
  const functions = new Map<string, { parameters: string[]; body: string }>();
  const calls: CodeCall[] = [];
  let steps = 0;

  function read(text: string, values: Values): void {
    for (const { 0: step, index, groups = {} } of text.matchAll(STEP)) {
      if (++steps > MOST_STEPS) return;
      const { defined, arrow, parameters, looped, name = '' } = groups;
      const following = text.slice(index + step.length, index + step.length + LONGEST_BODY);
      if (parameters !== undefined) {
        const names = parameters.split(',').map((each) => /\*?\w+/.exec(each.replace('...', '*'))?.[0] ?? '');
        for (const each of names) values.set(each, UNKNOWN);
        functions.set(defined ?? arrow ?? '', { parameters: names, body: following.split(/\n\S/, 1)[0] ?? '' });
      } else if (step.endsWith('(')) {
        const args = splitOutsideBrackets(following.slice(0, LONGEST_EXPRESSION), ',');
        const before = text.slice(Math.max(0, index - LONGEST_EXPRESSION), index);
        const cwd = /\bcwd ?[=:] ?([^,}]+)/.exec(args.join(','))?.[1];
        const call = {
          name: name.replace(/^\w+/, (head) => fullNames.get(head) ?? head),
          receiver: name.startsWith('.') ? values.of(lastOperand(before)) : values.get(name.split('.')[0] ?? ''),
          args: args
            .filter((arg) => !/^\s*cwd ?=/.test(arg))
            .flatMap((arg) => /^\s*\[(?!.*\] ?\+)(.*)\]\s*$/s.exec(arg)?.[1]?.split(',') ?? arg)
            .map((arg) => values.of(arg)),
          cwd: cwd && values.of(cwd),
        };
        calls.push(call);
        const called = values === globals ? functions.get(name) : undefined;
        if (called) read(called.body, values.withArguments(called.parameters, args));
      } else {
        const names = (looped ?? name).split(/, ?/);
        const [value = ''] =
          names.length > 1 ? [] : splitOutsideBrackets(following.slice(0, LONGEST_EXPRESSION), ',;:\n');
        for (const each of names) values.set(each, values.of(value));
      }
    }
  }

  read(skeleton, globals);
  return calls;
}

/** From the name that Python code imported a function or module under, to its full name. */
function importedNames(skeleton: string): Map<string, string> {
  const names = new Map<string, string>();
  for (const [, from, list = '', module = '', alias] of skeleton.matchAll(IMPORTED)) {
    if (alias) names.set(alias, module);
    for (const [original = '', used = original] of list.split(/, ?/).map((item) => item.split(' as ')))
      if (from) names.set(used, `${from}.${original}`);
  }
  return names;
}

/** The call, list or bracketed expression that a text ends with. */
function lastOperand(text: string): string {
  let start = text.length;
  for (let depth = 0; start > 0; start--) {
    const character = text.charAt(start - 1);
    if (')]'.includes(character)) depth++;
    else if ('(['.includes(character) ? --depth < 0 : depth === 0 && !/[\w.]/.test(character)) break;
  }
  return text.slice(start);
}
