import { UNKNOWN } from '../marks.ts';
import { importedNames } from './code-imports.ts';
import { LONGEST_EXPRESSION, type Start, splitOutsideBrackets, Values } from './code-values.ts';

export interface CodeCall {
  /** `os.remove`, or `.write_text` where it follows an expression. */
  name: string;
  /** The path that a method is called on. */
  receiver?: string;
  /** Their text where it is known; a loop's variable has each of its values. A list's items count as arguments. */
  args: string[];
  /** Those given by name, as `cwd=a` or `{ cwd: a }`. */
  options: Partial<Record<string, string>>;
}

export interface Code {
  /** The source without comments, each string replaced by its number in quotes. */
  skeleton: string;
  strings: string[];
  calls: CodeCall[];
  /** Shell commands in backticks. */
  commands: string[];
}

/** A function that the code defines, with the variables that it can see. */
interface Helper {
  parameters: string[];
  body: string;
  values: Values;
  isCalled: boolean;
}

const STRING_OR_COMMENT =
  /("""|''')([\s\S]*?)(?:\1|$)|(["'`])((?:\\[\s\S]|(?!\3)[^\\])*)(?:\3|$)|(?<=^|\s)(?:#|\/\/) .*/g;
const STEP = new RegExp(
  [
    /\b(?:(?:def|function) (?<defined>\w+) ?|(?<arrow>\w+) ?= ?(?:async )?(?=\([^()]{0,200}\) ?=>))\((?<parameters>[^()]{0,200})\)/,
    /\bfor \(?(?:const |let |var )?\[?(?<looped>\w+(?:, ?\w+){0,5})[\])]? (?:in|of) /,
    /(?<![\w$.])(?<name>[\w$.]+)(?:\(|(?:: (?:Path|str|string))? ?=(?![=>]))/,
  ]
    .map((part) => part.source)
    .join('|'),
  'g',
);
const OPTION = /(?:^|[{,])\s*(cwd|mode|file) ?[=:] ?([^,}]+)/;
const COMPREHENSION = /^\)[^\n\]]{0,80}? for (\w+(?:, ?\w+){0,5}) in (.+?)(?: if .*)?$/;
/** Ruby's `%x(…)` and Perl's `qx{…}`. */
const QUOTED_COMMAND = /(?:%x|\bqx)(?:\(([^()]*)\)|\{([^{}]*)\})/g;
const PERL_SETTING = /(?<=print )\$ENV\{(\w+)\}/g;
const MOST_STEPS = 2000;
/** How much of its helpers' text is read again for further calls to them. */
const MOST_REREAD = 20_000;
const MOST_HELPERS = 50;

/** Finds calls and their literal arguments in any of the usual scripting languages, without parsing any of them. */
export function readCode(source: string, language: string, start: Start): Code {
  const strings: string[] = [];
  const commands: string[] = [];
  const hasBackticks = /ruby|perl|php/.test(language);
  const skeleton = (hasBackticks ? source.replace(QUOTED_COMMAND, '`$1$2`').replace(PERL_SETTING, 'ENV["$1"]') : source)
    .replace(
      STRING_OR_COMMENT,
      (
        _,
        long: string | undefined,
        longText: string | undefined,
        quote: string | undefined,
        text: string | undefined,
        at: number,
      ) => {
        if (!long && !quote) return '';
        if (quote === '`' && hasBackticks) commands.push(text ?? '');
        // As zx, execa and Bun have it.
        else if (quote === '`' && source[at - 1] === '$') commands.push((text ?? '').replace(/\$\{[^{}]*\}/g, UNKNOWN));
        return `"${strings.push(longText ?? text ?? '') - 1}"`;
      },
    )
    .replaceAll('::', '.')
    .replaceAll('do shell script', 'system')
    .replace(/(?<![\w.])(system|unlink|File\.(?:write|delete|read)|FileUtils\.\w+) ("\d+"(?:, ?"\d+")*)/g, '$1($2)')
    .replace(/(?<![\w.])(puts|print|echo) ((?:ENV|getenv)[\w.]{0,6}[[(]"\d+"[\])])(?=;|$)/gm, '$1($2)');
  const result = start.printsResult ? `\nprint(${splitOutsideBrackets(skeleton, ';\n').findLast(Boolean)})` : '';
  return { skeleton, strings, commands, calls: callsIn(skeleton + result, new Values(strings, start)) };
}

/** Reads the code in order, and the body of a helper at each call to it, with the arguments of that call. */
function callsIn(skeleton: string, globals: Values): CodeCall[] {
  const calls: CodeCall[] = [];
  const fullNameOf = importedNames(skeleton);
  const helpers: (Helper & { name: string })[] = [];
  let [steps, reread] = [0, 0];

  function follow(helper: Helper, args: string[], caller: Values): void {
    if (helper.isCalled) reread += helper.body.length + LONGEST_EXPRESSION;
    if (helper.isCalled && reread > MOST_REREAD) return;
    helper.isCalled = true;
    const values = helper.values.fork();
    for (const [place, name] of helper.parameters.entries()) {
      const named = args.find((arg) => keywordOf(arg) === name);
      const placed = keywordOf(args[place] ?? '') ? undefined : args[place];
      const rest = args.slice(place).filter((arg) => !keywordOf(arg));
      if (name.startsWith('*')) values.set(name.slice(1), caller.of(`[${rest.join(',')}]`));
      else values.set(name, caller.of(named ?? placed ?? ''));
    }
    read(helper.body, values);
  }

  function read(text: string, values: Values): void {
    let skipTo = 0;
    for (const match of text.matchAll(STEP)) {
      if (match.index < skipTo) continue;
      if (++steps > MOST_STEPS) return;
      const start = match.index + match[0].length;
      const following = text.slice(start, start + LONGEST_EXPRESSION);
      const { defined, arrow, parameters, looped, name = '' } = match.groups ?? {};
      if (parameters !== undefined) {
        if (helpers.length >= MOST_HELPERS) continue;
        skipTo = endOfBody(text, match.index, start);
        const names = parameters
          .split(',')
          .map((parameter) => /(?:\*\*|\*)?\w+/.exec(parameter.replace('...', '*'))?.[0] ?? '');
        const body = text.slice(start, skipTo);
        helpers.push({ name: defined ?? arrow ?? '', parameters: names, body, values, isCalled: false });
      } else if (match[0].endsWith('(')) {
        const args = splitOutsideBrackets(following, ',');
        // A comprehension names its variable after the call that uses it.
        const [, later, source] =
          COMPREHENSION.exec(following.slice(args.join(',').length).split('\n', 1)[0] ?? '') ?? [];
        if (later && source) bind(values, later.split(/, ?/), splitOutsideBrackets(source, ',;')[0] ?? '');
        const before = text.slice(Math.max(0, match.index - LONGEST_EXPRESSION), match.index);
        const receiver = name.startsWith('.') ? values.of(lastOperand(before)) : values.get(name.split('.')[0] ?? '');
        const item = /\.(?:forEach|map|each)$/.test(name) && /^(?:async )?\(?(\w+)[^=]*=>/.exec(following)?.[1];
        if (item) values.set(item, receiver ?? UNKNOWN);
        const items = args.flatMap((arg) => /^\s*\[(?!.*\] ?\+)(.*)\]\s*$/s.exec(arg)?.[1]?.split(',') ?? arg);
        const options: CodeCall['options'] = {};
        for (const [, option, value = ''] of args.map((arg) => OPTION.exec(arg) ?? [])) {
          if (option) options[option] = values.of(value);
        }
        const placed = items.filter((arg) => keywordOf(arg) !== 'cwd');
        calls.push({ name: fullNameOf(name), receiver, args: placed.map((arg) => values.of(arg)), options });
        const helper = helpers.findLast((known) => known.name === name);
        if (helper) follow(helper, args, values);
      } else {
        bind(values, (looped ?? name).split(/, ?/), splitOutsideBrackets(following, ',;:\n')[0] ?? '');
      }
    }
  }

  read(skeleton, globals);
  // The others may be called back, with anything.
  for (const helper of helpers) if (!helper.isCalled) follow(helper, [], globals);
  return calls;
}

function bind(values: Values, names: string[], expression: string): void {
  for (const [place, name] of names.entries()) {
    values.set(name, names.length > 1 ? values.column(expression, place) : values.of(expression), expression);
  }
}

function keywordOf(arg: string): string | undefined {
  return /^\s*(\w+) ?=(?![=>])/.exec(arg)?.[1];
}

/** A body ends at the next line that is indented no further than its heading. */
function endOfBody(text: string, heading: number, start: number): number {
  const indent = text.slice(text.lastIndexOf('\n', heading) + 1).search(/\S/);
  const end = text.slice(start).search(new RegExp(`\\n[ \\t]{0,${indent}}\\S`));
  return end < 0 ? text.length : start + end;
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
