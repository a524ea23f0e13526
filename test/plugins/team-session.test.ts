import { expect, test } from 'vitest';
import { onlyRun, progress, under } from './support.ts';

const run = (files, more = {}) => onlyRun({ ...under('team-session/20260424-cache', files), ...more });
const task = (id, title, agent) =>
  `### ${id}: ${title}\n| Field | Value |\n|---|---|\n| **Agent** | ${agent} |\n| **verify** | \`pnpm test\` |\n#### Acceptance criteria\n- [ ] works\n`;

const DESIGNED = {
  'prompt.md': '# Original Request\nDate: 2026-04-24\n\n> build a cache layer\n',
  'designer/clarify.md': 'x',
  'designer/explore.md': 'x',
  'requirements.md': 'x',
  'researcher/findings.md': 'x\nSTATUS: CLEAN',
};
const PLANNED = {
  ...DESIGNED,
  'designer/refine.md': 'Status: complete',
  'team-plan.md': `---\nname: cache\n---\n${task('T1', 'Store', 'coder-a')}${task('T-2', 'Routes', 'coder-b')}${task('T3', 'Docs', 'coder-b')}`,
  'plan-review.md': 'STATUS: CLEAN',
};
const BEFORE = 'request clarify explore requirements research';

test('shows the refine loop and its round', () => {
  const view = run({ ...DESIGNED, 'designer/refine.md': '**Status:** in-progress\n**Round:** 2/10\nSTATUS: PARTIAL' });
  expect(view).toMatchObject({ source: 'claude-plugin-pnpm', title: 'build a cache layer', gate: undefined });
  expect(progress(view)).toBe(`${BEFORE} refine:active`);
  expect(view.steps[5].detail).toBe('round 2/10');
});

test('waits for approval once the plan is reviewed', () => {
  const view = run(PLANNED);
  expect(progress(view)).toBe(`${BEFORE} refine plan plan review approval:waiting`);
  expect(view.gate).toMatchObject({
    details: ['T1 Store', 'T2 Routes', 'T3 Docs'],
    subject: { title: 'team-plan.md' },
  });
});

test('follows tasks, lanes and STATUS lines', () => {
  const row = (id, event) =>
    JSON.stringify({ ts: '2999-01-01T00:00:00Z', event, agent_id: id, agent_type: 'team-tester' });
  const view = run(
    {
      ...PLANNED,
      'coder-a/progress.md': '## Completed\n- T1: store\n\nSTATUS: CLEAN\n',
      'coder-b/progress.md': '## Completed\n## In Progress\n- T2: routes, after T1\n',
      'reviewer/review-T1.md': 'STATUS: ERRORS_REMAINING: 2 in @scope/api',
    },
    {
      'team-session/_observability/lifecycle.ndjson': [row('x', 'start'), row('y', 'start'), row('x', 'stop')].join(
        '\n',
      ),
    },
  );
  expect(progress(view)).toMatch(/approval T1:failed T2:active$/);
  expect(view.steps.find(({ id }) => id === 'T2')).toMatchObject({
    worker: 'coder-b',
    condition: 'pnpm test',
    proof: [],
  });
  expect(view.lanes.map(({ id, status }) => `${id} ${status}`)).toEqual([
    'researcher CLEAN',
    'coder-a CLEAN',
    'coder-b working',
    'reviewer ERRORS_REMAINING',
    'y working',
  ]);
  expect(view.artifacts.at(-1)).toMatchObject({ name: 'reviewer/review-T1.md', status: 'ERRORS_REMAINING' });
});

test.each([
  [{ 'verifier/results.md': 'STATUS: CLEAN' }, 'foreground'],
  [{ 'finisher/cleanup-report.md': 'x', 'verifier/verification.md': 'STATUS: CLEAN' }, 'done'],
  [{ 'validation-report.md': 'STATUS: ERRORS_REMAINING: 1' }, 'foreground'],
  [{ 'validation-report.md': 'x', 'build-state.md': '| AC-1 | needs-human |' }, 'foreground'],
  [{ 'validation-report.md': 'x', 'build-state.md': 'Each is pending or passed.\n| AC-1 | passed |' }, 'done'],
])('with %j the run is %s', (files, state) => {
  expect(run({ ...PLANNED, ...files }).state).toBe(state);
});

test('reads a debugging session', () => {
  const view = run({ 'investigation.md': 'x', 'patterns.md': 'x' });
  expect([view.pipeline, progress(view)]).toEqual(['debug', 'investigation patterns hypotheses:active']);
});
