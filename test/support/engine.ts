import { chainSteps, readChainStep } from '../../src/engine/chain.ts';
import { decide } from '../../src/engine/decide.ts';
import { staleCommands } from '../../src/engine/proofs.ts';
import { reduce } from '../../src/engine/reduce.ts';
import { awaitsStart } from '../../src/engine/start.ts';
import { statusOf } from '../../src/engine/status.ts';
import { allCommands, commandsOf, stepOf } from '../../src/engine/steps.ts';
import { loadPipelines } from '../../src/store/formats/pipeline-file.ts';

export const PIPELINES = loadPipelines({ home: '/nonexistent' });

export function manifestFile(fields = {}) {
  const lists = {
    forbidden_paths: [],
    target_repos: [],
    non_goals: [],
    expected_outputs: [],
    director_notes: [],
    required_gates: [],
  };
  const value = { goal: 'g', allowed_paths: ['src', 'test'], checks: [['npm', 'test']], ...lists, ...fields };
  return { text: JSON.stringify(value), value };
}

export function task(id, fields = {}) {
  const lists = { blockedBy: [], shared: [], criteria: [] };
  return {
    id,
    title: id,
    description: '',
    phase: 1,
    owns: [`src/${id}`],
    proof: ['prove', id],
    tier: 'full',
    verifier: 'claude',
    ...lists,
    ...fields,
  };
}

export const CLEAN = { status: 'CLEAN', summary: 'ok' };

/** What a well-behaved worker hands back for each kind of step. */
const GOOD_REPORTS = {
  findings: { findings: [] },
  criteria: { criteria: [{ text: 'works', result: 'met', evidence: 'a:1' }] },
  choice: { options: ['this', 'that'], question: { text: 'Which?', recommended: 'this' } },
  decision: { decision: 'PROMOTE' },
  plan: { tasks: [task('T1'), task('T2')] },
};

/** The engine alone, with the disk and the workers played by hand. */
export class Bench {
  run = undefined;
  log = [];
  /** The same events as `log`, before they went through JSON. */
  unstored = [];
  tree = 't0';

  static chain(steps, { actor = 'person', ...given } = {}) {
    return new Bench().create(
      { pipeline: 'chain', steps: chainSteps(steps.map(readChainStep)), taskSteps: [] },
      given,
      actor,
    );
  }

  static pipeline(name, { spec, ...given } = {}) {
    const { steps, taskSteps } = PIPELINES.get(name);
    return new Bench().create({ pipeline: name, steps, taskSteps, ...spec }, given, 'person');
  }

  create(outline, given, actor) {
    const spec = {
      id: 'r',
      title: 't',
      goal: 'g',
      tree: this.tree,
      policyCommands: [],
      packReviewers: [],
      refineRounds: 10,
      ...outline,
    };
    return this.issue(actor, { type: 'create', spec, ...given });
  }

  issue(actor, command) {
    const stamp = { actor, at: this.log.length };
    const events = decide(this.run, command, stamp);
    this.unstored.push(...events.map((event) => ({ event, stamp })));
    // Through JSON, as the journal stores them.
    for (const event of JSON.parse(JSON.stringify(events))) {
      this.log.push({ event, stamp });
      this.run = reduce(this.run, event, stamp);
    }
    return this;
  }

  get gate() {
    return this.run.gates[0];
  }

  step(id) {
    return stepOf(this.run, id);
  }

  status(id) {
    return statusOf(this.run, this.step(id));
  }

  decide(keyword, note = '', actor = 'person') {
    return this.issue(actor, {
      type: 'decide',
      gate: this.gate.id,
      hash: this.gate.hash,
      keyword,
      note,
      via: 'key',
      tree: this.tree,
    });
  }

  handIn(id, fields = {}, manifest = id === 'manifest' ? manifestFile() : undefined) {
    const step = this.step(id);
    const isRole = step.worker !== 'lead';
    const report = (isRole || step.report) && { ...CLEAN, ...GOOD_REPORTS[step.report], ...fields };
    return this.issue(isRole ? 'role' : 'lead', { type: 'hand-in', step: id, report, manifest, tree: this.tree });
  }

  proof(step, argv, outcome = 'passed', tests = undefined) {
    const exitCode = outcome === 'passed' ? 0 : 1;
    return { argv, outcome, exitCode, durationMs: 1, tail: '', step, tree: this.tree, log: 'l', tests };
  }

  proofs(id, outcome, tests = undefined) {
    return commandsOf(this.run, this.step(id)).map((argv) => this.proof(id, argv, outcome, tests));
  }

  /** Runs the checks on the starting tree. */
  start(outcome = 'passed', tests = undefined) {
    const proofs = this.run.manifest.value.checks.map((argv) => this.proof('start', argv, outcome, tests));
    const unusable = outcome === 'not-run' ? proofs : [];
    return this.issue('steplamp', { type: 'record-start', run: { proofs, outputs: [] }, unusable });
  }

  comparison(fields = {}) {
    const none = { fixed: [], broken: [], gone: [], changedTests: [], modified: [], uncommitted: [], testAware: [] };
    return { tree: this.tree, provenOn: this.tree, ...none, doubted: allCommands(this.run), ...fields };
  }

  check(id, outcome = this.step(id).expect === 'fail' ? 'failed' : 'passed', more = {}) {
    const { attempt, action } = this.step(id);
    const policy = action === 'policy' || action === 'preflight' ? [] : undefined;
    const comparison = action === 'promote' ? this.comparison() : undefined;
    const proofs = this.proofs(id, outcome);
    const check = { kind: 'ran', tree: this.tree, proofs, outputs: [], policy, comparison, ...more };
    return this.issue('steplamp', { type: 'record-check', step: id, attempt, check, spendsRound: true });
  }

  finish(id, fields = {}) {
    if (this.step(id).phase === 'working') this.handIn(id, fields);
    if (this.step(id).report === 'choice' && this.gate) this.decide('APPROVE');
    return this.step(id).phase === 'checking' ? this.check(id) : this;
  }

  close(more = {}) {
    const closing = {
      tree: this.tree,
      rerunOn: this.tree,
      proofs: staleCommands(this.run, this.tree).map(({ step, argv }) => this.proof(step, argv)),
      outputs: [],
      risky: [],
      comparison: this.comparison(),
      changedSinceReview: [],
      ...more,
    };
    return this.issue('steplamp', { type: 'close', closing });
  }

  /** Plays every step well, and approves every gate, until `id` is open. */
  playTo(id) {
    for (;;) {
      const open = this.run.steps.filter(({ phase }) => phase !== 'queued' && phase !== 'ended');
      const isReached = open.length === 0 || open.some((step) => step.id === id);
      if (isReached && (id === 'preflight' || !awaitsStart(this.run))) return this;
      if (this.gate) this.decide('APPROVE');
      else if (awaitsStart(this.run)) this.start();
      else this.finish((open.find(({ phase }) => phase === 'working') ?? open[0]).id);
    }
  }
}
