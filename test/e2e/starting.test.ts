import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { BUGFIX } from '../../src/demo/stories/bugfix.ts';
import { FEATURE, MANIFEST, RIGHT } from '../../src/demo/stories/discount.ts';
import { RELEASE } from '../../src/demo/stories/release.ts';
import {
  call,
  heldLine,
  noFindings,
  pipelineProject,
  read,
  report,
  shell,
  type,
  write,
  yamlFile,
} from '../support/flows.ts';
import { untilRun } from '../support/project.ts';
import { git, hasShared, SHARED, scratchDir, until } from '../support/scratch.ts';

test('a slash command starts a run, whose draft proposes the pipeline that the gate shows', async () => {
  const draft = (fields) => report('A defect.', { manifest: { ...MANIFEST, ...fields } });
  const project = await pipelineProject(
    {
      ...BUGFIX.scenes,
      manifest: [draft({ type: 'hotfix' }), draft({ authorizing_source: 'SPEC.md:9' }), draft({ type: 'bugfix' })],
    },
    {
      intercept: ({ news, thread }) =>
        thread === 'lead' && news.includes('with this task, word for word')
          ? call('start_run', { task: 'Fix the NaN' })
          : undefined,
    },
  );
  const terminal = project.open();
  await terminal.waitFor('guarded');
  await type(terminal, '/steplamp:run Fix the NaN');
  await terminal.waitFor('Pipeline: bugfix');

  expect(project.run()).toMatchObject({ pipeline: 'bugfix', goal: 'Fix the NaN' });
  expect(project.briefs.manifest[0]).toMatch(/lightest pipeline that fits \(now quick\)[\s\S]*- feature: /);
  expect(project.heardBy('lead')).toMatch(/no pipeline "hotfix"[\s\S]*not accepted.*SPEC\.md/);
  await project.decide('APPROVE', '', terminal);
  await untilRun(project, () => project.briefs.investigate, terminal);
});

test('with the sidebar folded away, the terms of a gate are in Claude’s pane, and not in the model’s context', async () => {
  const project = await pipelineProject({});
  const args = ['run', 'Add it', '--pipeline', 'quick', '--manifest', yamlFile(MANIFEST)];
  const terminal = project.open(args, { columns: 80, rows: 24 });
  await terminal.waitFor(/May write: src\/cart, test\s+May not write: src\/ui\s+Will run: node --test/);
  await type(terminal, 'What is this for?');
  await until(() => project.heardBy('lead').includes('What is this for?'), terminal.screen);
  expect(project.heardBy('lead')).not.toContain('Will run: node');
});

test('"as a team, …" starts a team run that keeps the request as it was typed', async () => {
  const request = 'As a team, add sale codes (no UI!)';
  const project = await pipelineProject({ clarify: [heldLine('')] });
  const terminal = project.open();
  await terminal.waitFor('guarded');
  await type(terminal, request);
  await untilRun(project, () => project.briefs.clarify, terminal);

  expect(project.run().pipeline).toBe('team');
  expect(project.artifact('prompt.md')).toBe(request);
  expect(project.briefs.clarify[0]).toContain(`> ${request}`);
});

test('"as a team (fork), …" says how to get forks, if the lead was not started for them', async () => {
  const project = await pipelineProject({ clarify: [heldLine('')] });
  const terminal = project.open();
  await terminal.waitFor('guarded');
  await type(terminal, 'As a team (fork), add sale codes');
  await terminal.waitFor('Builders will not be forks');
  expect(project.run().pipeline).toBe('team');
});

test('the lead is warned as its context fills, and has the run back after /compact', async () => {
  let tokens = 1000;
  const project = await pipelineProject(
    {},
    {
      inputTokens: () => tokens,
      settings: {
        model: 'haiku',
        autoCompactEnabled: false,
        statusLine: { type: 'command', command: 'echo MY-OWN-LINE' },
      },
      intercept: ({ news, thread }) =>
        thread === 'side'
          ? undefined
          : news.includes('TEXT ONLY')
            ? '<summary>Nothing.</summary>'
            : `Reply ${project.requests.length}.`,
    },
  );
  const terminal = project.open([
    'run',
    'Add it',
    '--pipeline',
    'feature',
    '--manifest',
    yamlFile(MANIFEST),
    '--',
    'Hello',
  ]);
  const say = async (text) => {
    const before = project.requestsOf('lead').length;
    await type(terminal, text);
    await until(() => project.requestsOf('lead').length > before, terminal.screen);
    await terminal.waitFor(/Reply \d+\./);
    return project.requestsOf('lead').at(-1).news;
  };
  await terminal.waitFor(/MY-OWN-LINE[\s\S]*context 0%/);
  for (const percent of [61, 71, 81]) {
    tokens = percent * 10_000;
    expect(await say(`Fill it to ${percent}`)).not.toContain('Your context is over');
    await terminal.waitFor(`context ${percent}%`);
    expect(await say(`Now at ${percent}`)).toContain(`Your context is over ${percent - 1}% full`);
  }

  tokens = 1000;
  await project.cli(['note', 'The banner is stale']);
  await type(terminal, '/compact');
  await terminal.waitFor('Compacted');
  await say('Where were we?');
  const remembered = JSON.stringify(project.requestsOf('lead').at(-1).body.messages);
  expect(remembered).not.toContain('Your context is over');
  for (const text of [
    MANIFEST.goal,
    'Forbidden: src/ui',
    'The banner is stale',
    '> Fill it to 61',
    'Approve this scope?',
  ])
    expect(remembered).toContain(text);

  await terminal.waitFor('context 0%');
  tokens = 610_000;
  expect(await say('Fill it again')).not.toContain('Your context is over');
  await terminal.waitFor('context 61%');
  expect(await say('Now at 61 again')).toContain('Your context is over 60% full');
});

test("a project's own pipeline, role and policy command are used", async () => {
  const project = await pipelineProject(
    {
      write: (take) => [
        read('README.md'),
        write('README.md', take === 1 ? '# Shop\nTeh shop.\n' : '# Shop\nThe shop.\n'),
        report('Written.'),
      ],
      proofread: [noFindings('Reads well.')],
    },
    {
      files: {
        '.steplamp/config.yaml': 'policy: [node spelling.cjs]\n',
        '.steplamp/roles/editor.md': '---\neffort: low\n---\nYou proofread the manual.\n',
        '.steplamp/pipelines/docs.yaml': `steps:
  - {id: manifest, use: feature/manifest}
  - {id: write, worker: builder, owns: manifest}
  - {id: policy, use: feature/policy, back_to: write}
  - {id: proofread, worker: editor, report: findings, artifact: proofs.md, back_to: write}
`,
        'spelling.cjs': `if (require('fs').readFileSync('README.md', 'utf8').includes('Teh')) throw new Error('A typo');`,
      },
    },
  );
  const scope = yamlFile({ goal: 'A better README', allowed_paths: ['README.md'] });
  expect(await project.headless('run', 'Docs', '--pipeline', 'docs', '--manifest', scope)).toMatchObject({
    exitCode: 2,
  });
  expect((await project.decide()).commands).toEqual([['node', 'spelling.cjs']]);
  expect(await project.headless('resume')).toMatchObject({ exitCode: 0 });

  expect(project.briefs.write[1]).toContain('A typo');
  expect(project.requestsOf('proofread')[0].system).toContain('You proofread the manual.');
  expect(project.statuses()).toMatchObject({ policy: 'proven', proofread: 'claimed' });
});

test.skipIf(!hasShared)("agent-pipeline's own file runs as it is (needs its samples)", async () => {
  const theirs = readFileSync(join(SHARED, 'plugins/samples/shipped-pipelines-1.3.1/.pipelines/feature.yaml'), 'utf8');
  const { scenes } = FEATURE;
  const project = await pipelineProject(
    {
      ...scenes,
      'test-write': scenes['write tests'],
      execute: [read(TOTAL), write(TOTAL, RIGHT), report('Built.')],
      'drift-detect': scenes.drift,
      critique: [noFindings('Fine.')],
    },
    { files: { '.steplamp/pipelines/theirs.yaml': theirs } },
  );
  expect(await project.approving('run', 'Add it', '--pipeline', 'theirs')).toMatchObject({ exitCode: 0 });
  expect(project.statuses()).toMatchObject({ 'test-write': 'proven', execute: 'proven', promote: 'proven' });
});

test('a test that changed is shown before a release goes out', async () => {
  const test = 'test/total.test.js';
  const project = await pipelineProject({
    ...RELEASE.scenes,
    prepare: [read(test), write(test, ''), report('Ready.')],
  });
  await project.headless('run', 'Release it', '--pipeline', 'release', '--manifest', yamlFile(MANIFEST));
  for (const _ of ['manifest', 'audit']) await project.decide().then(() => project.headless('resume'));
  expect(project.run().gates).toMatchObject([{ steps: ['rehearse'], paths: [test] }]);
});

test('a release is approved only as it was proven, and a stale proof is run again before the question', async () => {
  const rehearsing = heldLine(RELEASE.scenes.rehearse[0]);
  const project = await pipelineProject({
    ...RELEASE.scenes,
    rehearse: [rehearsing, ...RELEASE.scenes.rehearse.slice(1)],
    publish: [shell('git push nowhere HEAD'), report('Stopped.', { status: 'BLOCKED' })],
  });
  await project.headless('run', 'Release it', '--pipeline', 'release', '--manifest', yamlFile(MANIFEST));
  await project.decide().then(() => project.headless('resume'));
  const resumed = project.decide().then(() => project.headless('resume'));
  await until(() => rehearsing.isReached);
  project.write({ 'src/cart/late.js': '' });
  rehearsing.open();
  await resumed;
  const { gates, proofs, tree } = project.run();
  expect(gates).toMatchObject([{ steps: ['rehearse'] }]);
  expect(proofs.find(({ argv }) => argv.includes('--test'))).toMatchObject({ tree, outcome: 'passed' });

  project.write({ 'src/cart/late.js': 'throw 1' });
  expect((await project.confirm(['gate', 'APPROVE'])).screen).toMatch(
    /changed since this was proven: src\/cart\/late.js/,
  );
  expect(project.run().gates).toEqual(gates);
  project.write({
    [`.steplamp/runs/${project.run().id}/manifest.yaml`]: `${project.artifact('manifest.yaml')}# More\n`,
  });
  await project.cli(['gate', 'view']);
  await expect(project.decide().then(() => project.decide())).rejects.toThrow('changed since this was proven');

  project.write({ 'src/cart/late.js': '' });
  await project.decide();
  project.write({ 'src/cart/late.js': 'throw 2' });
  await project.headless('resume');
  expect(project.heardBy('lead')).toMatch(/changed since this was proven: src\/cart\/late.js. Publish nothing/);
});

test('a long drafted check runs with its password, also after an edit, and no file holds it', async () => {
  const checks = ['env DB=postgres://app:hunter2x9@localhost/test sh -c \'test $(printf %s "$DB" | wc -c) = 39\''];
  const project = await pipelineProject({
    manifest: [report('Drafted.', { manifest: { ...MANIFEST, checks } })],
    build: [call('step_done')],
  });
  await project.headless('run', 'Add it', '--pipeline', 'quick');
  const text = project.artifact('manifest.yaml');
  expect(text).toContain('app:[redacted]@');
  project.write({ [`.steplamp/runs/${project.run().id}/manifest.yaml`]: `${text}risk: low\n` });
  await project.cli(['gate', 'view']);
  await project.decide();
  expect(await project.headless('resume')).toMatchObject({ exitCode: 0 });
  expect(project.artifact('journal.jsonl')).not.toContain('hunter2x9');
});

test('a release sends nothing until its publish step', async () => {
  const remote = scratchDir();
  git(remote, 'init', '-q', '--bare');
  const push = shell('git push origin HEAD:refs/heads/next');
  // To this test's own server, should it ever get through.
  const publish = () => shell(`npm publish --registry ${project.env.ANTHROPIC_BASE_URL}`);
  const atPublish = heldLine(push);
  const opinion = {
    tool: 'StructuredOutput',
    input: { verdict: 'allow', reason: 'It is the release.', confidence: 0.95 },
  };
  const project = await pipelineProject(
    {
      ...RELEASE.scenes,
      prepare: [push, publish, ...RELEASE.scenes.prepare],
      rehearse: [push, publish, ...RELEASE.scenes.rehearse],
      publish: [atPublish, report('Pushed.')],
    },
    {
      intercept: ({ tools, body }) =>
        tools.includes('StructuredOutput')
          ? body.messages.some(({ role }) => role === 'assistant')
            ? 'Done.'
            : opinion
          : undefined,
    },
  );
  git(project.root, 'remote', 'add', 'origin', remote);
  const result = project.approving('run', 'Release it', '--pipeline', 'release');
  await until(() => atPublish.isReached);
  expect(git(remote, 'for-each-ref')).toBe('');
  for (const step of ['prepare', 'rehearse']) expect(project.heardBy(step)).toContain('runs before "publish"');

  atPublish.open();
  expect(await result).toMatchObject({ exitCode: 0 });
  expect(git(remote, 'for-each-ref'), project.heardBy('lead')).toContain('refs/heads/next');
});

const DIRECTIVE = {
  author: 'Release job',
  authority: 'issue 12',
  preapproved: { manifest: MANIFEST },
  acceptance: { plan: [{ type: 'section', heading: 'Risks', min_chars: 10 }] },
};
const underDirective = (project, path) =>
  project.headless('run', 'Add it', '--pipeline', 'feature', '--directive', path);

test('a directive approves the manifest and a plan that meets it, and the run exits 0', async () => {
  const project = await pipelineProject(FEATURE.scenes);
  expect(await underDirective(project, yamlFile(DIRECTIVE))).toMatchObject({ exitCode: 0, outcome: 'done' });
  expect(project.run().decisions.map(({ by }) => by)).toEqual(['directive', 'directive']);
});

test('a manifest that is not the directive’s waits, and is told how it differs, which is not in its order', async () => {
  const project = await pipelineProject({});
  const other = yamlFile({ ...MANIFEST, goal: 'Something else', allowed_paths: MANIFEST.allowed_paths.toReversed() });
  expect(
    await project.headless('run', 'Add it', '--directive', yamlFile(DIRECTIVE), '--manifest', other),
  ).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining("differs from the directive's in goal."),
  });
});

test('a plan that misses its directive exits 2, and a changed directive or manifest exits 3', async () => {
  const project = await pipelineProject({ ...FEATURE.scenes, plan: [report('Just do it.')] });
  const path = yamlFile(DIRECTIVE);
  expect(await underDirective(project, path)).toMatchObject({
    exitCode: 2,
    error: expect.stringMatching(/Approve this plan.*Risks/),
  });

  const text = readFileSync(path, 'utf8');
  writeFileSync(path, text.replace('Risks', 'plan'));
  expect(await project.headless('resume')).toMatchObject({ exitCode: 3, outcome: 'diverged' });
  writeFileSync(path, text);
  expect(await project.headless('resume')).toMatchObject({ exitCode: 2 });

  project.write({ [`.steplamp/runs/${project.run().id}/manifest.yaml`]: 'goal: Anything\nallowed_paths: [src]\n' });
  expect(await project.headless('resume')).toMatchObject({
    exitCode: 3,
    error: expect.stringMatching(/manifest no longer/),
  });
});

test('an audit that finds a false claim exits 1', async () => {
  const criteria = [{ text: 'It is tested', result: 'not_met', evidence: 'No test covers a missing count' }];
  const project = await pipelineProject({
    'list claims': [report('One claim.')],
    audit: [report('False.', { criteria })],
  });
  expect(await project.headless('run', 'Audit it', '--pipeline', 'audit')).toMatchObject({
    exitCode: 1,
    outcome: 'failed',
  });
  expect(project.artifact('audit-report.md')).toContain('**not met**: It is tested');
});

test('a directive is refused where no step would check its conditions', async () => {
  const project = await pipelineProject({});
  const path = yamlFile({ ...DIRECTIVE, acceptance: { manager: [{ type: 'artifact_exists' }] } });
  expect(await project.headless('run', 'Add it', '--directive', path)).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining("No step of the quick pipeline checks the directive's acceptance.manager"),
  });
  expect(project.run()).toBeUndefined();
});
