import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { chainProject } from './chain.ts';
import { scratchProject } from './project.ts';
import { git, scratchDir, writeFiles } from './scratch.ts';

const FILLER = '// 1\n// 2\n// 3\n// 4\n// 5\n';
export const sumOf = (body, first = '') => `${first}${FILLER}exports.sum = (a, b) => ${body};\n`;
export const testOf = (name, check) =>
  `const { sum } = require('../src/sum.js');\nrequire('node:test')(${JSON.stringify(name)}, () => require('node:assert').ok(${check}));\n`;

export const CALCULATOR = {
  'README.md': 'calculator\n',
  'src/sum.js': sumOf('a - b'),
  'test/zero.test.js': testOf('keeps a number', 'sum(1, 0) === 1'),
  'scope.yaml': 'goal: Make sum add its numbers\nallowed_paths: [src/, test/]\nchecks: [node --test]\n',
  '.steplamp/config.yaml': 'checks: [node --test]\n',
};
export const FIX = { 'src/sum.js': sumOf('a + b'), 'test/adds.test.js': testOf('adds', 'sum(1, 2) === 3') };

/** A chain on the calculator, with its one step open. `before` runs before the chain begins. */
export async function started({ files = {}, before, project = scratchProject({ ...CALCULATOR, ...files }) } = {}) {
  project.git = (...args) => git(project.root, ...args);
  await before?.(project);
  return chainProject(['Build|it adds'], { scoped: true, project, title: 'Sum' });
}

/** The same, done and proven. */
export async function finished({ work = FIX, removed = [], ...options } = {}) {
  const project = await started(options);
  project.write(work);
  for (const path of removed) rmSync(join(project.root, path));
  expect(await project.cli(['step-done'])).toMatchObject({ state: 'done' });
  return project;
}

/** Gives the project a remote. The returned function pushes a colleague's commit to it. */
export function addRemote(project) {
  const remote = scratchDir();
  git(remote, 'clone', '-q', '--bare', project.root, '.');
  git(project.root, 'remote', 'add', 'origin', remote);
  git(project.root, 'fetch', '-q', 'origin');
  project.remote = remote;
  return (files, branch = 'main') => {
    const colleague = cloneOf(remote, branch);
    commit(colleague.root, files, 'A colleague’s change');
    git(colleague.root, 'push', '-q');
  };
}

/** Another user's clone, with no key or journal. */
export function cloneOf(remote, branch) {
  const root = scratchDir();
  git(root, 'clone', '-q', '-b', branch, remote, '.');
  git(root, 'config', 'user.name', 'colleague');
  git(root, 'config', 'user.email', 'colleague@example.com');
  return scratchProject({}, root);
}

export function commit(root, files, message) {
  writeFiles(root, files);
  git(root, 'add', '--', ...Object.keys(files));
  git(root, 'commit', '-qm', message, '--', ...Object.keys(files));
}

export function addHook(root, name, script) {
  writeFiles(root, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(root, '.git/hooks', name), 0o755);
}

/** The subject of a commit, then each file with its status letter. */
export function committed(root, revision = 'HEAD') {
  return git(root, 'show', '--format=%s', '--name-status', '--no-renames', revision).split(/\n+/);
}
