export interface MakeReach {
  /** The lines that bear on the targets: their rules, and all that is not a rule. */
  lines: string[];
  /** The recipes among them, with simple variables filled in. */
  commands: string[];
}

interface Rule {
  targets: string[];
  lines: string[];
}

const RULE = /^([^\s:=#][^:=#]*)::?(?!:?=)/;

/** What `make` would run for `goals`, or for the first target where none of them is one. */
export function reachInMakefile(text: string, goals: readonly string[]): MakeReach {
  const rules: Rule[] = [];
  const settings: string[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    if (/^\s*(?:#|$)|^\.PHONY\b/.test(line)) continue;
    const targets = RULE.exec(line)?.[1]?.trim().split(/\s+/);
    if (targets) rules.push({ targets, lines: [line] });
    else ((line.startsWith('\t') && rules.at(-1)?.lines) || settings).push(line);
  }

  const variables = new Map(
    settings.map((line) => /^(?:export )?([\w.]+)\s*[:?]*=\s*(.*)/.exec(line)).map((match) => [match?.[1], match?.[2]]),
  );
  const expand = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? name.toLowerCase());
  const named = rules.filter(({ targets }) => targets.some((target) => goals.includes(target)));
  const byDefault = rules.find(
    ({ targets: [first = ''] }) => first === (variables.get('.DEFAULT_GOAL') ?? first) && !/^\.|%/.test(first),
  );
  // Special, pattern and computed targets may bear on any goal.
  const general = rules.filter(({ targets }) => targets.some((target) => /^\.[A-Z_]+$|[%$]/.test(target)));
  const reached = new Set([...(named.length > 0 || !byDefault ? named : [byDefault]), ...general]);
  for (const rule of reached) {
    const calls = rule.lines.map(expand).filter((line, at) => at === 0 || /\bmake\b/.test(line));
    const words = new Set(calls.join(' ').split(/[\s:;]+/));
    for (const other of rules) if (other.targets.some((target) => words.has(target))) reached.add(other);
  }
  return {
    lines: [...settings, ...[...reached].flatMap(({ lines }) => lines)],
    commands: [...reached].flatMap(({ lines }) => lines.slice(1)).map((line) => expand(line).replace(/^\s*[@+-]*/, '')),
  };
}
