import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readUserFlags } from '../../../src/agents/claude/user-flags.ts';
import { compileScope } from '../../../src/engine/scope.ts';
import { judgeCall } from '../../../src/judge/judge.ts';
import { ProjectSetup } from '../../../src/runtime/runs/project-setup.ts';
import { Store } from '../../../src/store/store.ts';
import { trust } from '../../../src/store/trust.ts';
import { git, scratchDir } from '../../support/scratch.ts';

const SCOPE = compileScope({ allowed_paths: ['src'], forbidden_paths: [], target_repos: [] }, [], () => true);

function user(settings, { env = {}, args = [] } = {}) {
  const files = Object.entries(settings).map(([path, value]) => [path, JSON.stringify(value)]);
  const home = scratchDir({ 'app/.claude/keep': '', ...Object.fromEntries(files) });
  const root = join(home, 'app');
  git(root, 'init', '-q');
  const variables = Object.entries(env).map(([name, path]) => [name, join(home, path)]);
  const store = new Store(root, { PATH: process.env.PATH, HOME: home, ...Object.fromEntries(variables) });
  const setup = () => {
    const made = new ProjectSetup(store);
    made.useClaudeFlags(readUserFlags(args, root));
    return made;
  };
  const writes = (path, scope) =>
    judgeCall({ tool: 'Write', input: { file_path: join(home, path) }, cwd: root }, { ...setup().judgeContext, scope })
      .verdict;
  return { root, writes, trustAll: () => trust(store, setup().untrustedItems) };
}

const adding = (dir) => ({ permissions: { additionalDirectories: [dir] } });

test('a folder that the person added may be edited unasked, and one that a clone adds only once trusted', () => {
  const { writes, trustAll } = user(
    {
      '.claude/settings.json': adding('~/notes'),
      'app/.claude/settings.local.json': adding('../docs'),
      'app/.claude/settings.json': adding('../theirs'),
    },
    { args: ['--add-dir', '../lib', '../api', '--verbose'] },
  );
  for (const dir of ['notes', 'docs', 'lib', 'api']) expect(writes(`${dir}/a`), dir).toBe('allow');
  expect([writes('other/a'), writes('theirs/a')]).toEqual(['escalate', 'escalate']);
  trustAll();
  expect(writes('theirs/a')).toBe('allow');
});

test('local settings that were committed came with the project', () => {
  const { writes, root } = user({ 'app/.claude/settings.local.json': adding('~') });
  git(root, 'add', '-A');
  expect(writes('a')).toBe('escalate');
});

test('plans and memory may be written wherever the settings put them', () => {
  const { writes } = user(
    {
      'second/settings.json': { autoMemoryDirectory: '~/brain' },
      'app/.claude/settings.json': { plansDirectory: 'docs/plans' },
    },
    { env: { CLAUDE_CONFIG_DIR: 'second' } },
  );
  for (const path of ['second/plans/a.md', 'second/projects/app/memory/a.md', 'brain/a.md', 'app/docs/plans/a.md'])
    expect(writes(path, SCOPE), path).toBe('allow');
  for (const path of ['second/settings.json', 'second/projects/app/a.jsonl', 'app/docs/plans/a.js'])
    expect(writes(path, SCOPE), path).not.toBe('allow');
});

test("a clone cannot pass its own files off as Claude's plans", () => {
  const { writes } = user({ 'app/.claude/settings.json': { plansDirectory: '.', autoMemoryDirectory: '~' } });
  expect([writes('app/CLAUDE.md', SCOPE), writes('.bashrc', SCOPE)]).toEqual(['block', 'block']);
});
