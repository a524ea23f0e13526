import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pluginFolders } from '../../src/plugins/folders.ts';
import { listPluginRuns, livePluginRun } from '../../src/plugins/runs.ts';
import { git, hasShared, SHARED, scratchDir, scratchRepo } from '../support/scratch.ts';
import { onlyRun, progress, under } from './support.ts';

const SPEC = { 'SPEC.md': 'Supersedes: archive/001-old\n# Spec\n## Goal\nRate limits for API users\n## Constraints\n' };
const APPROVED = { ...SPEC, 'DECISIONS.md': '## 2026-06-01 — Token bucket' };
const run = (files, more = {}) =>
  onlyRun({ ...under('state/feat/limits', files), ...more }, (root) => ({
    WORKFLOW_STATE_DIR: join(root, 'state'),
    BUILD_LOG_FILE: join(root, 'log.jsonl'),
  }));

test('follows the phases from the files that exist', () => {
  expect(run(SPEC)).toMatchObject({ id: 'feat/limits', source: 'sherpa', goal: 'Rate limits for API users' });
  expect(progress(run(SPEC))).toBe('discover plan:active');
  expect(progress(run(APPROVED))).toBe('discover plan execute:active');
});

test.each([
  '## Steps\n1. Add the bucket — completed\n2. Expire pending keys — in_progress\n3. Docs — pending\n## Next steps\n- finish pending work',
  '| # | Step | Status |\n|---|---|---|\n| 1 | Add the bucket | completed |\n| 2 | Expire pending keys | in_progress |\n| 3 | Docs | pending |',
  '- [x] Add the bucket (completed)\n- [ ] Expire pending keys (pending)\n- [ ] Docs\n\n**In-flight:** 2\n- Block reason: none',
  '- Step 1: `completed` — Add the bucket\n- Step 2: `in_progress` — Expire pending keys\n- Step 3: `pending` — Docs\n- Test results: pending',
])('reads the steps of %j', (text) => {
  const view = run({ ...APPROVED, 'PROGRESS.md': text });
  expect(view.steps.slice(2).map(({ title, status }) => `${title}: ${status}`)).toEqual([
    'Add the bucket: reported',
    'Expire pending keys: active',
    'Docs: queued',
    'validate: queued',
  ]);
  expect(view.gate).toBeUndefined();
});

test('a block reason waits for the person, and test results end the run', () => {
  const blocked = run({ ...APPROVED, 'PROGRESS.md': '1. Bucket — in_progress\n## Block reason\nRedis or memory?' });
  expect(blocked).toMatchObject({
    gate: { details: ['Redis or memory?'] },
    lamp: expect.stringContaining('waiting: Bucket'),
  });
  expect(run({ ...APPROVED, 'PROGRESS.md': '1. Bucket — completed' }).lamp).toContain('active: validate');
  expect(run({ ...APPROVED, 'PROGRESS.md': '1. Bucket — completed\n## Test results\n12 passed' }).state).toBe('done');
});

test("shows the verdicts of the run's own builds", () => {
  const row = (build_id, verdict) => JSON.stringify({ ts: '2020-01-01', build_id, phase: 'vet', subtask: 1, verdict });
  const log = `${row('00000000000000aa', 'HOLES')}\n${row('00000000000000bb', 'SOLID')}`;
  expect(run({ ...APPROVED, 'briefings/00000000000000aa.1.md': 'x' }, { 'log.jsonl': log }).notes).toEqual([
    'vet 1: HOLES',
  ]);
});

test("in the folder that all projects share, only this repository's branches count", () => {
  const root = scratchRepo();
  git(root, 'branch', 'feat/other');
  git(root, 'pack-refs', '--all');
  const keys = ['main', 'main/archive/001-old', 'feat/other', 'foreign'];
  const HOME = scratchDir(Object.assign({}, ...keys.map((key) => under(`.local/state/claude-workflow/${key}`, SPEC))));
  const states = listPluginRuns(root, { HOME }).map(({ id, state }) => `${id} ${state}`);
  expect(states.sort()).toEqual(['feat/other dormant', 'main foreground', 'main/archive/001-old done']);
  expect(pluginFolders(root, { HOME })).toContain(join(HOME, '.local/state/claude-workflow/main'));

  const worktree = join(scratchDir(), 'other');
  git(root, 'worktree', 'add', '-q', worktree, 'feat/other');
  expect(livePluginRun(worktree, { HOME }).id).toBe('feat/other');
});

test("finds a pack's state path without running its command, and never takes the repository's", () => {
  const state = scratchDir(under('main', SPEC));
  const root = scratchRepo({ '.claude/sherpa.yaml': 'pack:\n  projectStatePath: /etc' });
  const env = {
    HOME: scratchDir({ '.claude/sherpa/projects/a.yaml': `detect: exit 1\npack:\n  projectStatePath: ${state}` }),
  };
  expect(livePluginRun(root, env).dir).toBe(join(state, 'main'));
  expect(pluginFolders(root, env)).not.toContain('/etc/main');
});

test.each([
  ['CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['CR', (text) => text.replaceAll('\n', '\r')],
  ['no-break spaces', (text) => text.replaceAll(' ', '\u00A0')],
])('reads a file that was saved with %s', (_, saved) => {
  expect(run({ 'SPEC.md': saved(SPEC['SPEC.md']) }).goal).toBe('Rate limits for API users');
});

test('reads a saved plan', () => {
  const view = onlyRun({ '.sherpa/limits.md': '## Spec\nLimit the API\n## Plan\n1. x' });
  expect([view.id, view.goal, progress(view)]).toEqual(['limits', 'Limit the API', 'spec plan']);
});

test.skipIf(!hasShared)('opens the sample build log (skipped without the samples)', () => {
  const view = onlyRun({}, () => ({ BUILD_LOG_FILE: join(SHARED, 'plugins/samples/generated-sherpa-0.1/log.jsonl') }));
  expect(view.notes).toEqual(['tier 1: default', 'vet 1: HOLES, ambiguity, edge-case', 'review: FIX, cap reached']);
  expect(view.lamp).toBe('Step 3/3 failed: review — reported by sherpa');
});
