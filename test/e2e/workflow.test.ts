import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { DISCOUNT_TEST, FEATURE, MANIFEST, RIGHT } from '../../src/demo/stories/discount.ts';
import { WORKFLOW } from '../../src/demo/stories/tasks.ts';
import { noFindings, pipelineProject, read, report, write, yamlFile } from '../support/flows.ts';
import { git, scratchDir, until } from '../support/scratch.ts';

const RUN = ['run', 'Add a discount', '--pipeline', 'workflow'];
const TASKS = [
  { id: 'T1', title: 'Discount the total', owns: [TOTAL, DISCOUNT_TEST], proof: `node --test ${DISCOUNT_TEST}` },
  {
    id: 'T2',
    title: 'Word the receipt',
    tier: 'inline',
    owns: ['src/cart/receipt.js'],
    proof: 'node --check src/cart/receipt.js',
  },
  {
    id: 'T3',
    title: 'Generate the rates',
    tier: 'codegen',
    owns: ['src/cart/rates.json'],
    generator: 'node generate.cjs',
  },
];
const hole = (title) => report('A hole.', { findings: [{ severity: 'critical', title, evidence: `${TOTAL}:1` }] });

test('each tier takes its own path, and each commit holds only its own step', async () => {
  const project = await pipelineProject(
    {
      ...WORKFLOW.scenes,
      plan: [report('Three commits.', { tasks: TASKS })],
      'T1 vet': (take) => [take === 1 ? hole('Rounding is not stated') : noFindings('Closed.')],
      'built right?': (take) => [take === 1 ? hole('It needs a comment') : noFindings('Closed.')],
      integrate: [
        read(TOTAL),
        write(TOTAL, `// In cents.\n${RIGHT}`),
        report('Added the comment.', { commit_message: 'Name the unit' }),
      ],
    },
    { files: { 'generate.cjs': "require('fs').writeFileSync('src/cart/rates.json', '[10]');\n" } },
  );
  project.write({ 'README.md': "The person's own edit\n" });
  git(project.root, 'add', 'README.md');
  expect(await project.approving(...RUN)).toMatchObject({ exitCode: 0 });

  const commits = git(project.root, 'log', '-4', '--format=%x00%s', '--name-only').split('\0').slice(1);
  expect(commits.map((commit) => commit.split('\n').filter(Boolean)).sort()).toEqual([
    ['Discount the total', TOTAL, DISCOUNT_TEST],
    ['Generate the rates', 'src/cart/rates.json'],
    ['Name the unit', TOTAL],
    ['Word the receipt', 'src/cart/receipt.js'],
  ]);
  expect(git(project.root, 'status', '--short')).toBe('M  README.md');
  const briefed = Object.keys(project.briefs).filter((title) => /^T\d/.test(title));
  expect(briefed.sort()).toEqual(['T1 brief', 'T1 build', 'T1 probe', 'T1 vet', 'T2 inline']);
  expect(project.briefs['T1 brief'][1]).toContain('Rounding is not stated');
  expect(project.artifact('SPEC.md')).toContain('Amounts stay in whole cents');
  expect(project.artifact('DECISIONS.md')).toMatch(
    /half a cent[\s\S]*Up, as Math.round does[\s\S]*Approve this scope and plan/,
  );
  expect(project.artifact('PROGRESS.md')).toMatch(/Done: [\s\S]*\*\*proven\*\* T1 commit \(\w{10}\)/);
});

test("a pack's instructions, rules, reviewer, audit and state path all apply", async () => {
  const state = 'notes/state';
  const pack = {
    name: 'shop-pack',
    detect: 'test -f "$CWD/src/cart/total.js"',
    sessionInstructions: 'PACK-INSTRUCTIONS',
    pack: {
      initialize: 'shop-knowledge',
      reviewers: ['accountant'],
      codeStyleRules: 'echo STYLE-RULES',
      architectureRules: 'echo ARCHITECTURE-RULES',
      codeStyleAudit: 'echo audited',
      projectStatePath: state,
    },
  };
  const project = await pipelineProject(
    {
      ...WORKFLOW.scenes,
      accountant: (take) => [
        take === 1 ? 'Cents get lost.\nSTATUS: ERRORS_REMAINING — rounding' : 'Fine.\nSTATUS: CLEAN',
      ],
      integrate: [report('Nothing needed to change.')],
    },
    {
      files: {
        '.claude/agents/accountant.md': '---\nname: accountant\ndescription: Checks sums\n---\nYou check sums.\n',
      },
    },
  );
  const other = { name: 'other', detect: 'false', sessionInstructions: 'WRONG-PACK' };
  project.env.WORKFLOW_PACKS_DIR = scratchDir({ 'a.yaml': JSON.stringify(other), 'b.yaml': JSON.stringify(pack) });
  expect(await project.approving(...RUN)).toMatchObject({ exitCode: 0 });

  expect(project.heardBy('lead')).toContain('PACK-INSTRUCTIONS');
  expect(project.heardBy('lead')).not.toContain('WRONG-PACK');
  expect(project.briefs.plan[0]).toMatch(/shop-knowledge[\s\S]*ARCHITECTURE-RULES/);
  for (const title of ['T1 build', 'T2 inline', 'built right?'])
    expect(project.briefs[title][0]).toContain('STYLE-RULES');
  expect(project.requestsOf('accountant')[0].system).toContain('You check sums.');
  expect(project.briefs.integrate[0]).toContain('Cents get lost.');
  expect(project.artifact('policy-report.md')).toContain("**pass** `sh -c 'echo audited'`");
  for (const name of ['SPEC.md', 'DECISIONS.md', 'PROGRESS.md'])
    expect(project.read(join(state, project.run().id, name))).toBe(project.artifact(name));
});

test("a repository's own pack runs nothing until the person trusts it", async () => {
  const marker = join(scratchDir(), 'ran');
  const pack = {
    sessionInstructions: 'PACK-INSTRUCTIONS',
    pack: { codeStyleRules: `touch ${marker}; echo STYLE-RULES` },
  };
  const project = await pipelineProject(FEATURE.scenes, { files: { '.claude/sherpa.yaml': JSON.stringify(pack) } });
  const start = () => project.headless('run', 'Add it', '--pipeline', 'feature', '--manifest', yamlFile(MANIFEST));
  await start();
  expect(project.run().pack).toBeUndefined();
  expect(() => readFileSync(marker)).toThrow('ENOENT');

  expect((await project.confirm(['trust'])).screen).toContain('STYLE-RULES');
  await start();
  expect(project.run().pack).toMatchObject({ styleRules: 'STYLE-RULES' });
});

test.each(['SIGTERM', 'SIGKILL'])('after %s during a commit, the person’s index is not locked', async (signal) => {
  const project = await pipelineProject({ ...WORKFLOW.scenes, plan: [report('One.', { tasks: TASKS.slice(0, 1) })] });
  const [hook, lock] = ['hooks/pre-commit', 'index.lock'].map((name) => join(project.root, '.git', name));
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntouch .git/hooked\nexec sleep 600\n' });
  chmodSync(hook, 0o755);
  const terminal = project.open(RUN);
  await until(async () => {
    if (project.run()?.gates.length > 0) await project.decide();
    return project.read('.git/hooked') !== undefined;
  }, terminal.screen);
  expect(existsSync(lock)).toBe(false);
  process.kill(terminal.pid, signal);
  await terminal.exited;
  git(project.root, 'add', TOTAL);
});
