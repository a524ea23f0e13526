import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failedAssertions, loadDirective } from '../../src/store/formats/directive.ts';
import { loadManifest } from '../../src/store/formats/manifest-file.ts';
import { hasShared, SHARED, scratchDir } from '../support/scratch.ts';

const HEAD = 'version: 1\nauthor: {name: CI}\nauthority: {type: issue, reference: 12}\n';
const load = (text) => loadDirective(join(scratchDir({ 'd.yaml': text }), 'd.yaml'), '/app');

test('reads a directive, and its hash follows its text', () => {
  const text = `${HEAD}trusted_commands: npm test\npreapproved:\n  manifest: {goal: g, allowed_paths: ./src/}`;
  expect(load(text)).toMatchObject({
    author: 'CI',
    authority: 'issue:12',
    trustedCommands: [['npm', 'test']],
    manifest: { goal: 'g', allowed_paths: ['src'] },
    plan: [],
    manager: [],
  });
  expect(load(text).hash).toBe(load(text).hash);
  expect(load(`${text}\n# changed`).hash).not.toBe(load(text).hash);
});

test.each([
  [`${HEAD}acceptence: {}`, 'd.yaml:4: acceptence is not a known key. Did you mean acceptance?'],
  [`${HEAD}acceptance:\nplan: []`, 'd.yaml:5: plan is not a known key. Did you mean acceptance?'],
  [`${HEAD}acceptance:\n  plan:\n    - {type: regex}`, 'needs pattern'],
  [`${HEAD}acceptance:\n  plan:\n    - {type: regex, pattern: "("}`, 'd.yaml:6: pattern cannot be used'],
  [`${HEAD}acceptance:\n  plan:\n    - {type: regex, pattern: a, min_cuont: 2}`, 'Did you mean min_count?'],
  [`${HEAD}acceptance:\n  plan:\n    - {type: artifact_exists, artifact: ../../x}`, 'plain file name'],
  [`${HEAD}preapproved:\n  manifest:\n    goal: g\n    allowed_paths: /etc`, 'd.yaml:7'],
  [
    `${HEAD}preapproved:\n  scope_lock:\n    forbiden_feature_terms_without_replan: [x]`,
    'Did you mean forbidden_feature_terms_without_replan?',
  ],
  [HEAD.replace('1', '2'), 'newer steplamp'],
  ['version: 1', 'author is missing'],
])('refuses %j', (text, message) => {
  expect(() => load(text)).toThrow(message);
});

const artifacts = {
  'plan.md': `# Plan\r\nWrite the failing tests first.\r\n## Risks\r\n### Data\r\nNone.\r\n## Tests\r\n${'a'.repeat(50)}!`,
  'verifier-report.md': 'Sign-in\nworks: met.',
  'critic-report.md': '## Open Caveats / Release Risks\n- INTENTIONAL DEFERRAL: later',
  'other.md': 'implementation-report.md, then failing tests\n## Open Caveats / Release Risks\n- flaky',
};

test.each([
  ['type: regex, pattern: TESTS, flags: i, min_count: 2', undefined],
  ['type: regex, pattern: "(?im)^## risks$"', undefined],
  ['type: regex, pattern: tests, min_count: 2', 'plan.md has 1 of the required 2 matches for /tests/'],
  ['type: regex, pattern: "(a+)+$"', 'plan.md could not be matched against /(a+)+$/ within a second'],
  ['type: regex, pattern: modified, min_count: 0, max_count: 0', undefined],
  [
    'type: regex, pattern: Risks|Data, max_count: 0',
    'plan.md has 2 matches for /Risks|Data/, but at most 0 are allowed',
  ],
  [
    'type: callable, name: no_unresolved_open_caveat',
    'steplamp has no check no_unresolved_open_caveat. Did you mean no_unresolved_open_caveats?',
  ],
  ['type: contains, text: failing', undefined],
  ['type: contains, text: rollback', 'plan.md does not contain "rollback"'],
  ['type: section, heading: Risks, min_chars: 14', undefined],
  ['type: section, heading: Risks, min_chars: 15', 'plan.md has 14 of the required 15 characters under "Risks"'],
  ['type: section, heading: Rollback', 'plan.md has no section "Rollback"'],
  ['type: artifact_exists', undefined],
  ['type: artifact_exists, artifact: none.md', 'none.md does not exist'],
  ['type: callable, name: mentions_failing_tests_before_execute', undefined],
  [
    'type: callable, name: mentions_failing_tests_before_execute, artifact: other.md',
    'other.md does not put failing tests before the implementation',
  ],
  ['type: callable, name: verifier_covers_manifest_expected_outputs', undefined],
  ['type: callable, name: mentions_manifest_expected_outputs', 'plan.md does not mention sign-in works'],
  ['type: callable, name: no_unresolved_open_caveats', undefined],
  ['type: callable, name: no_unresolved_open_caveats, artifact: other.md', 'there are open caveats in other.md'],
])('the assertion %s', (fields, failure) => {
  const { plan } = load(`${HEAD}acceptance:\n  plan:\n    - {id: x, ${fields}}`);
  const failures = failedAssertions(plan, (name) => artifacts[name], { expected_outputs: ['sign-in works'] });
  expect(failures).toEqual(failure ? [`x: ${failure}`] : []);
});

test.skipIf(!hasShared)("agent-pipeline's directive has the hash that the plugin logged (needs the samples)", () => {
  const run = join(SHARED, 'plugins/samples/generated-pipeline-2.2/.agent-runs/r');
  expect(loadDirective(join(run, 'directive.yaml'), '/repo')).toMatchObject({
    hash: '8fe78023938d298f0526cec46d6591c9c713ceb86792c3ee266b261ae9ed76b4',
    manifest: loadManifest(join(run, 'manifest.yaml'), '/repo'),
    scopeLock: { current_rung: '0.1', forbidden_feature_terms_without_replan: ['invoice'] },
    plan: [{ type: 'regex', pattern: 'test' }],
  });
});
