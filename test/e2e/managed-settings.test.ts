import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { withManaged } from '../support/managed.ts';
import { puppetProject } from '../support/puppet.ts';
import { STEPLAMP } from '../support/scratch.ts';
import { openTerminal } from '../support/terminal.ts';
import { hasFence } from '../workspace/fence/support.ts';

const policy = (settings) => ({ 'managed-settings.json': settings });

async function underPolicy(files) {
  const scene = await puppetProject();
  const { root: cwd, env } = scene.project;
  const [program, ...args] = [...withManaged(files), process.execPath, STEPLAMP];
  const doctor = async () =>
    JSON.parse((await execa(program, [...args, 'doctor'], { cwd, env, extendEnv: false, reject: false })).stdout);
  return { ...scene, doctor, open: () => openTerminal([program, ...args], { cwd, env, columns: 200 }) };
}

/** The sidebar's text, whichever way it is wrapped. */
const sidebarOf = (app) =>
  app
    .screen()
    .split('\n')
    .map((line) => line.split('│').at(-1))
    .join('')
    .replace(/\s/g, '');

describe.skipIf(!hasFence)('managed settings', () => {
  test.each([
    ['allowedMcpServers', policy({ allowedMcpServers: [{ serverName: 'jira' }] })],
    ['strictPluginOnlyCustomization', policy({ strictPluginOnlyCustomization: true })],
  ])('with %s, the sidebar and doctor name the setting, and neither says that all is well', async (name, files) => {
    const { doctor, open } = await underPolicy(files);
    const app = open();
    await app.waitFor('not guarded');
    await expect.poll(() => sidebarOf(app)).toContain(`managed-settings.jsonsets${name}`);
    expect(app.raw()).not.toMatch(/✓(?:\x1b\[[\d;]*m| )*guarded/);
    const { error, checks } = await doctor();
    expect(error).toBe('2 checks failed: settings, denial.');
    expect(checks.find(({ check }) => check === 'settings')).toMatchObject({
      detail: expect.stringContaining(name),
      fix: expect.stringContaining('Ask whoever manages this machine'),
    });
  });

  test.each([
    ['disableSideloadFlags', policy({ disableSideloadFlags: true })],
    ['managed-mcp.json', { 'managed-mcp.json': { mcpServers: {} } }],
  ])('%s ends the launch, and is named then and by doctor', async (name, files) => {
    const { doctor, open } = await underPolicy(files);
    const app = open();
    expect((await app.exited).exitCode).toBe(1);
    expect(app.screen().replaceAll('\n', '')).toMatch(new RegExp(`${name}.*Ask whoever manages`));
    expect((await doctor()).error).toBe('2 checks failed: settings, denial.');
  });

  test.each([
    ['a drop-in lists the addresses of hooks', { 'managed-settings.d/10.json': { allowedHttpHookUrls: [] } }],
    ['steplamp is among the allowed servers', policy({ allowedMcpServers: [{ serverName: 'steplamp' }] })],
    ['its address is', policy({ allowedMcpServers: [{ serverUrl: 'http://127.0.0.1:*/*' }] })],
    [
      "only they may list the sandbox's domains",
      policy({ sandbox: { enabled: true, network: { allowManagedDomainsOnly: true, allowedDomains: [] } } }),
    ],
  ])('all works where %s', async (_, files) => {
    const { error, checks } = await (await underPolicy(files)).doctor();
    expect(error, JSON.stringify(checks)).toBeUndefined();
    expect(checks.at(-1)).toMatchObject({ check: 'denial', status: 'ok' });
  });

  test('doctor sends nothing to a gateway that it cannot replace', async () => {
    const scene = await puppetProject();
    const { doctor } = await underPolicy(policy({ env: { ANTHROPIC_BASE_URL: scene.project.env.ANTHROPIC_BASE_URL } }));
    expect((await doctor()).checks.at(-1)).toMatchObject({ check: 'denial', status: 'skipped' });
    expect(scene.model.requests).toEqual([]);
  });
});
