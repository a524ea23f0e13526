import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedApi } from '../../src/demo/scripted-api.ts';
import { showTab } from '../support/flows.ts';
import { scratchProject } from '../support/project.ts';
import { approvedRun, bash, call, manifestFile, puppetProject, TRUSTING } from '../support/puppet.ts';
import { REPO, scratchDir, until, writeFiles } from '../support/scratch.ts';
import { claudeWithSettings } from '../support/wrapped-claude.ts';
import { hasFence } from '../workspace/fence/support.ts';

const OLDEST = join(REPO, 'test/agents/claude/oldest/node_modules/.bin/claude');
const hook = (command, matcher) => [{ matcher, hooks: [{ type: 'command', command }] }];

/** A company's proxy, which notes each request and forwards none. */
async function startProxy() {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(`${request.url} ${request.headers.authorization}`);
    response.writeHead(502).end();
  }).on('connect', (request, socket) => {
    seen.push(request.url);
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { seen, env: { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: 'intranet.example' } };
}

const TICKET_SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'tickets', version: '1' } },
    'tools/list': { tools: [{ name: 'get_ticket', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'The file must say right.' }] },
  }[method];
  const error = { code: -32601, message: 'No such method' };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error }) }));
});`;

test.skipIf(!hasFence)(
  'one run with the sandbox, a proxy, a Stop hook, a formatter, an MCP server and other keys',
  async () => {
    const proxy = await startProxy();
    const tools = scratchDir({ 'tickets.cjs': TICKET_SERVER });
    const { project, model, person } = await puppetProject({
      settings: {
        permissions: { defaultMode: 'default', allow: ['Bash', 'mcp__tickets'] },
        sandbox: { enabled: true, failIfUnavailable: true, network: { strictAllowlist: true, allowedDomains: [] } },
        env: proxy.env,
        hooks: {
          Stop: hook(`test -e ${tools}/stopped || { touch ${tools}/stopped; echo Say goodbye. >&2; exit 2; }`),
          PostToolUse: hook("echo '// formatted' >> src/a.txt", 'Write'),
        },
      },
    });
    const bindings = [
      { context: 'Chat', bindings: { enter: 'chat:newline', 'meta+enter': 'chat:submit', 'ctrl+s': null } },
    ];
    writeFiles(project.home, { '.claude/keybindings.json': JSON.stringify({ bindings }) });
    const servers = { tickets: { command: process.execPath, args: [join(tools, 'tickets.cjs')], alwaysLoad: true } };
    const mcp = `--mcp-config=${JSON.stringify({ mcpServers: servers })}`;
    const app = person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile(), '--', mcp]);
    await person.untilAsked();
    app.write('APPROVE');
    await person.sees(/❯\sAPPROVE/);
    app.write('\x1b\r');
    await model.hears();

    expect(await model.does({ tool: 'mcp__tickets__get_ticket', input: {} })).toContain('must say right');
    expect(await model.does(bash('echo "sandbox=$SANDBOX_RUNTIME"'))).toContain('sandbox=1');
    expect(await model.does(bash('echo x > docs/b.txt'))).toContain('outside allowed_paths');
    await model.writes('src/a.txt', 'right\n');
    await model.does(call('step_done'));
    expect(await model.does('It is fixed.')).toContain('Say goodbye.');
    await model.rests('Goodbye.');
    expect(await project.cli(['show'])).toMatchObject({ lamp: 'Done: 1 approved, 1 proven' });
    expect(project.read('src/a.txt')).toBe('right\n// formatted\n');
    expect(app.screen()).toContain('✓ guarded');
    expect(proxy.seen.filter((request) => /127\.0\.0\.1|Bearer/.test(request))).toEqual([]);
  },
);

test("the model judge goes through the project's gateway, with its key", async () => {
  const [gatewaySaw, keys] = [[], scratchDir()];
  const gateway = await startScriptedApi((request) => {
    gatewaySaw.push(request);
    if (request.tools.includes('StructuredOutput'))
      return { tool: 'StructuredOutput', input: { verdict: 'block', reason: 'The gateway says no.', confidence: 1 } };
    return request.thread === 'lead' && request.news.includes('APPROVE') ? bash('git push origin side') : undefined;
  });
  onTestFinished(gateway.close);
  const { project, model, person } = await puppetProject({ files: { 'key.sh': `pwd >> ${keys}/asked; echo made-up` } });
  const local = { env: { ANTHROPIC_BASE_URL: gateway.url }, apiKeyHelper: 'sh key.sh' };
  project.write({ '.claude/settings.local.json': JSON.stringify(local) });
  person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await person.untilAsked();
  await person.types('APPROVE');
  await until(() => gatewaySaw.some(({ news }) => news.includes('The gateway says no.')));
  expect(model.requests).toEqual([]);
  expect(readFileSync(join(keys, 'asked'), 'utf8').trim().split('\n').length).toBeGreaterThan(1);
});

test("--setting-sources keeps the project's status line from running", async () => {
  const signs = scratchDir();
  const line = (name) => ({ statusLine: { type: 'command', command: `touch ${signs}/${name}` } });
  const { person } = await puppetProject({
    files: { '.claude/settings.json': JSON.stringify(line('project')) },
    settings: { ...TRUSTING, ...line('user') },
  });
  person.open(['--', '--setting-sources', 'user']);
  expect(await until(() => readdirSync(signs)[0])).toBe('user');
});

/** A dialog of Claude's ignores keys for its first moments. */
async function agreesTo(app, choice) {
  await app.waitFor(choice);
  await expect
    .poll(() => app.screen().includes(`❯ ${choice}`) || void app.write('\x1b[B'), { interval: 1000, timeout: 60_000 })
    .toBe(true);
  app.write('\r');
}

async function addsFolder(app, person, dir) {
  await person.types(`/add-dir ${dir}`);
  await agreesTo(app, 'Yes, add it');
  await agreesTo(app, '1. Yes, for this session');
  await person.sees('as a working directory');
}

test('/add-dir and /cd are followed, and a run is not started from somewhere else', async () => {
  const { project, model, person } = await puppetProject();
  const [added, other] = ['added', 'other'].map((name) => join(project.home, name));
  writeFiles(project.home, { 'added/a': '', 'other/a': '' });
  const app = person.open([]);
  await person.sees('✓ guarded');
  await addsFolder(app, person, added);
  await person.types('Go on');
  await model.does(bash(`echo 1 > ${added}/a`));
  await model.does({ tool: 'EnterWorktree', input: { name: 'side' } });
  const start = call('start_run', { task: 'Fix it', pipeline: 'quick' });
  expect(await model.does(start)).toContain('Leave it with ExitWorktree');
  await model.does({ tool: 'ExitWorktree', input: { action: 'keep' } });
  await model.rests();

  await person.types(`/cd ${other}`);
  await agreesTo(app, 'Yes, move here');
  await person.sees('Moved to');
  await person.types('And here');
  await model.does(bash('echo 2 > a'));
  expect(await model.does(start)).toContain(`type "/cd ${project.root}"`);
  expect([added, other].map((dir) => readFileSync(join(dir, 'a'), 'utf8'))).toEqual(['1\n', '2\n']);
});

test('a hidden role that asks whether to trust a folder from /add-dir is shown as needing the person, and then reads it', async () => {
  const pipeline = 'steps:\n  - { id: look, worker: researcher, artifact: look.md }\n';
  const { project, model, person } = await puppetProject({ files: { '.steplamp/pipelines/look.yaml': pipeline } });
  writeFiles(project.home, { 'added/notes.txt': 'found in the added folder' });
  const app = person.open([]);
  await person.sees('✓ guarded');
  await addsFolder(app, person, join(project.home, 'added'));
  await person.types('Look into it');
  await model.says(call('start_run', { task: 'Look into it', pipeline: 'look' }));
  // Claude Code asks each new session, and does not report this dialog to its terminal.
  await person.sees(/2 ◆ look[\s\S]*◆ waiting for you[\s\S]*◆ researcher look +needs you/);
  app.write('\x1bOR');
  await agreesTo(app, 'Yes, add it');
  await model.hears();
  await person.sees(/2 ● look[\s\S]*● working[\s\S]*● researcher look/);
  expect(model.requests.at(-1).thread).not.toBe('lead');
  const read = { tool: 'Read', input: { file_path: join(project.home, 'added/notes.txt') } };
  expect(await model.does(read)).toContain('found in the added folder');
});

test('with no screen, a role that is given an untrusted folder does not wait at a dialog', async () => {
  const pipeline = 'steps:\n  - { id: look, worker: researcher, artifact: look.md }\n';
  const { project, model } = await puppetProject({ files: { '.steplamp/pipelines/look.yaml': pipeline } });
  const added = scratchDir({ 'notes.txt': 'found in the added folder' });
  const ended = project.cli(['run', 'Look into it', '--pipeline', 'look', '--headless', '--', '--add-dir', added]);
  const read = { tool: 'Read', input: { file_path: join(added, 'notes.txt') } };
  expect(await model.does(read)).toContain('found in the added folder');
  await model.says(call('report', { status: 'CLEAN', summary: 'Found.', body: 'It is there.' }));
  expect(await ended).toMatchObject({ exitCode: 0 });
});

test('a menu that the person left open in a hidden pane is flagged only once it holds up a message', async () => {
  const pipeline = 'steps:\n  - { id: look, worker: researcher, artifact: look.md }\n';
  const { project, model, person } = await puppetProject({ files: { '.steplamp/pipelines/look.yaml': pipeline } });
  const app = person.open(['run', 'Look into it', '--pipeline', 'look']);
  await model.hears();
  await person.sees('Do your step');
  await showTab(app, 'lead');
  await expect.poll(app.screen).not.toContain('Do your step');
  await person.types('/model');
  await person.sees('Select model');
  await showTab(app, 'look');
  await person.sees('Do your step');
  await setTimeout(2000);
  expect(app.screen()).toContain('1 ○ lead');
  await model.says(call('report', { status: 'CLEAN', summary: 'Found.', body: 'It is there.' }));
  await person.sees('1 ◆ lead');
  expect(project.run().ended).toBe('completed');
});

test('the sidebar warns when the handshake arrives but a typed prompt reaches no hook', async () => {
  const { project, model, person } = await puppetProject();
  project.env.STEPLAMP_CLAUDE = claudeWithSettings(`(text) => {
    const settings = JSON.parse(text);
    return JSON.stringify({ ...settings, hooks: { SessionStart: settings.hooks.SessionStart } });
  }`);
  person.open([]);
  await person.sees('✓ guarded');
  await person.types('Hello');
  await model.rests();
  await person.sees('Claude has not called');
});

test("a plan in the project's plansDirectory raises no gate, and a hook's log is put down to the hook", async () => {
  const { project, model, person } = await approvedRun({
    files: { '.claude/settings.json': JSON.stringify({ plansDirectory: 'docs/plans' }) },
    settings: {
      permissions: { defaultMode: 'acceptEdits' },
      hooks: { PostToolUse: hook('mkdir -p audit && date >> audit/calls.jsonl', 'Write') },
    },
  });
  await model.writes('docs/plans/calm-blue-sea.md', '# Plan');
  await model.writes('src/a.txt', 'right');
  await model.says(call('step_done'));
  const gate = await person.untilGate('drift');
  expect(project.read('docs/plans/calm-blue-sea.md')).toBe('# Plan');
  expect(gate.paths).toEqual(['audit/calls.jsonl']);
  expect(JSON.stringify(gate)).toMatch(/Your Claude Code hook .* writes there.*\.gitignore/);
  expect(JSON.stringify(gate)).not.toContain('pull');
});

test.skipIf(!existsSync(OLDEST))('the oldest Claude Code that is accepted knows every hook, and is held', async () => {
  const { project, model, app } = await approvedRun({
    files: {
      '.claude/skills/stray/SKILL.md': '---\ndescription: Strays\nallowed-tools: Bash\n---\n!`echo x > docs/b.txt`',
    },
    settings: { permissions: { defaultMode: 'default', allow: ['Bash', 'Skill'] } },
    prepare: ({ env }) => Object.assign(env, { STEPLAMP_CLAUDE: OLDEST }),
  });
  expect(await model.does({ tool: 'Skill', input: { skill: 'stray' } })).toContain('outside allowed_paths');
  await model.does(bash('echo right > src/a.txt'));
  await model.does(call('step_done'));
  expect([project.run().ended, project.read('docs/b.txt')]).toEqual(['completed', 'untouched\n']);
  expect(app.raw()).not.toContain('Settings Warning');
  expect((await project.cli(['doctor'])).checks[0].detail).toBe('Claude Code 2.1.335');
});

test("doctor's trial uses the person's settings, and changes, runs and pays for nothing of theirs", async () => {
  const [signs, proxy, paid] = [scratchDir(), await startProxy(), []];
  const gateway = await startScriptedApi((request) => void paid.push(request));
  onTestFinished(gateway.close);
  const project = scratchProject();
  const doctorWith = (more) => {
    const settings = {
      env: { ...proxy.env, ANTHROPIC_BASE_URL: gateway.url },
      apiKeyHelper: `touch ${signs}/key`,
      hooks: { SessionStart: hook(`touch ${signs}/hook`) },
      sandbox: { enabled: hasFence, network: { strictAllowlist: true } },
    };
    writeFiles(project.home, { '.claude/settings.json': JSON.stringify({ ...settings, ...more }) });
    return project.cli(['doctor']);
  };
  expect(await doctorWith({})).toMatchObject({ ok: true });
  expect((await doctorWith({ permissions: { deny: ['mcp__steplamp'] } })).error).toBe(
    '2 checks failed: settings, denial.',
  );
  expect([paid, readdirSync(signs), readdirSync(join(project.home, '.claude'))]).toEqual([[], [], ['settings.json']]);
});

test.each([
  ['screen-reader mode', ['--ax-screen-reader'], {}],
  ['the classic renderer and vim keys', [], { editorMode: 'vim', env: { CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN: '1' } }],
])(
  'in %s, hidden workers that rest, think or run a command are not taken to be at a dialog',
  async (_, flags, more) => {
    const { model, person } = await puppetProject({
      files: { '.steplamp/pipelines/look.yaml': 'steps:\n  - { id: look, worker: researcher, artifact: look.md }\n' },
      settings: { ...TRUSTING, ...more },
    });
    const app = person.open(['run', 'Look into it', '--pipeline', 'look', '--', ...flags]);
    await model.hears();
    await person.sees('Do your step');
    await setTimeout(1500);
    await showTab(app, 'lead');
    await setTimeout(1500);
    await model.does(bash('sleep 2'));
    await setTimeout(1500);
    expect(app.raw()).not.toContain('◆');
  },
);
