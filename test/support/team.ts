import { join } from 'node:path';
import { allMet, noFindings, pipelineProject, read, report, write } from './flows.ts';
import { REPO } from './scratch.ts';

export const fileOf = (name) => `packages/${name}/index.cjs`;
export const built = (name) => `module.exports = '${name} is built';\n`;
export const building = (name) => [read(fileOf(name)), write(fileOf(name), built(name)), report(`Built ${name}.`)];

const NAMES = ['one', 'two', 'three'];

export const TASKS = NAMES.map((name, index) => ({
  id: `T${index + 1}`,
  title: `Build ${name}`,
  owns: [`packages/${name}`],
  proof: `pnpm --filter ${name} test`,
  criteria: [`${name} is built`],
}));

function member(name, test, dependencies = {}) {
  return {
    [`packages/${name}/package.json`]: JSON.stringify({ name, scripts: { test: 'node check.cjs' }, dependencies }),
    [fileOf(name)]: "module.exports = 'not yet';\n",
    [`packages/${name}/check.cjs`]: test,
  };
}

/** `app` depends on `one`. */
const WORKSPACE = Object.assign(
  { 'pnpm-workspace.yaml': 'packages:\n  - packages/*\n', '.gitignore': 'node_modules\n' },
  ...NAMES.map((name) => member(name, `require('assert').equal(require('./index.cjs'), '${name} is built');\n`)),
  member('app', "require('../one/index.cjs');\n", { one: 'workspace:*' }),
);

/** The stages before the manifest, which most tests can do without. */
export const FRONT = ['clarify', 'explore', 'requirements', 'research', 'refine'];

const said = [report('Settled.')];

/** A pnpm workspace, and a team that builds three of its packages unless `scenes` say otherwise. */
export async function teamProject(scenes, { tasks = TASKS, files = {}, without = FRONT, ...options } = {}) {
  const manifest = { goal: 'Three packages are built', allowed_paths: ['packages/'], checks: ['pnpm -r test'] };
  const perTask = tasks.flatMap(({ id }, index) => [
    [`${id} build`, building(NAMES[index])],
    [`${id} spec review`, [allMet({ 'It is built': `${fileOf(NAMES[index])}:1` })]],
    [`${id} quality review`, [noFindings('Fine.')]],
  ]);
  // The packages that have no task pass their tests already.
  const ready = Object.fromEntries(NAMES.slice(tasks.length).map((name) => [fileOf(name), built(name)]));
  const project = await pipelineProject(
    {
      ...Object.fromEntries(['clarify', 'requirements', 'research', 'refine', 'finish'].map((title) => [title, said])),
      explore: [report('One way.', { options: ['This way'], question: { text: 'Which way?', recommended: 'This' } })],
      manifest: [report('The packages.', { manifest })],
      'design and tasks': [report('One task a package.', { tasks })],
      'review plan': [noFindings('It holds.')],
      ...Object.fromEntries(perTask),
      verify: [allMet({ 'They are built': `${fileOf('one')}:1` })],
      ...scenes,
    },
    {
      files: {
        ...WORKSPACE,
        ...ready,
        '.steplamp/pipelines/team.yaml': `extends: team\nwithout: [${without}]\n`,
        ...files,
      },
      ...options,
    },
  );
  Object.assign(project.env, {
    PATH: `${join(REPO, 'node_modules/.bin')}:${project.env.PATH}`,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  });
  return project;
}
