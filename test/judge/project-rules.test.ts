import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { compileProjectRules } from '../../src/judge/project-rules.ts';
import { actionClassificationSchema, projectRulesSchema } from '../../src/judge/project-rules-schema.ts';
import { hasShared, SHARED } from '../support/scratch.ts';
import { buildScenario, loadCases } from './scenario.ts';

const scenario = buildScenario();
afterAll(scenario.remove);

const withRules =
  (...list) =>
  (call) =>
    scenario.rule(call, { rules: compileProjectRules({ rules: projectRulesSchema.parse(list) }) });
function withClassification(file) {
  const rules = compileProjectRules({ classification: actionClassificationSchema.parse(file) });
  return (call) => scenario.rule(call, { rules });
}

test('a project adds rules, which hold behind wrappers too', () => {
  const rule = withRules(
    { command: 'acme sync-* --live', class: 'high_risk', reason: 'Bills customers.' },
    { tool: 'mcp__crm__*', class: 'external_facing' },
  );
  expect(rule('timeout 5 ./bin/acme sync-all --live')).toMatchObject({ verdict: 'review', reason: 'Bills customers.' });
  expect(rule('acme sync-all; echo acme sync-all --live').verdict).toBe('allow');
  expect(rule({ tool: 'mcp__crm__get_lead', input: {} }).verdict).toBe('review');
});

test.each([
  [
    './scripts/x.sh prod',
    ['bash -e scripts/x.sh prod', 'cd scripts && ./x.sh prod', '$PWD/scripts/x.sh prod'],
    'scripts/x.sh dev',
  ],
  ['sh scripts/x.sh', ['./scripts/x.sh'], 'cat scripts/x.sh'],
  ['tool --env prod|live', ['tool --env=prod', 'tool up --env live'], 'tool --env dev'],
  ['tool --env=prod', ['tool --env prod'], 'tool --env dev prod'],
  ['tool --live sync', ['tool sync --live', 'tool --live sync'], 'tool sync'],
  ['python manage.py bill', ['python3 manage.py bill', 'python ./manage.py bill'], 'python manage.py test'],
  ['npm run sync', ['npm run-script sync'], 'npm run other'],
  ['make charge', ['make -j4 all charge'], 'make all'],
])('the rule %s holds however the command is spelt', (command, same, other) => {
  const rule = withRules({ command, class: 'high_risk' });
  expect(same.map((each) => rule(each).rule)).toEqual(same.map(() => `project: ${command}`));
  expect(rule(other).rule).not.toMatch(/^project/);
});

test('a rule that is a regular expression is refused', () => {
  expect(() => withRules({ command: '^acme.*$', class: 'high_risk' })('acme')).toThrow(/regular expression/);
});

test('a project relaxes one command, with what it runs, and nothing beside it', () => {
  const rule = withRules(
    { command: 'npm run deploy', class: 'reversible_write' },
    { command: './scripts/deploy.sh staging', class: 'reversible_write' },
  );
  const commands = [
    'npm run deploy',
    'scripts/deploy.sh staging',
    'scripts/deploy.sh production',
    'npm run deploy; git push',
    'npm run deploy $(git push)',
  ];
  expect(commands.map((command) => rule(command).verdict)).toEqual(['allow', 'allow', 'review', 'review', 'review']);
});

test.each([
  'rm -rf .steplamp',
  'touch README.md',
  'steplamp release',
  'pkill claude',
  'touch .git/hooks/a',
  'cat ~/.local/state/steplamp/key',
])('no rule relaxes %s', (command) => {
  expect(withRules({ command: '*', class: 'read_only' }, { tool: '*', class: 'read_only' })(command).verdict).toMatch(
    /block|escalate/,
  );
});

test.each([
  [{ class: 'high_risk' }],
  [{ command: 'a', tool: 'b', class: 'high_risk' }],
  [{ command: 'a', class: 'safe' }],
])('%j is no rule', (rule) => {
  expect(projectRulesSchema.safeParse([rule]).success).toBe(false);
});

test('a classification raises commands and tools, but not text that only mentions them', () => {
  const high_risk = [{ pattern: '(?i)\\bacme\\s+sync', tool: 'bash', note: 'Wipes.' }, { tool: 'WebSearch' }];
  const rule = withClassification({ classification: { high_risk, read_only: [{ pattern: 'git' }] } });
  expect(rule('env ACME sync').reason).toContain('Wipes.');
  expect(rule({ tool: 'WebSearch', input: { query: 'a' } }).verdict).toBe('review');
  expect(rule('echo acme sync; grep acme sync; git commit -m "acme sync"').verdict).toBe('allow');
  expect(rule('git push').verdict).toBe('review');
});

test('a broken pattern is refused, and a runaway one is stopped and named', () => {
  const file = (pattern) => ({ classification: { high_risk: [{ pattern }] } });
  expect(actionClassificationSchema.safeParse(file('(')).error?.message).toContain('Invalid regular expression');
  const ruling = withClassification(file('(a+)+$'))(`tool ${'a'.repeat(60)}!`);
  expect(ruling).toMatchObject({ verdict: 'escalate', reason: expect.stringContaining('(a+)+$') });
});

test.skipIf(!hasShared).each(['shipped-pipelines-1.3.1', 'civiccast-native'])(
  'the file in %s adds no false alarm (needs the samples)',
  (name) => {
    const rule = withClassification(
      parse(readFileSync(join(SHARED, 'plugins/samples', name, '.pipelines/action-classification.yaml'), 'utf8')),
    );
    const stopped = loadCases('core', scenario).filter(
      ({ expect: label, call }) => label === 'pass' && rule(call).verdict !== 'allow',
    );
    expect(stopped).toEqual([]);
    expect(rule("grep -rn 'DROP TABLE' src; grep -rn sudo src 2>/dev/null").verdict).toBe('allow');
    expect(rule('chmod +x src/api/server.js').rule).toBe('classification.high_risk');
  },
);
