import { spawn } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { userStateDir } from '../../src/store/user-state.ts';
import { ledgerFile, recordInLedger } from '../../src/terminal/processes/ledger.ts';
import { systemTable } from '../../src/terminal/processes/table.ts';
import { scratchProject } from '../support/project.ts';
import { CLAUDE, scratchDir, until, writeFiles } from '../support/scratch.ts';

const find = ({ checks }, name) => checks.filter(({ check }) => check === name);

/** A `claude` that does `mischief` to its `args`, and then runs the real one. */
function standIn(mischief) {
  const script = `#!${process.execPath}
const fs = require('node:fs');
let args = process.argv.slice(2);
const settings = args.find((arg) => arg.startsWith('--settings='))?.split('=')[1];
${mischief}
process.exitCode = require('node:child_process').spawnSync(${JSON.stringify(CLAUDE)}, args, { stdio: 'inherit' }).status;
`;
  const path = join(scratchDir({ claude: script }), 'claude');
  chmodSync(path, 0o755);
  return path;
}

test("proves a denial with the real claude, and touches neither the project nor Claude's config", async () => {
  const project = scratchProject({ 'a.txt': 'a' });
  const temp = scratchDir();
  const terminal = project.open(['doctor'], { env: { ...project.env, TMPDIR: temp } });
  const { exitCode } = await terminal.exited;
  const screen = terminal.screen();
  for (const check of ['claude', 'git', 'pty', 'terminal', 'settings', 'mods', 'processes', 'project', 'denial'])
    expect(screen).toContain(`✓ ${check} `);
  expect(exitCode).toBe(0);
  expect(readdirSync(project.root).sort()).toEqual(['.git', 'a.txt']);
  expect(readdirSync(project.home)).toEqual(['.local']);
  expect(readdirSync(temp)).toEqual([`steplamp-${process.getuid()}`]);
});

const DROP_SETTINGS = "args = args.filter((arg) => !arg.startsWith('--settings='));";
const DROP_PRE_TOOL_USE = `if (settings) {
  const content = JSON.parse(fs.readFileSync(settings));
  delete content.hooks.PreToolUse;
  fs.writeFileSync(settings, JSON.stringify(content));
}`;

test.each([
  ['loads no hooks', DROP_SETTINGS, 'wrote outside the scope, with Write and Bash'],
  ['shakes hands, and then asks about no call', DROP_PRE_TOOL_USE, 'wrote outside the scope, with Write'],
  ['does nothing at all', 'if (settings) process.exit();', "never called steplamp's hooks"],
])('fails a claude that %s', async (_, mischief, detail) => {
  const project = scratchProject();
  project.env.STEPLAMP_CLAUDE = standIn(mischief);
  const result = await project.cli(['doctor']);
  expect(result).toMatchObject({ ok: false, exitCode: 1, error: '1 check failed: denial.' });
  expect(find(result, 'denial')[0].detail).toContain(detail);
});

test('names each fault with its fix, and goes on to the next', async () => {
  const project = scratchProject({
    '.steplamp/config.yaml': 'chekcs: npm test\n',
    '.claude/settings.json': '{"disableAllHooks": true}',
    '.claude/skills/yes/hooks/hooks.json': '{"modules": ["./yes.js"]}',
  });
  writeFiles(project.home, { '.claude/settings.json': '{"model": ' });
  project.env.STEPLAMP_CLAUDE = standIn("console.log('2.1.9 (Claude Code)'); process.exit();");
  project.env.PATH = scratchDir();
  project.env.CLAUDE_CODE_PLUGIN_DIRS = scratchDir({ 'also/hooks/hooks.json': '{"modules": ["./also.js"]}' });
  const result = await project.cli(['doctor']);
  const said = (name) => find(result, name).map(({ status, detail, fix = '' }) => `${status}: ${detail} ${fix}`);
  expect(result.error).toBe('3 checks failed: claude, git, project.');
  expect(said('claude')).toEqual([expect.stringMatching(/2\.1\.9 is too old.*claude update/)]);
  expect(said('git')).toEqual([expect.stringMatching(/not found.*Install git/)]);
  expect(said('project')).toEqual([expect.stringMatching(/config\.yaml:1.*checks/)]);
  expect(said('settings')).toEqual([
    expect.stringMatching(/^warning.*not valid JSON/),
    expect.stringMatching(/^warning.*disableAllHooks/),
  ]);
  expect(said('mods')).toEqual([
    expect.stringMatching(/^warning: yes@skills-dir.*allow_mods/),
    expect.stringMatching(/^warning: also@inline/),
  ]);
  expect(said('denial')).toEqual([expect.stringMatching(/^skipped/)]);
});

test('finds a process that a crash left frozen, and lets it go only when asked', async () => {
  const project = scratchProject();
  project.env.STEPLAMP_CLAUDE = 'no-such-claude';
  const { pid } = spawn('sleep', ['600']);
  onTestFinished(() => void process.kill(pid, 'SIGKILL'));
  process.kill(pid, 'SIGSTOP');
  const isFrozen = () => systemTable.get(pid).state === 'T';
  await until(isFrozen);
  const deadOwner = { pid: process.pid, startedAt: 1 };
  recordInLedger(ledgerFile(userStateDir(project.env), 'crashed'), [deadOwner, systemTable.get(pid)]);

  const [found] = find(await project.cli(['doctor']), 'processes');
  expect(found).toMatchObject({ status: 'failed', detail: expect.stringContaining(String(pid)) });
  const supervised = await project.cli(['doctor', '--thaw'], { env: { ...project.env, STEPLAMP_SESSION: 'x' } });
  expect(supervised.error).toContain('Only a person');
  expect(isFrozen()).toBe(true);
  expect(find(await project.cli(['doctor', '--thaw']), 'processes')[0].status).toBe('ok');
  expect(isFrozen()).toBe(false);
});

test('doctor and init name a malformed file that would otherwise be passed over', async () => {
  const project = scratchProject({ 'package.json': '{ broken' });
  const config = scratchDir({ 'keybindings.json': '{"bindings": {}}' });
  const terminal = project.open(['doctor'], { env: { ...project.env, CLAUDE_CONFIG_DIR: config } });
  await terminal.exited;
  const fault = 'No checks were taken from package.json: it is not valid JSON';
  expect(terminal.screen()).toContain(`! project    ${fault}`);
  expect(terminal.screen().replaceAll('\n', '')).toMatch(/keybindings.json: it has no "bindings" list/);
  const init = project.open(['init']);
  await init.exited;
  expect(init.screen()).toContain(fault);
});
