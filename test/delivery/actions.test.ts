import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { addRemote, CALCULATOR, commit, finished } from '../support/delivery.ts';
import { scriptGitHub } from '../support/github.ts';
import { tokensOf } from '../support/manual.ts';
import { git, REPO, scratchDir } from '../support/scratch.ts';

const { text } = tokensOf('docs/finishing.md', 'code').find((block) => block.text.includes('runs-on'));
const job = parse(text).jobs.verify;

/** The package as it is built now. `npm pack` would build it again under the other tests. */
async function tarball() {
  const dir = scratchDir();
  const { files } = JSON.parse(readFileSync(join(REPO, 'package.json'), 'utf8'));
  for (const path of [...files, 'package.json', 'node_modules/node-pty', 'node_modules/node-addon-api'])
    cpSync(join(REPO, path.replace(/\/\*.*/, '')), join(dir, 'package', path.replace(/\/\*.*/, '')), {
      recursive: true,
    });
  await execa('tar', ['-czf', 'steplamp.tgz', 'package'], { cwd: dir });
  return join(dir, 'steplamp.tgz');
}

/** Plays GitHub's runner. Resolves to the step that failed, or else the last one. */
async function runJob(remote, context) {
  const fill = (value) => `${value}`.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => context[name]);
  const [cwd, home] = [scratchDir(), scratchDir()];
  const runner = {
    PATH: `${home}/bin:${process.env.PATH}`,
    HOME: home,
    CI: 'true',
    GITHUB_BASE_REF: 'main',
    npm_config_prefix: home,
    npm_config_offline: 'true',
  };
  let result = { failed: false };
  for (const step of job.steps) {
    if (step.uses) {
      // As actions/checkout leaves it: a detached HEAD, with no local branch and no origin/HEAD.
      expect([step.uses, step.with['fetch-depth']]).toEqual([expect.stringMatching(/^actions\/checkout@/), 0]);
      git(cwd, 'init', '-q');
      git(cwd, 'fetch', '-q', remote, '+refs/heads/*:refs/remotes/origin/*', fill(step.with.ref));
      git(cwd, 'checkout', '-q', '--detach', fill(step.with.ref));
      continue;
    }
    const env = {
      ...runner,
      ...Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, fill(value)])),
    };
    result = await execa('bash', ['-e', '-c', fill(step.run)], {
      cwd,
      env,
      extendEnv: false,
      detached: true,
      reject: false,
      all: true,
    });
    if (result.failed) break;
  }
  return result;
}

test("the manual's GitHub Actions job passes a pull request from finish, and fails it once it is widened", async () => {
  const about = { name: 'calculator', version: '1.0.0' };
  const project = await finished({
    files: {
      'package.json': JSON.stringify(about),
      'package-lock.json': JSON.stringify({ ...about, lockfileVersion: 3, packages: { '': about } }),
    },
  });
  addRemote(project);
  const pulls = await scriptGitHub(project);
  await project.confirm(['finish', '--pr']);
  const [{ body, headRefName }] = pulls;
  expect(body).toContain(/^contains\(github\.event\.pull_request\.body, '(.+)'\)$/.exec(job.if)[1]);
  const steplamp = await tarball();
  const onPush = () =>
    runJob(project.remote, {
      'github.event.pull_request.head.sha': git(project.remote, 'rev-parse', headRefName),
      // Editing a description on GitHub gives it these line endings.
      'github.event.pull_request.body': body.replaceAll('\n', '\r\n'),
      'vars.STEPLAMP_PACKAGE': steplamp,
    });
  expect(await onPush()).toMatchObject({ exitCode: 0, all: expect.stringMatching(/fail without the change.*adds/) });

  commit(project.root, { 'README.md': `${CALCULATOR['README.md']}More.\n` }, 'Widen');
  project.git('push', '-q', 'origin', headRefName);
  expect(await onPush()).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining('outside the stated scope: README.md'),
  });
});
