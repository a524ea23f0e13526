import {
  CONFIGURATION,
  ENVIRONMENT,
  holdsSecret,
  replaceMarks,
  reworked,
  SECRET,
  SETTING_VALUE,
  SETTINGS,
  UNKNOWN,
} from '../marks.ts';
import { isPlainName, suggestsCredentials } from './variable-names.ts';

// Works out whether a secret survives grep, sed, cut or awk. Where possible, the filter is simulated on a made-up
// value.

/** What a filter does to one line. */
export type LineFilter = (line: string) => string;

const SAMPLE = 'q7Zk2-Xv9_Lm4Rt8Yw3Bn6Hj1Fd5Gs0Pc';
/** The most characters of a secret that may be shown, since people print a key's start to tell which one it is. */
const MOST_SHOWN = 8;
const SUBSTITUTION = /^\s*s([^\w\s\\])((?:\\.|(?!\1)[^\\])*)\1((?:\\.|(?!\1)[^\\])*)\1([gpiI]*)\s*(?:;|\n|$)/;
const POSIX_CLASSES = { space: '\\s', blank: ' \\t', alnum: 'A-Za-z0-9', alpha: 'A-Za-z', upper: 'A-Z', digit: '0-9' };
const LONGEST_PATTERN = 150;
const LONGEST_SEARCH = 500;
const MOST_REPEATS = 4;
const MOST_STEPS = 10;
const MOST_LINES = 100;

/** The output of a filter, which holds a secret unless the filter is seen to remove every one. */
export function filtered(input: string, filter: LineFilter | undefined): string {
  // A whole listing has names of every kind, and a filter may mask only those that look secret.
  const lines = input
    .split('\n')
    .filter(holdsSecret)
    .flatMap((line) => ['KEY', 'DATABASE_URL'].map((name) => line.replace(/[\ufdd3\ufdd6]/g, `${name}=${SECRET}`)));
  const leaks = (line: string): boolean => {
    const sample = line.replace(/[\ufdd2\ufdd5\ufdd7]/g, SAMPLE);
    const output = filter?.(replaceMarks(sample, '').slice(0, LONGEST_PATTERN)) ?? SAMPLE;
    const starts = Array.from({ length: SAMPLE.length - MOST_SHOWN }, (_, start) => start);
    return (
      sample.length > LONGEST_PATTERN ||
      starts.some((start) => output.includes(SAMPLE.slice(start, start + MOST_SHOWN + 1)))
    );
  };
  const isMasked = lines.length > 0 && lines.length <= MOST_LINES && !lines.some(leaks);
  return reworked(isMasked ? input.replace(/[\ufdd2\ufdd3\ufdd5-\ufdd7]/g, '') : input);
}

/** The lines that a search picks from listings of variables. Other text stays as it is. */
export function searched(input: string, pattern: string): string {
  // A very long pattern is taken to match every line.
  const names = (pattern.length > LONGEST_SEARCH ? '.' : pattern)
    .split(/\\?\|/)
    .map((choice) => choice.replace(/\\[bs][*+]?|\.\*|export |\\?[()]|[\^$]/g, '').replace(/=$/, ''));
  const lines = (chosen: string[], value: string): string =>
    chosen.map((name) => `${/^\w+$/.test(name) ? name : 'KEY'}=${value}\n`).join('') || UNKNOWN;
  const risky = names.filter((name) => !/^\w+$/.test(name) || !isPlainName(name));
  // This machine's environment is mostly harmless, while any setting of a service may be a credential.
  return input
    .replaceAll(ENVIRONMENT, lines(names.filter(suggestsCredentials), SECRET))
    .replaceAll(CONFIGURATION, /passw|secret|token|_key|cred/i.test(pattern) ? `KEY=${SECRET}` : UNKNOWN)
    .replaceAll(SETTINGS, risky.every((name) => /^\w{3,}$/.test(name)) ? lines(risky, SETTING_VALUE) : SETTINGS);
}

/** Only a script of plain substitutions, after any that delete lines, can be tried. */
export function sedFilter(script: string, isExtended: boolean): LineFilter | undefined {
  if (script.length > LONGEST_PATTERN * MOST_STEPS) return undefined;
  const steps: LineFilter[] = [];
  for (let rest = script.replace(/(?<=^|[;\n])\s*\/[^/;\n]*\/d\s*(?:[;\n]|$)/g, ''); rest.trim() !== ''; ) {
    const [whole, , from = '', to = '', flags = ''] = SUBSTITUTION.exec(rest) ?? [];
    const regex = whole && toRegExp(from, isExtended, flags.replace('p', '').toLowerCase());
    if (!regex || steps.length >= MOST_STEPS) return undefined;
    const replacement = to.replace(/\\(\d)|\\(.)|&|\$/g, (token, group, escaped) =>
      group ? `$${group}` : token === '&' ? '$&' : (escaped ?? token).replace('$', '$$$$'),
    );
    steps.push((line) => line.replace(regex, replacement).slice(0, LONGEST_PATTERN));
    // With `p`, the line is printed before any later substitution.
    rest = flags.includes('p') ? '' : rest.slice(whole.length);
  }
  return (line) => steps.reduce((text, step) => step(text), line);
}

/** `list` is as in `-f1,3-` or `-c1-8`. With no delimiter it counts characters. */
export function cutFilter(list: string, delimiter: string | undefined): LineFilter {
  const ranges = list.split(',').map((range) => range.split('-'));
  const isPicked = (_: string, at: number): boolean =>
    ranges.some(
      ([from, to = from]) => !(at + 1 < Number(from || 1)) && !(at + 1 > Number(to || Number.POSITIVE_INFINITY)),
    );
  return (line) =>
    delimiter && !line.includes(delimiter)
      ? line
      : line
          .split(delimiter ?? '')
          .filter(isPicked)
          .join(delimiter ?? '');
}

/**
 * For a script that prints the first field, and of the others only their length, their start or whether they are
 * set.
 */
export function awkFilter(script: string, given: string | undefined): LineFilter | undefined {
  const separator = /\bFS ?= ?"([^"]*)"/.exec(script)?.[1] ?? given;
  const actions = script
    .replace(/"[^"]*"/g, '""')
    .replace(/length(?:\(\$\d\))?|substr\(\$[2-9], ?1, ?[1-8]\)|\$[2-9] ?(?:[=!]=|!?~|\?)|if ?\(\$[2-9]\)/g, '0');
  const printsMore =
    /\$(?!1\b)|\bprint\s*(?:[;}|>]|$)|getline/.test(actions) || !/^[^{};\n]*\{.*\bprint.*\}\s*$/s.test(actions);
  if (printsMore) return undefined;
  return (line) => (actions.includes('$1') ? (line.split(separator || /\s+/)[0] ?? '') : '');
}

/** For `grep -o`. A pattern that could match inside a real value cannot be tried on a made-up one. */
export function matchFilter(pattern: string, isExtended: boolean): LineFilter | undefined {
  const picksNames = pattern.startsWith('^')
    ? !/=./.test(pattern.replace(/\[[^\]]*\]/g, ''))
    : /^[^.^=]*=$/.test(pattern);
  const regex = picksNames ? toRegExp(pattern, isExtended, '') : undefined;
  return regex && ((line) => regex.exec(line)?.[0] ?? (pattern.includes('.') ? line : ''));
}

/** Undefined for a pattern that is not valid here, or that could be slow to match. */
function toRegExp(pattern: string, isExtended: boolean, flags: string): RegExp | undefined {
  const source = pattern
    .replace(/\[:(\w+):\]/g, (whole, name: keyof typeof POSIX_CLASSES) => POSIX_CLASSES[name] ?? whole)
    // In a basic regular expression, a backslash makes these special instead of plain.
    .replace(/\\?[(){}+?|]/g, (token) => (isExtended ? token : token.length === 2 ? token.charAt(1) : `\\${token}`));
  const repeats = source.replace(/\\.|\[[^\]]*\]/g, '_').match(/[*+?]|,\d*\}/g) ?? [];
  if (source.length > LONGEST_PATTERN || repeats.length > MOST_REPEATS || /\)[*+{]/.test(source)) return undefined;
  try {
    return new RegExp(source, flags);
  } catch {
    return undefined;
  }
}

/** For a script that picks only keys, sizes, or fields whose names are plainly no secret. */
export function jqFilter(script: string): LineFilter | undefined {
  const showsShape = /^(?:[\w.[\]]+ ?\| ?)*(?:keys|keys_unsorted|length|type)(?:\[\])?$/.test(script);
  const isPlainField = (path: string): boolean =>
    /^ ?\.[\w.]*?(?<![a-z])(?:id|email|name|type|scopes?|expires\w*) ?$/.test(path);
  return showsShape || script.split(',').every(isPlainField) ? () => '' : undefined;
}
