import { expect, test } from 'vitest';
import { decide } from '../../src/engine/decide.ts';
import { reduce } from '../../src/engine/reduce.ts';
import type { Run } from '../../src/engine/run.ts';
import { awaitsStart } from '../../src/engine/start.ts';
import { commandsOf, dueChecks, isClosing, isRoleStep, workableSteps } from '../../src/engine/steps.ts';
import { parseManifest } from '../../src/store/formats/manifest-file.ts';
import { loadPipelines } from '../../src/store/formats/pipeline-file.ts';

const pipelines = loadPipelines({ home: '/no/such/folder' });
const text = 'goal: g\nallowed_paths: [src]\nchecks: npm test';
const manifest = { text, value: parseManifest(text, '/app', 'manifest') };
const tree = 'tree';

const tasks = ['full', 'inline', 'codegen'].map((tier, index) => ({
  ...{ id: `T${index + 1}`, title: tier, description: '', phase: 1, blockedBy: [], shared: [], criteria: [] },
  ...{ owns: [`src/${tier}`], proof: ['npm', 'test'], generator: ['make'], tier, verifier: 'claude' },
}));

/** Plays a pipeline on the engine. All goes well, but that the step `objects` finds fault once. */
function play(name, objects) {
  const { steps, taskSteps } = pipelines.get(name);
  const seen = { gates: [], handedIn: [] };
  let run: Run;
  function send(actor, command) {
    const stamp = { actor, at: 0 };
    for (const event of decide(run, command, stamp)) run = reduce(run, event, stamp);
  }

  function work(step) {
    const isBad = step.id === objects && !seen.handedIn.includes(step.id);
    const findings = isBad ? [{ severity: 'blocker', title: 't', evidence: 'e' }] : [];
    const criteria = [{ text: 'c', result: isBad ? 'not_met' : 'met', evidence: 'e' }];
    const plan = step.report === 'plan' && taskSteps.length > 0 && { tasks, securityAudit: true };
    const choice = step.report === 'choice' && { options: ['a'], question: { text: 'Which?', recommended: 'a' } };
    const report = { status: 'CLEAN', summary: 's', findings, criteria, decision: 'PROMOTE', ...plan, ...choice };
    send(isRoleStep(step) ? 'role' : 'lead', {
      type: 'hand-in',
      step: step.id,
      tree,
      report,
      manifest: step.id === 'manifest' ? manifest : undefined,
    });
    seen.handedIn.push(step.id);
  }

  function check(step) {
    const outcome = step.expect === 'fail' ? 'failed' : 'passed';
    const proofs = commandsOf(run, step).map((argv) => ({ argv, outcome, tail: '', step: step.id, tree }));
    const none = { fixed: [], broken: [], gone: [], modified: [], uncommitted: [], testAware: [] };
    const comparison = step.action === 'promote' ? { tree, ...none } : undefined;
    const result = {
      kind: 'ran',
      tree,
      proofs,
      comparison,
      outputs: [],
      policy: step.action === 'policy' ? [] : undefined,
    };
    send('steplamp', { type: 'record-check', step: step.id, attempt: step.attempt, check: result, spendsRound: true });
  }

  const rest = { policyCommands: [], packReviewers: [], refineRounds: 10 };
  send('person', {
    type: 'create',
    spec: { id: 'r', title: 't', goal: 'g', pipeline: name, steps, taskSteps, tree, ...rest },
  });
  for (let moves = 0; !isClosing(run); moves++) {
    const [[gate], [due], [open]] = [run.gates, dueChecks(run), workableSteps(run)];
    if (moves > 200 || !(gate || due || open)) throw new Error(`Stuck after ${seen.handedIn}`);
    if (gate) {
      seen.gates.push(gate.kind === 'step' ? gate.steps[0] : gate.kind);
      send('person', {
        type: 'decide',
        gate: gate.id,
        hash: gate.hash,
        keyword: 'APPROVE',
        note: '',
        via: 'key',
        tree,
      });
    } else if (awaitsStart(run)) {
      const proofs = [{ argv: ['npm', 'test'], outcome: 'passed', tree }];
      send('steplamp', { type: 'record-start', run: { proofs, outputs: [] }, unusable: [] });
    } else if (due) check(due);
    else work(open);
  }
  return seen;
}

test('on the engine, a clean run asks only at these gates', () => {
  expect(Object.fromEntries([...pipelines.keys()].map((name) => [name, play(name).gates.join(' ')]))).toEqual({
    quick: 'manifest',
    feature: 'manifest plan',
    bugfix: 'manifest',
    release: 'manifest audit rehearse',
    audit: '',
    scout: '',
    review: '',
    plan: 'approve',
    execute: 'approve',
    workflow: 'approve',
    team: 'question approve',
    standard: 'manifest',
    'adversarial-build': 'manifest',
    'build-and-review': 'manifest',
    'codegen-build': 'approve',
  });
});

test.each([
  ['standard', 'review', 'build'],
  ['adversarial-build', 'vet', 'brief'],
  ['adversarial-build', 'probe', 'build'],
  ['build-and-review', 'critique', 'build'],
  ['feature', 'critique', 'build'],
  ['bugfix', 'verify', 'build'],
  ['release', 'rehearse', 'build'],
  ['workflow', 'plan-review', 'plan'],
  ['workflow', 'T1.vet', 'T1.brief'],
  ['workflow', 'T1.probe', 'T1.build'],
  ['execute', 'critique', 'integrate'],
  ['team', 'T2.spec-review', 'T2.build'],
  ['team', 'security', 'integrate'],
  ['team', 'verify', 'integrate'],
])('in %s, a fault that %s finds goes back to %s, and not to the person', (name, review, worker) => {
  const { gates, handedIn } = play(name, review);
  const clean = play(name);
  const turns = (ids) => ids.filter((id) => id === worker).length;
  expect(turns(handedIn)).toBe(turns(clean.handedIn) + 1);
  expect(gates).toEqual(clean.gates);
});

test('a release that fails its verification is never published twice', () => {
  const { gates, handedIn } = play('release', 'verify');
  expect(gates.slice(-2)).toEqual(['takeover', 'manager']);
  expect(handedIn.filter((id) => id === 'publish')).toHaveLength(1);
});
