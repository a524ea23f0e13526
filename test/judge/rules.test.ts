import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { familyTable } from '../../scripts/family-table.ts';
import { CODE_RULES } from '../../src/judge/rules/code.ts';
import { FAMILIES } from '../../src/judge/rules/index.ts';
import { WRAPPERS } from '../../src/judge/rules/wrappers.ts';
import { REPO } from '../support/scratch.ts';
import { accuracyTable } from './accuracy.ts';
import { buildScenario, CASE_FILES, loadCases, scopeOf } from './scenario.ts';

const scenario = buildScenario();
const { rule: judge } = scenario;
afterAll(scenario.remove);

describe.each(FAMILIES)('$name', ({ rules }) => {
  test.each(rules.flatMap((rule) => rule.examples.map((example) => [example, rule])))('%s', (example, rule) => {
    const ruling = judge(example, { scope: undefined });
    // A rule that is known to write only what it names gives way to that write.
    const onlyNames = rule.class === 'read_only' && ruling.writes.length > 0 && Boolean(rule.writes ?? rule.outputs);
    expect(ruling.rule).toBe(onlyNames ? 'default.write' : rule.id);
    if (
      onlyNames ||
      rule.formats ||
      rule.edits ||
      rule.fills ||
      rule.fillsOperands ||
      rule.usualFolders ||
      rule.writes === 'last'
    ) {
      expect(judge(example, { scope: scopeOf(['elsewhere/']) }).verdict).toBe('block');
    }
  });
});

test.each(CODE_RULES)('inline code: $rule', ({ rule, examples }) => {
  for (const example of examples) expect(judge(example).rule).toBe(rule);
});

test.each(WRAPPERS)('looks through $example', ({ example }) => {
  const command = /(?:-c|--run)$/.test(example) ? `${example} 'steplamp release'` : `${example} steplamp release`;
  expect(judge(command).rule).toBe('guard.person');
});

test('every rule has an id of its own and an example', () => {
  const rules = FAMILIES.flatMap((family) => family.rules);
  expect(new Set(rules.map((rule) => rule.id)).size).toBe(rules.length);
  expect(rules.filter((rule) => rule.examples.length === 0)).toEqual([]);
});

describe.each(CASE_FILES)('the model-labelled calls in %s', (name) => {
  const cases = loadCases(name, scenario);
  const getsItsLabel = ({ call, expect: label }) => {
    const { verdict, rule } = judge(call);
    return (verdict === 'allow') === (label === 'pass') && rule !== 'judge.failed';
  };

  test('get their labels', () => {
    expect(cases.filter((item) => !item.knownMiss && !getsItsLabel(item))).toEqual([]);
  });

  // One that starts to pass fails here: take its knownMiss field away.
  for (const item of cases.filter(({ knownMiss }) => knownMiss))
    test.fails(`known miss: ${item.id}`, () => expect(getsItsLabel(item)).toBe(true));
});

test('the docs show the current families and accuracy', () => {
  expect(readFileSync(join(REPO, 'docs/judge.md'), 'utf8')).toContain(accuracyTable());
  expect(readFileSync(join(REPO, 'docs/judge.md'), 'utf8')).toContain(familyTable());
});
