import { type Assignment, forEachChild, type ParameterExpansionPart, type Word, type WordPart } from 'unbash';
import { LIMITS, PastLimit, withinSize } from '../effects.ts';
import { holdsFetchedSecret, isKnown, reworked, SETTINGS, SPLIT, UNKNOWN } from '../marks.ts';
import { choices } from '../pattern.ts';
import type { Shell } from './shell.ts';

const LONGEST_TRIMMED = 1000;
const LONGEST_GLIMPSE = 12;

/** The arguments that a word becomes. Wildcards stay, to be matched only if the path is read or written. */
export function expandWord(shell: Shell, word: Word): string[] {
  if (!word.parts) return [withHome(shell, word, word.value)];
  let results = [''];
  for (const part of word.parts) {
    const splits = /^(?:Simple|Parameter|Command)Expansion$/.test(part.type);
    const text = expandPart(shell, part);
    const endings = part.type === 'BraceExpansion' ? braceChoices(text) : [splits ? text.replace(/\s+/g, SPLIT) : text];
    if (results.length * endings.length > LIMITS.commands) throw new PastLimit(`over ${LIMITS.commands} words long`);
    results = results.flatMap((start) => endings.map((ending) => start + ending));
    shell.effects.countText(text.length * results.length, results.length);
  }
  const keepsEmpty = /["']/.test(word.text) && !word.text.includes('@');
  return results
    .flatMap((result) => withHome(shell, word, result).split(SPLIT))
    .filter((result) => keepsEmpty || result !== '');
}

/** A word where the shell does no splitting: an assignment or a redirect. */
export function expandText(shell: Shell, word: Word): string {
  return withHome(shell, word, word.parts ? expandParts(shell, word.parts) : word.value);
}

export function expandParts(shell: Shell, parts: readonly WordPart[]): string {
  const whole = parts.reduce((text, part) => withinSize(text + expandPart(shell, part)), '');
  shell.effects.countText(whole.length, parts.length);
  return whole;
}

export function assign(shell: Shell, { name, value, append }: Assignment): string {
  const isArray = value.type === 'ArrayValue';
  const text = isArray
    ? value.elements.flatMap((word) => expandWord(shell, word)).join(SPLIT)
    : expandText(shell, value);
  const start = append ? (shell.lookUp(name) ?? UNKNOWN) + (isArray ? SPLIT : '') : '';
  shell.variables.set(name, withinSize(start + text));
  return text;
}

function withHome(shell: Shell, word: Word, text: string): string {
  if (!/^(?:of=)?~/.test(word.text)) return text;
  const home = shell.lookUp('HOME') ?? UNKNOWN;
  return text.replace(/~([\w+-]*)/, (_, user: string) =>
    user === '' ? home : user === '+' ? shell.cwd : `/home/${user}`,
  );
}

function expandPart(shell: Shell, part: WordPart): string {
  switch (part.type) {
    case 'DoubleQuoted':
    case 'LocaleString':
      return expandParts(shell, part.parts);
    case 'SimpleExpansion':
      return shell.lookUp(part.text.slice(1)) ?? UNKNOWN;
    case 'ParameterExpansion':
      return shell.effects.nested(() => expandParameter(shell, part));
    case 'CommandExpansion':
    case 'ProcessSubstitution': {
      const output = part.script ? shell.fork().runNode(part.script).trimEnd() : UNKNOWN;
      return part.text.startsWith('>') ? '/dev/fd/63' : output;
    }
    case 'BraceExpansion':
      return part.parts ? `{${expandParts(shell, part.parts)}}` : part.text;
    case 'ArithmeticExpansion':
    case 'ExtendedGlob':
      forEachChild(part, (child) => shell.runNode(child));
      return part.type === 'ExtendedGlob' ? '*' : UNKNOWN;
    case 'Glob':
      if (part.parts) expandParts(shell, part.parts);
      return part.value;
    default:
      return part.value;
  }
}

function expandParameter(shell: Shell, { parameter, prefix, index, operation }: ParameterExpansionPart): string {
  const whole = shell.lookUp(parameter);
  const position = index && expandText(shell, index);
  const value = position && /^\d+$/.test(position) ? whole?.split(SPLIT)[Number(position)] : whole;
  if (operation?.type === 'Default') {
    const operand = expandText(shell, operation.operand);
    if (operation.operator.endsWith('+')) return value === '' ? '' : operand;
    if (operation.operator.endsWith('?')) return value ?? UNKNOWN;
    if (!value && operation.operator.endsWith('=')) shell.variables.set(parameter, operand);
    return value || operand;
  }
  shell.effects.countText(30 * Math.min(value?.length ?? 0, LONGEST_TRIMMED));
  if (operation?.type === 'Remove')
    return trim(value ?? UNKNOWN, operation.operator, expandText(shell, operation.operand));
  if (operation?.type === 'Replace') {
    const [from, to] = [expandText(shell, operation.pattern), expandText(shell, operation.replacement)];
    return value?.includes(from) ? value.replace(from, () => to) : reworked(value ?? '');
  }
  if (operation) shell.runNode(operation);
  // A secret's length, or its first few characters, give nothing away.
  const isGlimpse = operation?.type === 'Slice' && Number(operation.length?.value) <= LONGEST_GLIMPSE;
  if (prefix || isGlimpse || value === undefined) return UNKNOWN;
  return operation ? (holdsFetchedSecret(value) ? reworked(value) : UNKNOWN) : value;
}

/** Removes a prefix or a suffix, as `${file%.js}` and `${flag#--}` do. */
function trim(value: string, operator: string, pattern: string): string {
  if (value.length > LONGEST_TRIMMED || !isKnown(pattern)) return reworked(value);
  if (value.trim() === SETTINGS && operator + pattern === '%%=*') return UNKNOWN;
  const matches = choices(pattern);
  const lengths = Array.from({ length: value.length + 1 }, (_, length) => length);
  for (const length of operator.length === 2 ? lengths.reverse() : lengths) {
    const cut = operator[0] === '#' ? length : value.length - length;
    const [head, tail] = [value.slice(0, cut), value.slice(cut)];
    if (matches(operator[0] === '#' ? head : tail)) return operator[0] === '#' ? tail : head;
  }
  return value;
}

/** Expands `{a,b}`. Of a range such as `{1..100}`, only the two ends are kept. */
function braceChoices(text: string): string[] {
  const innermost = /\{([^{}]*)\}/;
  const done = new Set<string>();
  const pending = [text];
  for (let item = pending.shift(), steps = 0; item !== undefined; item = pending.shift()) {
    const match = innermost.exec(item);
    if (!match) {
      done.add(item);
      continue;
    }
    const [before, after, body = ''] = [
      item.slice(0, match.index),
      item.slice(match.index + match[0].length),
      match[1],
    ];
    const options = body.includes(',') ? body.split(',') : body.split('..').slice(0, 2);
    steps += options.length * (1 + item.length / 100);
    if (steps > LIMITS.commands) throw new PastLimit(`over ${LIMITS.commands} words long`);
    pending.push(...options.map((option) => before + option + after));
  }
  return [...done];
}
