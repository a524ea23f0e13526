export interface Makefile {
  rules: MakeRule[];
  variables: ReadonlyMap<string, string>;
  /** Every line that is no part of a rule: variables, includes and conditions. */
  settings: string[];
}

export interface MakeRule {
  targets: string[];
  needs: string[];
  /** Its commands, without the leading `@`, `-` or `+`. */
  recipe: string[];
  /** The rule as it is written. */
  lines: string[];
}

export const MAKEFILE_NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

const BUILT_IN = { MAKE: 'make', RM: 'rm -f', CURDIR: '.', PWD: '.', HOME: '$$HOME' };
const SETTING = /^\s*(?:(?:export|override) )?([\w.-]+)\s*([:?+]*)=(.*)/;
const HEADER = /^([^\s#:][^#:]*)::?([^#;]*)(?:;(.*))?/;
/** `$$`, a variable, a function, an automatic variable, or just's `{{…}}`. */
const REFERENCE = /\$\$|\$[({]([\w.-]+)[)}]|\$\((?:[^()]|\([^()]*\)){0,500}\)|\$[@<^*?]|\{\{[^{}]*\}\}/g;
const DEEPEST_VARIABLE = 5;
const MOST_REFERENCES = 1000;

/** Reads enough of a Makefile, or a justfile, to tell what a target runs. Both sides of a condition count. */
export function parseMakefile(text: string): Makefile {
  const [rules, settings]: [MakeRule[], string[]] = [[], []];
  const variables = new Map(Object.entries(BUILT_IN));
  // Only a justfile indents its recipes with spaces.
  const recipeLine = /^\t/m.test(text) ? /^\t/ : /^\s/;
  for (const line of text.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    if (/^\s*(?:#|$)|^\.PHONY\b/.test(line)) continue;
    const [, name, operator, value = ''] = SETTING.exec(line) ?? [];
    const [, targets, needs = '', command] = HEADER.exec(line) ?? [];
    const current = rules.at(-1);
    if (current && recipeLine.test(line)) {
      current.lines.push(line);
      current.recipe.push(line.trim().replace(/^[@+-]+/, ''));
    } else if (targets && !name) {
      rules.push({ targets: wordsOf(targets), needs: wordsOf(needs), recipe: command ? [command] : [], lines: [line] });
    } else {
      settings.push(line);
      if (name) variables.set(name, `${operator === '+' ? (variables.get(name) ?? '') : ''} ${value.trim()}`.trim());
    }
  }
  return { rules, variables, settings };
}

/** The rules of the goals and of their prerequisites, prerequisites first. With no goal, those of the default one. */
export function rulesFor(makefile: Makefile, goals: readonly string[]): MakeRule[] {
  const byTarget = new Map<string, MakeRule[]>();
  for (const rule of makefile.rules) {
    for (const target of rule.targets) byTarget.set(target, [...(byTarget.get(target) ?? []), rule]);
  }
  const byDefault = makefile.variables.get('.DEFAULT_GOAL') ?? [...byTarget.keys()].find((name) => !/^\.|%/.test(name));
  // A set also visits what is added to it during the loop, and each rule once.
  const reached = new Set((goals.length > 0 ? goals : [byDefault ?? '']).flatMap((goal) => byTarget.get(goal) ?? []));
  for (const { needs } of reached) {
    for (const need of wordsOf(expandVariables(makefile, needs.join(' '), () => ''))) {
      for (const rule of byTarget.get(need) ?? []) reached.add(rule);
    }
  }
  return [...reached].reverse();
}

/** Fills in plain variables. `unknown` gives the text for an unset variable, or for anything that make computes. */
export function expandVariables(
  { variables }: Pick<Makefile, 'variables'>,
  line: string,
  unknown: (name: string) => string,
): string {
  let references = 0;
  const expand = (text: string, depth: number): string =>
    text.replace(REFERENCE, (whole, name: string = '') => {
      if (whole === '$$') return '$';
      const value = variables.get(name);
      const isEndless = depth > DEEPEST_VARIABLE || ++references > MOST_REFERENCES;
      return value === undefined || isEndless ? unknown(name) : expand(value, depth + 1);
    });
  return expand(line, 0);
}

function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
