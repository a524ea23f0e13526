import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { pipelineFaults } from '../../src/store/formats/pipeline-faults.ts';
import { loadPipelines } from '../../src/store/formats/pipeline-file.ts';
import { loadRoles } from '../../src/store/formats/role-file.ts';
import { hasShared, SHARED, scratchDir } from '../support/scratch.ts';

const NOWHERE = { home: '/no/such/folder' };
const builtIn = loadPipelines(NOWHERE);
const load = (text, files = {}) =>
  loadPipelines({ home: scratchDir({ 'pipelines/mine.yaml': text, ...files }) }).get('mine');
const outline = (steps) => steps.map(({ id, gate }) => (gate ? `${id}!` : id)).join(' ');
const step = (pipeline, id) => pipeline.steps.find((each) => each.id === id);

describe('the built-in pipelines', () => {
  test('have these steps, with ! at a gate', () => {
    const outlines = [...builtIn].map(([name, { steps, taskSteps }]) => [name, [steps, taskSteps].map(outline)]);
    const workflowTask = 'brief vet build inline generate probe commit';
    expect(Object.fromEntries(outlines)).toEqual({
      quick: ['manifest! build', ''],
      standard: ['manifest! build review', ''],
      'adversarial-build': ['manifest! brief vet build probe', ''],
      'build-and-review': ['manifest! brief vet build verify critique', ''],
      'codegen-build': ['manifest plan approve! integrate', 'generate build'],
      feature: ['manifest! preflight research plan! tests build policy verify drift critique promote manager!', ''],
      bugfix: ['manifest! preflight research reproduce build policy verify drift critique promote manager!', ''],
      release: ['manifest! preflight audit! build policy drift critique rehearse! publish verify promote manager!', ''],
      audit: ['claims audit', ''],
      scout: ['scout', ''],
      review: ['verify critique', ''],
      plan: ['scout spec manifest plan plan-review approve!', ''],
      workflow: ['scout spec manifest plan plan-review approve! integrate policy verify critique', workflowTask],
      execute: ['manifest plan approve! integrate policy verify critique', workflowTask],
      team: [
        'request clarify explore requirements research refine manifest plan plan-review approve! integrate security finish policy verify',
        'build generate spec-review codex-review quality-review',
      ],
    });
  });

  test.each([...builtIn.keys()])("%s passes the checks that a project's pipeline must", (name) => {
    expect(pipelineFaults(builtIn.get(name), loadRoles(NOWHERE))).toEqual([]);
  });

  test('use every built-in role', () => {
    const workers = [...builtIn.values()].flatMap(({ steps, taskSteps }) =>
      [...steps, ...taskSteps].map((s) => s.worker),
    );
    expect(new Set(workers)).toEqual(new Set(['lead', 'steplamp', ...loadRoles(NOWHERE).keys()]));
  });

  test('review side by side, and publish only after the rehearsal', () => {
    for (const id of ['verify', 'drift', 'critique']) {
      expect(step(builtIn.get('feature'), id)).toMatchObject({
        needs: ['policy'],
        backTo: 'build',
        rounds: 3,
        owns: [],
      });
    }
    expect(step(builtIn.get('release'), 'publish').needs).toEqual(['rehearse']);
  });
});

test('a step has defaults', () => {
  expect(load('steps:\n  - id: look\n  - {id: Ask, worker: Critic, artifact: ask.md, gate: true}').steps).toEqual([
    { id: 'look', title: 'look', worker: 'lead', needs: [], owns: [], rounds: 3 },
    {
      ...{ id: 'ask', title: 'ask', worker: 'critic', needs: ['look'], owns: [], rounds: 3 },
      ...{ artifact: 'ask.md', report: 'notes', gate: 'Approve ask?' },
    },
  ]);
});

test('extends a built-in: changes, inserts and drops steps', () => {
  const mine = load(`extends: feature
without: research
steps:
  - {id: plan, gate: false, model: opus}
  - {id: docs, after: build, use: feature/build, owns: ./docs/, proof: make docs}`);
  expect(outline(mine.steps)).toBe(
    'manifest! preflight plan tests build docs policy verify drift critique promote manager!',
  );
  expect(step(mine, 'plan')).toMatchObject({ worker: 'planner', model: 'opus', needs: ['preflight'] });
  expect(step(mine, 'docs')).toMatchObject({ worker: 'builder', owns: ['docs'], proof: [['make', 'docs']] });
  expect(step(mine, 'policy').needs).toEqual(['docs']);
});

test('overriding a pipeline leaves those built on it alone', () => {
  const all = loadPipelines({ home: scratchDir({ 'pipelines/Feature.YML': 'extends: feature\nwithout: [research]' }) });
  expect(all.get('feature').builtIn).toBe(false);
  expect(step(all.get('feature'), 'research')).toBeUndefined();
  expect(all.get('bugfix')).toEqual(builtIn.get('bugfix'));
});

const START = 'steps:\n  - {id: manifest, use: feature/manifest}\n';

test.each([
  [
    `${START}  - {id: a, worker: critc}`,
    'mine.yaml:3: The step a has the worker critc, which is not a role. Did you mean critic?',
  ],
  [`${START}  - {id: a, worker: critic, tools: [read, wirte]}`, 'is not a tool. Did you mean Write?'],
  [`${START}  - {id: a, proof: check}`, 'write "proof: checks"'],
  ['extends: feature\nsteps:\n  - {id: critic, model: opus}', 'The step critic is not a step of feature'],
  [`${START}  - {id: a, needs: manifset}`, 'needs manifset, which is not in its list. Did you mean manifest?'],
  [`${START}  - {id: a, needs: b}\n  - {id: b}`, 'The step a needs itself'],
  [`${START}  - {id: a, back_to: b}\n  - {id: b}`, 'goes back to b, which does not come before it'],
  [`${START}  - {id: a}\n  - {id: a}`, 'mine.yaml:4: The step a is defined twice'],
  [`${START}  - {id: a, artifact: ../x.md}`, 'mine.yaml:3: artifact must be a plain file name'],
  [`${START}  - {id: a, artifact: Journal.jsonl}`, 'which steplamp writes itself'],
  [`${START}  - {id: a, gaet: Go on?}`, 'Did you mean gate?'],
  [`${START}  - {id: a, worker: critic, owns: manifest}`, 'critic cannot write'],
  [`${START}  - {id: a, proof: task}`, 'only works under task_steps'],
  [`${START}  - {id: a, proof: a | b}`, 'needs a shell'],
  [`${START}  - {id: a, expect: fail}`, 'needs a proof'],
  [`${START}  - {id: a, worker: steplamp}`, 'needs an action, a proof or a gate'],
  [`${START}  - {id: a, use: feature/biuld}`, 'Did you mean build?'],
  [`${START}  - {id: a, needs: [], owns: manifest}`, 'before a person has approved a manifest'],
  [`${START}task_steps:\n  - id: a`, 'task_steps need'],
  ['steps:\n  - {id: a, owns: manifest}', 'before a person has approved a manifest'],
  ['extends: quick\nsteps:\n  - {id: manifest, gate: false}', 'before a person has approved a manifest'],
  ['\nextends: featur', 'mine.yaml:2: There is no built-in pipeline featur. Did you mean feature?'],
  ['extends: feature\nwithout: [reserch]', 'Did you mean research?'],
  ['', 'A pipeline needs steps'],
])('refuses %j', (text, message) => {
  expect(() => load(text)).toThrow(message);
});

test('a misspelt extends is the only fault, though no step can then be dropped', () => {
  expect(() => load('extends: featur\nwithout: [research]')).toThrow(/^[^\n]*Did you mean feature\?$/);
});

describe("agent-pipeline's files", () => {
  test("keep a project's own stages", () => {
    const mine = load(
      `pipeline: mine
stages:
  - {name: execute, role: executor, effort: extra, speed: fast}
  - {name: lint, role: pipeline, command: make lint && make docs}
  - {name: translate, role: translator, artifact: words.md}
  - {name: sign-off, role: human}`,
      { 'roles/translator.md': '---\ntools: Read, Write\n---\nTranslate.' },
    );
    expect(outline(mine.steps)).toBe('manifest! preflight execute lint translate sign-off!');
    expect(step(mine, 'execute')).toMatchObject({ worker: 'builder', effort: 'xhigh', proof: 'checks' });
    expect(step(mine, 'lint')).toMatchObject({ proof: [['sh', '-c', 'make lint && make docs']], backTo: 'execute' });
    expect(step(mine, 'translate')).toMatchObject({ worker: 'translator', owns: 'manifest' });
  });

  test.skipIf(!hasShared).each(['shipped-pipelines-1.3.1', 'civiccast-native'])(
    '%s loads (needs the samples)',
    (sample) => {
      const home = scratchDir();
      cpSync(join(SHARED, 'plugins/samples', sample, '.pipelines'), join(home, 'pipelines'), { recursive: true });
      const all = loadPipelines({ home });
      const [feature, bugfix, release] = ['feature', 'bugfix', 'module-release'].map((name) => all.get(name));
      expect(outline(feature.steps)).toBe(
        'manifest! preflight research plan! test-write execute policy verify drift critique promote manager!',
      );
      expect(step(feature, 'drift')).toMatchObject({ title: 'drift-detect', report: 'findings', backTo: 'execute' });
      expect(step(feature, 'manager').when).toEqual(['not-promoted']);
      expect(step(bugfix, 'reproduce')).toMatchObject({ owns: 'tests', expect: 'fail' });
      expect(step(bugfix, 'policy')).toMatchObject({ action: 'policy', backTo: 'patch' });
      if (sample === 'civiccast-native') return;
      expect(outline(release.steps)).toBe(
        'manifest! preflight phase0-preflight-infrastructure! phase1-scoped-product-work phase2-local-release-rehearsal! ' +
          'phase3-remote-release phase3b-umbrella-reconciliation policy verify drift critique promote phase5-manager!',
      );
    },
  );
});
