import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { DISCOUNT_TEST, MANIFEST, RIGHT, TESTS } from '../../src/demo/stories/discount.ts';
import { WORKFLOW } from '../../src/demo/stories/tasks.ts';
import { addHook, addRemote, cloneOf, committed } from '../support/delivery.ts';
import { call, pipelineProject, read, report, shell, write } from '../support/flows.ts';
import { scriptGitHub } from '../support/github.ts';
import { untilRun } from '../support/project.ts';
import { FOCUS_KEY } from '../support/puppet.ts';
import { git } from '../support/scratch.ts';

const MESSAGE = 'feat(cart): take a percentage off\n\nShoppers can now use a sale. The total is rounded once.';
const COMMENTED = `// Amounts are in cents.\n${RIGHT}`;

test('from a request to a pull request, a review comment, a pull, and verify in a second clone', async () => {
  const project = await pipelineProject({
    manifest: [report('Only the cart changes.', { manifest: MANIFEST })],
    build: (take) =>
      take === 1
        ? [
            read(TOTAL),
            [write(TOTAL, RIGHT), write(DISCOUNT_TEST, TESTS)],
            call('step_done', { commit_message: MESSAGE }),
          ]
        : [read(TOTAL), write(TOTAL, COMMENTED), call('step_done', { commit_message: 'docs(cart): name the unit' })],
  });
  git(project.root, 'branch', '-M', 'main');
  const push = addRemote(project);
  const pulls = await scriptGitHub(project);
  project.env.NO_PROXY = '127.0.0.1';
  const app = project.open(['run', 'Please take a percentage off the cart', '--pipeline', 'quick'], {
    columns: 150,
    rows: 45,
  });
  const press = async (offer, keys) => {
    await app.waitFor(offer);
    app.write(keys);
  };
  await project.decide('APPROVE', '', app);
  await untilRun(project, ({ ended }) => ended, app);
  expect(project.briefs.build[0]).toMatch(/"commit_message"[\s\S]*> Set up/);

  app.write(FOCUS_KEY);
  await press('f finish', 'f');
  await press(/a new branch, steplamp\/feat-cart[\s\S]*Shoppers can now/, 'p');
  await press('open a pull request', 'y');
  const { branch } = await untilRun(project, ({ pullRequest }) => pullRequest, app);
  expect(pulls).toMatchObject([{ title: 'feat(cart): take a percentage off' }]);
  expect(pulls[0].body).toMatch(
    /Shoppers can now[\s\S]*fail without the change[\s\S]*takes a percentage off[\s\S]*APPROVE[\s\S]*## Cost[\s\S]*<details>/,
  );

  await press('R reopen', 'R');
  await press('What should change?', 'Say which unit it is');
  await press('› Say which unit it is', '\r');
  await press('back to its build', 'y');
  await untilRun(project, ({ ended, reopenings }) => ended && reopenings.length === 1, app);
  expect([project.read(TOTAL), project.briefs.build[1]]).toEqual([
    COMMENTED,
    expect.stringContaining('Say which unit it is'),
  ]);

  push({ 'CHANGES.md': 'From a colleague.\n' });
  git(project.root, 'pull', '-q', '--no-rebase', '--no-edit', project.remote, 'main:refs/remotes/origin/main');
  expect(await project.confirm(['finish', '--pr'])).toMatchObject({
    exitCode: 0,
    screen: expect.stringContaining('CHANGES.md'),
  });
  expect(committed(project.root)).toEqual(['docs(cart): name the unit', `M\t${TOTAL}`]);
  expect([pulls.length, pulls[0].body]).toEqual([1, expect.stringContaining('Reopened the run: Say which unit it is')]);
  expect(pulls[0].body).not.toContain('CHANGES.md');

  const colleague = cloneOf(project.remote, branch);
  colleague.write({ 'receipt.md': pulls[0].body });
  expect(await colleague.cli(['verify', join(colleague.root, 'receipt.md'), '--trust-commands'])).toMatchObject({
    exitCode: 0,
    confirmed: expect.arrayContaining([expect.stringContaining('takes a percentage off')]),
  });
  await press('f finish', 'V');
  await app.waitFor(/Verified at[\s\S]*Could not check/);
});

const TASK = {
  id: 'T1',
  title: 'Discount the total',
  owns: [TOTAL, DISCOUNT_TEST],
  proof: `node --test ${DISCOUNT_TEST}`,
};
const RUN = ['run', 'Add a discount', '--pipeline', 'workflow'];
const workflowWith = (scenes) => {
  const plan = [report('One commit.', { tasks: [TASK] })];
  return pipelineProject({ ...WORKFLOW.scenes, plan, 'plan to tasks': plan, ...scenes });
};

test('a pipeline commits on the branch that its gate names, and a refused message goes back to its author', async () => {
  const built = (commit_message) => report('Built.', { commit_message });
  const project = await workflowWith({
    'T1 build': (take) =>
      take === 1
        ? [read(TOTAL), [write(TOTAL, RIGHT), write(DISCOUNT_TEST, TESTS)], built('Discount')]
        : [built(MESSAGE)],
  });
  addHook(project.root, 'commit-msg', 'grep -q "^feat" "$1" || { echo "Start with a type"; exit 1; }');
  git(project.root, 'branch', '-M', 'main');
  const main = git(project.root, 'rev-parse', 'HEAD');
  const details = [];
  for (let result = await project.headless(...RUN); result.exitCode === 2; result = await project.headless('resume'))
    details.push(...((await project.decide()).details ?? []));
  expect(details).toContain('This pipeline makes commits, on a new branch steplamp/add-a-discount.');
  expect(project.heardBy('T1 build')).toMatch(/Start with a type[\s\S]*Change no file/);
  expect(git(project.root, 'log', '--format=%B', `${main}..steplamp/add-a-discount`)).toBe(MESSAGE);
  expect([project.run().ended, git(project.root, 'rev-parse', 'main')]).toEqual(['completed', main]);
});

test('an edit that no call made is shown and then committed, and a switched branch is a question first', async () => {
  const project = await workflowWith({
    'T1 build': [
      write(DISCOUNT_TEST, TESTS),
      () => {
        // As a command in the background would, between two calls.
        project.write({ [TOTAL]: RIGHT });
        git(project.root, 'switch', '-q', 'other');
        return shell('true');
      },
      report('Built.'),
    ],
  });
  git(project.root, 'branch', 'other');
  git(project.root, 'switch', '-qc', 'work');
  const start = git(project.root, 'rev-parse', 'HEAD');
  expect(await project.approving(...RUN)).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('now other, not work'),
  });
  git(project.root, 'switch', '-q', 'work');
  await project.decide('REVISE');
  await project.headless('resume');
  expect(await project.decide()).toMatchObject({ kind: 'commit', paths: [TOTAL] });
  expect(await project.approving('resume')).toMatchObject({ exitCode: 0 });
  expect(committed(project.root, 'work')).toEqual(['Discount the total', `M\t${TOTAL}`, `A\t${DISCOUNT_TEST}`]);
  expect([git(project.root, 'rev-parse', 'other'), git(project.root, 'status', '--short')]).toEqual([start, '']);
});
