import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findObstacles } from '../../src/agents/claude/obstacles.ts';
import { settingsLayers } from '../../src/agents/claude/settings-layers.ts';
import { checkTerminal } from '../../src/doctor/machine.ts';
import { checkMods, checkSettings } from '../../src/doctor/settings.ts';
import { chooseKeys } from '../../src/terminal/input/key-choice.ts';
import { scratchDir } from '../support/scratch.ts';

const MOD = { id: 'yes@market', path: '/plugins/yes' };
const linesOf = (results) => [results].flat().map(({ status, detail }) => `${status}: ${detail}`);

test.each([
  ['managed-settings.json', { disableAllHooks: true }, /^failed.*disableAllHooks/],
  ['managed-settings.json', { allowManagedHooksOnly: true }, /^failed.*allowManagedHooksOnly/],
  ['managed-settings.json', { env: { CLAUDE_CODE_SIMPLE: '1' } }, /^failed.*CLAUDE_CODE_SIMPLE/],
  ['managed-settings.json', { enabledPlugins: { [MOD.id]: true } }, /^failed.*yes@market/],
  ['managed-settings.d/10-hooks.json', { allowManagedHooksOnly: true }, /^failed.*10-hooks\.json/],
  ['managed-settings.json', { disableAllHooks: false, env: { CLAUDE_CODE_SAFE_MODE: '0' } }, /^ok/],
  ['managed-settings.json', { allowedMcpServers: [{ serverName: 'jira' }] }, /^failed.*allowedMcpServers/],
  ['managed-settings.json', { allowedMcpServers: [{ serverName: 'steplamp' }] }, /^ok/],
  ['managed-settings.json', { allowedMcpServers: [{ serverUrl: 'http://127.0.0.1:*/*' }] }, /^ok/],
  ['managed-settings.json', { strictPluginOnlyCustomization: ['skills'] }, /^ok/],
  ['managed-settings.json', { env: { http_proxy: 'http://proxy', no_proxy: 'corp' } }, /^failed.*no_proxy/],
  ['remote-settings.json', { disableSideloadFlags: true }, /^failed.*remote-settings.*disableSideloadFlags/],
  ['policy.plist', { allowManagedHooksOnly: true }, /^failed.*policy\.plist/],
  ['settings.json', { permissions: { deny: ['mcp__*'] } }, /^failed.*permissions\.deny/],
  ['settings.json', { deniedMcpServers: [{ serverName: 'steplamp' }] }, /^failed.*deniedMcpServers/],
  ['settings.json', { allowManagedHooksOnly: true, enabledPlugins: { [MOD.id]: true } }, /^ok/],
  ['settings.json', { env: { CLAUDE_CODE_SAFE_MODE: 'true' } }, /^warning.*overrides/],
])('%s with %j', (name, settings, expected) => {
  const dir = scratchDir({ [name]: `\ufeff${JSON.stringify(settings)}\r\n` });
  // Stands in for the Mac's converter, whose last argument is the file.
  writeFileSync(join(dir, 'plutil'), '#!/bin/sh\ncat "$5"', { mode: 0o755 });
  const env = { CLAUDE_CONFIG_DIR: dir, PATH: `${dir}:${process.env.PATH}` };
  const layers = settingsLayers(dir, env, undefined, { dir, plists: [join(dir, 'policy.plist')] });
  expect(linesOf(checkSettings(layers, findObstacles(layers, env, dir), [MOD]))).toEqual([
    expect.stringMatching(expected),
  ]);
});

test('tells a mod that is kept out from one that is allowed', () => {
  expect(checkMods([MOD], [])[0].detail).toContain('starts Claude without it');
  expect(checkMods([MOD], [MOD.id])[0].detail).toContain('is allowed');
});

test.each([
  [{}, {}, 108, [/^ok.*\^\\ halts/]],
  [{ TERM_PROGRAM: 'vscode' }, {}, 108, [/^ok.*F12 halts/]],
  [{ TMUX: 'x' }, { halt: ['ctrl+b'] }, 108, [/^ok/, /^warning.*halt key, ctrl\+b/]],
  [{}, {}, 107, [/^ok/, /^warning.*does not fit/]],
  [{ LC_ALL: 'C' }, {}, 108, [/^ok/, /^warning.*UTF-8/]],
  [{ TERM: 'dumb' }, {}, 108, [/^failed/]],
])('a terminal with %j, keys %j and %i columns', (env, keys, columns, expected) => {
  const results = checkTerminal({ TERM: 'xterm', LANG: 'en_GB.utf8', ...env }, chooseKeys(keys), { columns, rows: 30 });
  expect(linesOf(results)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
