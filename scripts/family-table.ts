import { FAMILIES } from '../src/judge/rules/index.ts';
import type { Rule } from '../src/judge/rules/rule.ts';

/** The table in docs/judge.md. A test keeps the two alike. */
export function familyTable(): string {
  const rows = FAMILIES.map(({ name, rules }) => {
    const stopping = rules.filter((rule) => rule.class === 'high_risk' || rule.class === 'external_facing');
    const examples = stopping.slice(0, 3).map((rule) => `\`${rule.examples[0]}\``);
    return `| ${name} | ${rules.length} | ${countPrograms(rules)} | ${examples.join(', ') || 'only by what they write'} |`;
  });
  return ['| Family | Rules | Programs | Stops, for example |', '|---|---|---|---|', ...rows].join('\n');
}

function countPrograms(rules: Rule[]): number {
  return new Set(rules.flatMap((rule) => rule.match).flatMap((pattern) => pattern.split(' ')[0]?.split('|'))).size;
}
