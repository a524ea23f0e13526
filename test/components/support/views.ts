import type { GateView, ProofView, RunView, StepView, VerdictView, View } from '../../../src/view/model.ts';

export const NOW = Date.UTC(2027, 0, 2, 12);
export const minutesAgo = (minutes: number) => NOW - minutes * 60_000;

export function step(title: string, status: StepView['status'], more: Partial<StepView> = {}): StepView {
  return {
    id: title.toLowerCase(),
    title,
    status,
    worker: 'lead',
    proof: [],
    hasCheckpoint: status !== 'queued',
    ...more,
  };
}

export function allowed(tool: string, action: string): VerdictView {
  return { tool, action, class: 'read_only', verdict: 'allow', reason: 'reads only', by: 'rules', at: minutesAgo(1) };
}

const verdicts: VerdictView[] = [
  allowed('Read', 'src/api/save.ts'),
  {
    ...allowed('Bash', 'git push origin main'),
    class: 'external_facing',
    verdict: 'revise',
    reason: 'push a branch instead',
    by: 'model',
  },
  {
    ...allowed('Edit', 'src/ui/App.tsx'),
    class: 'reversible_write',
    verdict: 'block',
    reason: 'outside allowed_paths',
  },
  allowed('Grep', 'queueFor'),
  allowed('Bash', 'git status'),
];
const verdictCounts = { allow: 41, block: 1, revise: 1, escalate: 0 };

const proof: ProofView = {
  argv: ['npm', 'test'],
  outcome: 'failed',
  exitCode: 1,
  durationMs: 4200,
  tail: 'not ok 2 - two saves at once give one 409',
  step: 'write tests',
  at: minutesAgo(4),
  tree: '9b0e4d1f00c2a7715aa0',
  stale: false,
  logPath: '/run/proofs/1.log',
};

const RUN: RunView = {
  id: 'close-the-race',
  source: 'steplamp',
  title: 'Close the 409 race on save',
  goal: 'Two saves at once must give exactly one 409.',
  pipeline: 'feature',
  state: 'foreground',
  lamp: 'Step 5/8 active: Build — condition: the new tests pass',
  updatedAt: NOW,
  dir: '/run',
  steps: [
    step('Manifest', 'approved'),
    step('Research', 'claimed', { isReport: true }),
    step('Plan', 'approved'),
    step('Write tests', 'proven', {
      detail: 'red',
      proof: [['npm', 'test']],
      startedAt: minutesAgo(8),
      endedAt: minutesAgo(4),
    }),
    step('Build', 'active', {
      condition: 'the new tests pass',
      proof: [['npm', 'test']],
      startedAt: minutesAgo(3),
      detail: 'round 2/3',
    }),
    step('Verify', 'queued'),
    step('Critique', 'queued'),
    step('Promote', 'queued'),
  ],
  artifacts: [
    { name: 'manifest.yaml', path: '/run/manifest.yaml', changedAt: minutesAgo(18), editable: true },
    { name: 'research.md', path: '/run/research.md', changedAt: minutesAgo(14), status: 'DONE_WITH_CONCERNS' },
    { name: 'plan.md', path: '/run/plan.md', changedAt: minutesAgo(9), editable: true },
  ],
  changes: [
    { path: 'src/api/save.ts', kind: 'modified', added: 21, removed: 8, inScope: true },
    { path: 'test/api/save.test.ts', kind: 'added', added: 40, removed: 0, inScope: true },
  ],
  proofs: [proof],
  lanes: [],
  promotion: [],
  notes: [],
  verdicts,
  verdictCounts,
};

export const EMPTY: View = {
  guard: 'guarded',
  activity: 'idle',
  verdicts: [],
  verdictCounts: { allow: 0, block: 0, revise: 0, escalate: 0 },
  messages: [],
  paused: false,
  canUndo: false,
};

export const WORKING: View = {
  ...EMPTY,
  activity: 'working',
  run: RUN,
  verdicts,
  verdictCounts,
  usage: { contextPercent: 38, costUsd: 0.42 },
};

export function withRun(change: Partial<RunView>, view = WORKING): View {
  return { ...view, run: { ...(view.run ?? RUN), ...change } };
}

const GATE: GateView = {
  id: 'gate-1',
  hash: 'hash-1',
  kind: 'step',
  question: 'Approve this plan and its scope?',
  openedAt: minutesAgo(2),
  goal: RUN.goal,
  details: [],
  scope: { allowed: ['src/api/', 'test/api/'], forbidden: ['src/api/auth.ts'], lockfiles: [], fileCount: 14 },
  commands: [
    ['npm', 'test'],
    ['npx', 'tsc', '--noEmit'],
  ],
  paths: [],
  findings: [],
  subject: { kind: 'file', path: '/run/plan.md', title: 'plan.md' },
  choices: [
    { keyword: 'APPROVE', label: 'go on', note: 'optional' },
    { keyword: 'REVISE', label: 'send it back', note: 'required' },
    { keyword: 'REPLAN', label: 'plan again', note: 'optional' },
    { keyword: 'BLOCK', label: 'park the run', note: 'optional' },
  ],
};

export function atGate(change: Partial<GateView> = {}, run: Partial<RunView> = {}): View {
  const steps = [
    step('Manifest', 'approved'),
    step('Research', 'claimed', { isReport: true }),
    step('Plan', 'waiting'),
    step('Build', 'queued'),
    step('Verify', 'queued'),
  ];
  return withRun(
    { gate: { ...GATE, ...change }, steps, changes: [], proofs: [], ...run },
    { ...WORKING, activity: 'idle' },
  );
}

export const DRIFT = atGate(
  {
    kind: 'drift',
    goal: undefined,
    question: 'A file outside the scope changed, and not by a known write. Keep it?',
    scope: undefined,
    commands: [],
    paths: ['src/ui/App.tsx'],
    subject: { kind: 'diff' },
    choices: [
      { keyword: 'APPROVE', label: 'keep it', note: 'optional' },
      { keyword: 'REVERT', label: 'revert it', note: 'optional' },
    ],
  },
  { changes: [...RUN.changes, { path: 'src/ui/App.tsx', kind: 'modified', added: 1, removed: 1, inScope: false }] },
);

export const CLOSING = atGate(
  {
    kind: 'closing',
    goal: undefined,
    warnings: ['A pinned test was changed.'],
    question: 'The reviews found problems. Accept the work?',
    scope: undefined,
    commands: [],
    sinceLastVersion: '--- a\n+++ b\n@@ -1,2 +1,2 @@\n Steps\n-Lock the table\n+Queue writes by note id\n',
    findings: [
      { severity: 'minor', title: 'queueFor has no comment', evidence: 'src/api/queue.ts:3' },
      {
        severity: 'blocker',
        title: 'A failed write jams the queue',
        evidence: 'src/api/save.ts:14',
        fix: 'Release it in finally.',
      },
    ],
  },
  {
    changes: RUN.changes,
    proofs: [
      { ...proof, outcome: 'passed', exitCode: 0 },
      { ...proof, argv: ['npx', 'tsc'], logPath: '/run/proofs/2.log', outcome: 'passed', stale: true },
    ],
  },
);

export const WIDE_GATE = atGate({
  commands: Array.from({ length: 70 }, (_, index) => ['npm', 'run', `check:${index}`]),
});

export const ESCALATED = {
  ...WORKING,
  escalation: {
    id: 'call-1',
    tool: 'Bash',
    action: 'psql "$DATABASE_URL" -c "DROP TABLE note_versions"',
    reason: 'It drops a table, which cannot be undone.',
    question: 'Is this a scratch database?',
    openedAt: NOW,
  },
} satisfies View;

export function halted(view = WORKING, change: Partial<View['halt']> = {}): View {
  return { ...view, halt: { reason: 'wrong branch', by: 'person', at: NOW, readOnly: false, ...change } };
}

export const REVIEWING = withRun(
  {
    steps: [
      step('Plan', 'approved'),
      step('Research', 'skipped'),
      step('Write tests', 'claimed'),
      step('Build', 'proven', { stale: true }),
      step('Verify', 'checking', { proof: [['npm', 'test']] }),
      step('Critique', 'failed', { detail: '2 blockers' }),
    ],
    runningProof: { argv: ['npm', 'test'], logPath: '/run/proofs/3.log', startedAt: NOW - 12_000 },
    promotion: [
      { name: 'criteria', state: 'on', why: 'all 4 are met' },
      { name: 'critic', state: 'off', why: '2 blockers' },
      { name: 'drift', state: 'on', why: 'none found' },
      { name: 'policy', state: 'on', why: '5 checks pass' },
      { name: 'judge', state: 'on', why: 'nothing escalated' },
      { name: 'tests', state: 'stale', why: 'save.ts changed since' },
    ],
    notes: ['The README names an old flag'],
  },
  {
    ...WORKING,
    usage: { contextPercent: 72, costUsd: 3.1 },
    messages: [{ id: 'm', text: 'APPROVE: ship it', state: 'undelivered', at: NOW }],
  },
);

const STAGES = ['brief', 'build', 'spec review', 'quality review', 'commit'];

export const TEAM = withRun({
  pipeline: 'team',
  steps: [
    step('Plan', 'approved'),
    ...Array.from({ length: 200 }, (_, task) =>
      STAGES.map((stage, index) => {
        const status = task < 37 ? 'proven' : task < 40 && index < 2 ? (index ? 'active' : 'claimed') : 'queued';
        return step(`T${task + 1} ${stage}`, status, {
          taskTitle: `Export format ${task + 1}`,
          id: `T${task + 1}.${index}`,
          task: `T${task + 1}`,
          startedAt: minutesAgo(2),
        });
      }),
    ).flat(),
    step('Verify', 'queued'),
  ],
  lanes: [
    {
      id: 'a1',
      role: 'builder',
      task: 'T38',
      action: 'Edit src/export/pdf.ts',
      status: 'working',
      startedAt: minutesAgo(2),
    },
    { id: 'a2', role: 'builder', task: 'T39', action: 'Bash npm test', status: 'looping', startedAt: minutesAgo(11) },
    { id: 'a3', role: 'reviewer', task: 'T37', status: 'CLEAN', startedAt: minutesAgo(1) },
  ],
});

export const FOREIGN = withRun({
  source: 'agent-pipeline',
  steps: [
    step('Manifest', 'reported'),
    step('Research', 'reported'),
    step('Plan', 'active'),
    step('Execute', 'queued'),
  ],
  proofs: [],
  changes: [],
});

/** Runs that in turn work, wait at a gate and are done. `shown` counts from 1. */
export function severalRuns(count: number, shown = 1): View {
  const done = withRun({ state: 'done', steps: [step('Build', 'proven')] }, { ...WORKING, activity: 'idle' });
  const titles = ['close the race on save', 'paginate the notes list', 'drop Node 18', 'rename the limit option'];
  const checkouts = Array.from({ length: count }, (_, at): View => {
    const base = [WORKING, atGate(), done][at % 3] as View;
    const run = { ...(base.run as RunView), id: `run-${at + 1}`, title: `Task ${at + 1} ${titles[at % 4]}` };
    return { ...base, run, root: `/${at + 1}`, usage: { costUsd: 0.42 * (at + 1) } };
  });
  return { ...(checkouts[shown - 1] as View), checkouts };
}
