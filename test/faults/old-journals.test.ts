import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { interrupt } from '../../src/runtime/runs/interrupts.ts';
import { userStateDir } from '../../src/store/user-state.ts';
import { refusal, statuses } from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { REPO } from '../support/scratch.ts';
import { supervise } from '../support/supervised.ts';

// People keep runs across upgrades. Never write these fixtures again, or change what is expected of them.
const FIXTURES = join(REPO, 'test/fixtures/journals/format-1');

function withOldRuns() {
  const project = scratchProject();
  cpSync(join(FIXTURES, 'runs'), join(project.root, '.steplamp/runs'), { recursive: true });
  cpSync(join(FIXTURES, 'key'), join(userStateDir(project.env), 'key'));
  return project;
}

test('journals in format 1 open to the statuses that they had', async () => {
  const project = withOldRuns();
  const chain = await project.cli(['show']);
  expect(chain).toMatchObject({
    id: '2027-01-02-paging',
    state: 'halted',
    lamp: 'Step 4/5 waiting: Ship — condition: smoke test green',
    halt: { reason: 'Wrong database' },
    gate: { kind: 'drift', paths: ['README.md'] },
    notes: ['The README is out of date'],
  });
  expect(statuses(chain)).toBe('claimed proven skipped waiting queued');
  expect(project.store().state()).toMatchObject({
    paused: ['lead'],
    escalations: [],
    messages: [{ state: 'acknowledged' }],
  });
  const idsByStatus = async (name) => {
    const { state, problem, steps } = await project.cli(['show', name]);
    expect([state, problem]).toEqual(['done', undefined]);
    const ids = {};
    for (const { id, status } of steps) ids[status] = `${ids[status] ?? ''} ${id}`.trim();
    return ids;
  };
  expect(await idsByStatus('cache')).toEqual({
    claimed:
      'request clarify explore requirements research refine manifest plan plan-review T1.spec-review T1.quality-review T2.spec-review T2.quality-review verify',
    approved: 'approve',
    proven: 'T1.build T2.build integrate finish policy',
  });
  expect(await idsByStatus('totals')).toEqual({
    approved: 'manifest plan',
    proven: 'preflight tests build policy promote',
    claimed: 'research verify drift critique',
  });
});

test('an old journal takes new lines', async () => {
  const project = withOldRuns();
  expect((await project.cli(['note', 'Later'])).notes).toEqual(['The README is out of date', 'Later']);
  expect((await project.cli(['show'])).problem).toBeUndefined();
});

test('a newer format is refused by name, and left as it is', async () => {
  const project = withOldRuns();
  const journal = join(project.root, '.steplamp/runs/2027-01-02-paging/journal.jsonl');
  appendFileSync(journal, '{"format":99,"shape":"unknown"}\n');
  const before = readFileSync(journal, 'utf8');
  for (const args of [['show'], ['note', 'x']])
    expect(await project.cli(args)).toMatchObject(
      refusal(/is in format 99, and this steplamp reads format.*Upgrade steplamp/),
    );
  expect(readFileSync(journal, 'utf8')).toBe(before);
});

test("a pause that was addressed to an agent's id still holds its step, until the person lifts it", () => {
  const project = withOldRuns();
  const run = '2027-01-02-totals';
  // The run as it stood while its first agent was at work.
  const journal = join(project.root, '.steplamp/runs', run, 'journal.jsonl');
  const lines = readFileSync(journal, 'utf8').split('\n');
  const bound = lines.findIndex((line) => line.includes('"agent-bound"'));
  writeFileSync(journal, `${lines.slice(0, bound + 1).join('\n')}\n`);
  const store = project.store();
  for (const command of [
    { type: 'release' },
    { type: 'foreground', run },
    { type: 'send', to: 'lead', text: 'CONTINUE: go', interrupt: 'continue' },
    { type: 'send', to: /"agent":"(.*?)"/.exec(lines[bound])[1], text: 'INTERRUPT: wait', interrupt: 'pause' },
  ])
    store.issue('person', command);

  const { supervisor, checkout, agents } = supervise(project);
  supervisor.go('CONTINUE the run.');
  supervisor.update();
  expect(agents).toHaveLength(1);
  const step = /"step":"(.*?)"/.exec(lines[bound])[1];
  interrupt(checkout.store, checkout.driven, 'person', { action: 'continue', reason: 'Go on', agent: step });
  supervisor.update();
  expect(supervisor.workers.map(({ role }) => role?.step)).toEqual([undefined, step]);
});
