import { appendFileSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { TOOLS } from '../../src/agents/claude/tool-schemas.ts';
import { resultOf } from '../../src/engine/result.ts';
import { isRoleStep, stepOf } from '../../src/engine/steps.ts';
import { drive } from '../../src/runtime/checks/drive.ts';
import { measureAhead } from '../../src/runtime/checks/measure.ts';
import { decideGate } from '../../src/runtime/runs/gate-decisions.ts';
import { handIn } from '../../src/runtime/runs/hand-in.ts';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { noticeEdits } from '../../src/runtime/runs/run-files.ts';
import { startChain, startRun } from '../../src/runtime/runs/start-run.ts';
import { scratchProject } from '../support/project.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

export const BUGGY = 'exports.sum = (a, b) => a - b;\n';
export const FIXED = 'exports.sum = (a, b) => a + b;\n';
export const ZERO = "test('adds zero', () => {\n  equal(sum(1, 0), 1);\n});\n";
export const ADDS = "test('adds', () => {\n  equal(sum(1, 2), 3);\n  equal(sum(2, 2), 4);\n});\n";

export const scripts = (test, more = {}) => JSON.stringify({ scripts: { test }, ...more });
export const nodeTest = (...bodies) =>
  `const { test } = require('node:test');\nconst { equal } = require('node:assert');\nconst { sum } = require('../src/sum.js');\n${bodies.join('')}`;

/** Its one test passes, although the source has a bug. */
export const GREEN = {
  '.gitignore': 'node_modules\n__pycache__\n',
  'package.json': scripts('node --test'),
  'src/sum.js': BUGGY,
  'test/sum.test.js': nodeTest(ZERO),
};

/** Its second test fails until the bug is fixed. */
export const RED = { ...GREEN, 'test/sum.test.js': nodeTest(ZERO, ADDS) };

const GOOD_FIELDS = {
  findings: { findings: [] },
  criteria: { criteria: [{ text: 'It works', result: 'met', evidence: 'seen' }] },
  decision: { decision: 'PROMOTE' },
};

/** A project, with the test in the place of the workers and the person. The checks and extra runs are real. */
export function provingProject(files, { runners = false } = {}) {
  const project = scratchProject(files);
  if (runners) symlinkSync(join(REPO, 'node_modules'), join(project.root, 'node_modules'));
  const tally = join(scratchDir(), 'runs');
  appendFileSync(tally, '');
  // Toolchains find themselves through HOME, but Claude's settings must be the test's own.
  const own = { HOME: homedir(), CLAUDE_CONFIG_DIR: join(project.home, '.claude'), GOPROXY: 'off', TALLY: tally };
  // The fence opens only the scratch user's caches, and Go fails if it cannot make its own.
  const GOCACHE = join(tmpdir(), `steplamp-tests-go-${process.getuid()}`);
  const setting = { env: { ...project.env, ...own, GOCACHE }, isPaused: () => false };
  let handle = null;

  const settle = async () => {
    await drive(handle, setting);
    await measureAhead(handle, setting);
    await drive(handle, setting);
    return proving;
  };

  const proving = {
    project,
    setting,
    settle,
    get handle() {
      return handle;
    },
    get run() {
      return handle.run;
    },
    get gate() {
      return handle.run.gates[0];
    },
    /** What the project's tests have appended to the file `$TALLY`. */
    tally: () => readFileSync(tally, 'utf8'),
    result: async () => resultOf(handle.run, await handle.workspace.snapshot()),
    status: async (id) => (await proving.result()).steps.find(({ step }) => step.id === id).status,

    /** `undefined` removes a file. */
    edit(changes) {
      for (const [path, text] of Object.entries(changes)) {
        if (text === undefined) rmSync(join(project.root, path), { recursive: true });
        else project.write({ [path]: text });
      }
      return proving;
    },

    /** Starts a run whose scope is the whole project, and leaves it at its first gate. */
    async propose(pipeline = 'quick', checks = ['npm test']) {
      const manifest = stringify({ goal: 'Fix sum', allowed_paths: ['.'], checks });
      const manifestPath = join(scratchDir({ 'manifest.yaml': manifest }), 'manifest.yaml');
      handle = await startRun(new ProjectSetup(project.store()), 'person', { task: 'Fix sum', pipeline, manifestPath });
      project.store().issue('person', { type: 'foreground', run: handle.id });
      return settle();
    },

    start: async (pipeline = 'quick', checks = ['npm test']) => (await proving.propose(pipeline, checks)).decide(),

    async chain(...proofs) {
      const steps = proofs.map((proof, index) => ({ title: `Step ${index + 1}`, proof }));
      handle = await startChain(new ProjectSetup(project.store()), 'person', { title: 'Fix', goal: 'Fix sum', steps });
      project.store().issue('person', { type: 'foreground', run: handle.id });
      return settle();
    },

    async decide(keyword = 'APPROVE', note = '') {
      noticeEdits(handle);
      const { id, hash } = proving.gate;
      await decideGate(handle, { gate: id, hash, keyword, note, via: 'cli' });
      return settle();
    },

    /** Hands in the first step that is being worked on, or the one named. */
    async handIn(id = handle.run.steps.find(({ phase }) => phase === 'working').id, fields = {}) {
      const step = stepOf(handle.run, id);
      const given = { status: 'CLEAN', summary: 'Done.', ...GOOD_FIELDS[step.report], ...fields };
      const report = isRoleStep(step) ? TOOLS.report.inputSchema.parse(given) : undefined;
      await handIn(handle, step, { actor: report ? 'role' : 'lead' }, report);
      return settle();
    },

    /** Hands in good reports until `id` is open, a gate is, or the run is over. */
    async playTo(id = 'the end') {
      const isOpen = (wanted) => handle.run.steps.some((step) => step.phase === 'working' && wanted(step));
      while (!proving.gate && isOpen(Boolean) && !isOpen((step) => step.id === id)) await proving.handIn();
      return proving;
    },
  };
  return proving;
}
