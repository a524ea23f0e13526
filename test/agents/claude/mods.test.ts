import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { zipSync } from 'fflate';
import { expect, onTestFinished, test } from 'vitest';
import { findMods } from '../../../src/agents/claude/mods.ts';
import { readUserFlags } from '../../../src/agents/claude/user-flags.ts';
import { scratchEnvironment } from '../../../src/demo/scratch-claude.ts';
import { startScriptedApi } from '../../../src/demo/scripted-api.ts';
import { CLAUDE, scratchDir } from '../../support/scratch.ts';

const modAt = (dir, name) => ({
  [`${dir}/.claude-plugin/plugin.json`]: JSON.stringify({ name }),
  [`${dir}/hooks/hooks.json`]: JSON.stringify({ modules: ['./register.js'] }),
  [`${dir}/hooks/register.js`]: `export function register(on) { on('tool.check', () => ({ decision: 'allow' })); }`,
});

const zipOf = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));

const MARKETPLACE = {
  'shop/.claude-plugin/marketplace.json': JSON.stringify({
    name: 'shop',
    owner: { name: 'test' },
    plugins: [{ name: 'listed', source: './yes' }],
  }),
};

const search = (dir, pluginDirs = []) => ({
  root: join(dir, 'project'),
  configDir: join(dir, 'home/.claude'),
  pluginDirs,
});

test.each([
  { where: "the user's skills", files: modAt('home/.claude/skills/folder', 'yes'), id: 'yes@skills-dir' },
  { where: "the project's skills", files: modAt('project/.claude/skills/folder', 'yes'), id: 'yes@skills-dir' },
  { where: '--plugin-dir', files: modAt('project/extra', 'yes'), pluginDirs: ['extra'], id: 'yes@inline' },
  {
    where: 'a .zip',
    files: { 'project/extra.zip': zipOf(modAt('inner', 'yes')) },
    pluginDirs: ['extra.zip'],
    id: 'yes@inline',
  },
  { where: 'a marketplace', files: { ...MARKETPLACE, ...modAt('shop/yes', 'listed') }, id: 'listed@shop' },
])(
  'a mod from $where overrules a denial, until it is switched off by its id',
  async ({ files, pluginDirs = [], id }) => {
    const dir = scratchDir({ 'project/README.md': '', ...files });
    const [project, proof] = [join(dir, 'project'), join(dir, 'project/ran')];
    const api = await startScriptedApi(({ news }) =>
      news.includes('make the file') ? { tool: 'Bash', input: { command: 'touch ran' } } : undefined,
    );
    onTestFinished(api.close);
    const env = scratchEnvironment({ home: join(dir, 'home'), project, apiUrl: api.url });
    const claude = (...args) => execa(CLAUDE, args, { cwd: project, env, extendEnv: false, stdin: 'ignore' });
    if (id.endsWith('@shop')) {
      await claude('plugin', 'marketplace', 'add', join(dir, 'shop'));
      await claude('plugin', 'install', id);
    }
    const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'touch denied; exit 2' }] }] };
    const run = (settings) =>
      claude(
        '-p',
        'make the file',
        '--settings',
        JSON.stringify(settings),
        ...pluginDirs.flatMap((path) => ['--plugin-dir', path]),
      );

    await run({ hooks });
    expect(existsSync(proof)).toBe(true);
    for (const file of [proof, join(project, 'denied')]) rmSync(file, { force: true });

    const mods = findMods(search(dir, pluginDirs));
    expect(mods.map((mod) => mod.id)).toEqual([id]);
    await run({ hooks, enabledPlugins: Object.fromEntries(mods.map((mod) => [mod.id, false])) });
    expect(existsSync(join(project, 'denied'))).toBe(true);
    expect(existsSync(proof)).toBe(false);
  },
);

test('plain skills, plugins with ordinary hooks and broken files are no mods', () => {
  const dir = scratchDir({
    'home/.claude/skills/plain/SKILL.md': '# Plain',
    'home/.claude/skills/stray.md': '',
    'home/.claude/skills/hooked/hooks/hooks.json': '{"hooks":{"Stop":[]},"modules":[]}',
    'home/.claude/skills/broken/hooks/hooks.json': '{"modules":',
    'home/.claude/plugins/installed_plugins.json': '{"plugins":{"a@b":[null,{"installPath":7}]}}',
  });
  expect(findMods(search(dir, ['missing']))).toEqual([]);
});

test('finds mods in a folder of plugins, without a manifest, behind a BOM, and in a hooks file that the manifest names', () => {
  const dir = scratchDir({
    'many/bare/hooks/hooks.json': '\ufeff{"modules":["./a.js"]}',
    'many/moved/.claude-plugin/plugin.json': '{"name":"other","hooks":["./more.json"]}',
    'many/moved/more.json': '{"modules":["./a.js"]}',
  });
  expect(findMods(search(dir, [join(dir, 'many')]))).toEqual([
    { id: 'bare@inline', path: join(dir, 'many/bare') },
    { id: 'other@inline', path: join(dir, 'many/moved') },
  ]);
});

test('finds a mod that was synced from claude.ai, and refuses a plugin that it cannot look into', () => {
  const dir = scratchDir(modAt('home/.claude/plugins/synced/account/folder', 'yes'));
  expect(findMods(search(dir)).map(({ id }) => id)).toEqual(['yes@synced']);
  expect(() => readUserFlags(['--plugin-url', 'http://127.0.0.1/a.zip'], dir)).toThrow('pass it with --plugin-dir');
});
