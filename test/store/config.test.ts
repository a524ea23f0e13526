import { expect, test } from 'vitest';
import { loadConfig } from '../../src/store/formats/config.ts';
import { scratchDir } from '../support/scratch.ts';

const load = (text, name = 'config.yaml') => loadConfig({ home: scratchDir({ [name]: text }) });

test('has defaults with no file, and with an empty one', () => {
  const defaults = {
    checks: [],
    sources: [],
    policy: [],
    proof_timeout_seconds: 600,
    refine_rounds: 10,
    keys: { halt: ['ctrl+\\', 'f12'], focus: ['ctrl+q', 'f2'], next: ['f3'] },
    extra_runs: true,
    test_results: [],
    wait_for_usage_limit: true,
    worktree_setup: [],
    memory: {},
    allow_mods: [],
    fence: 'auto',
    judge: { model: 'haiku', rules: [] },
  };
  expect(loadConfig({ home: '/no/such/folder' })).toEqual(defaults);
  expect(load('keys:\njudge:\n')).toEqual(defaults);
});

test('reads settings as people write them', () => {
  const text = `Checks: npm test
notify: [notify-send, steplamp needs you]
sidebar-width: 0
keys: {halt: [Ctrl-G, F9], focus: "^]"}
judge:
  model: Sonnet
  rules:
    - {command: make deploy, class: High-Risk}`;
  expect(load(text, 'config.yml')).toMatchObject({
    checks: [['npm', 'test']],
    notify: ['notify-send', 'steplamp needs you'],
    sidebar_width: 0,
    keys: { halt: ['ctrl+g', 'f9'], focus: ['ctrl+]'] },
    judge: { model: 'sonnet', rules: [{ command: 'make deploy', class: 'high_risk' }] },
  });
});

test.each([
  ['polcy: [make lint]', 'config.yaml:1: polcy is not a known key. Did you mean policy?'],
  ['judge:\n  rule: []', 'config.yaml:2: rule is not a known key. Did you mean rules?'],
  ['judge.model: sonnet', 'Write judge: on a line, and indent model: below it.'],
  ['proof_timeout_seconds: 10m', 'must be a number, not "10m"'],
  ['keys:\n  halt: h', 'config.yaml:1: keys is refused. "h" cannot be the halt key.'],
  ['keys:\n  halt: f2', 'both the halt key and the focus key'],
])('refuses %j', (text, message) => {
  expect(() => load(text)).toThrow(message);
});
