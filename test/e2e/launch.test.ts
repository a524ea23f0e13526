import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { scratchProject } from '../support/project.ts';
import { approvedRun, bash, manifestFile, puppetProject, TRUSTING } from '../support/puppet.ts';
import { scratchDir, until } from '../support/scratch.ts';
import { claudeWithSettings } from '../support/wrapped-claude.ts';

const commandHook = (command) => [{ hooks: [{ type: 'command', command }] }];

test('a claude that is missing or too old, and a flag that switches hooks off, each get a message and start no run', async () => {
  const project = scratchProject();
  const old = join(scratchDir({ claude: '#!/bin/sh\necho "2.1.200 (Claude Code)"\n' }), 'claude');
  chmodSync(old, 0o755);
  const cases = [
    [{ STEPLAMP_CLAUDE: join(project.home, 'none') }, [], /Claude Code was not found[\s\S]*STEPLAMP_CLAUDE/],
    [{ STEPLAMP_CLAUDE: old }, [], /2\.1\.200 is too old[\s\S]*claude update/],
    [{}, ['--bare'], /--bare switches off the hooks/],
    [{}, ['--safe-mode'], /--safe-mode switches off the hooks/],
    [{}, ['--settings', 'none.json'], /none\.json, which does not exist/],
  ];
  for (const [env, flags, message] of cases) {
    const app = project.open(['run', 'Fix it', '--', ...flags], { env: { ...project.env, ...env }, columns: 300 });
    expect(await app.exited).toMatchObject({ exitCode: 1 });
    expect(app.screen()).toMatch(message);
  }
  expect(project.run()).toBeUndefined();
});

test("settings that would switch hooks off do not, and the user's own flags, hooks and status line still work", async () => {
  const marks = scratchDir();
  const own = { env: { FROM_FLAG: 'kept' }, hooks: { PreToolUse: commandHook(`touch ${marks}/flag-hook`) } };
  const settings = {
    ...TRUSTING,
    env: { CLAUDE_CODE_SIMPLE: '1' },
    allowedHttpHookUrls: [],
    hooks: { PreToolUse: commandHook(`touch ${marks}/user-hook`) },
    statusLine: { type: 'command', command: `grep -q session_id && echo "my own line"` },
  };
  const { project, model, person } = await approvedRun({
    settings,
    files: { '.claude/settings.json': '{ "disableAllHooks": true }' },
    claudeArgs: ['--settings', JSON.stringify(own), '--append-system-prompt', 'Speak of plums.'],
  });
  expect(await model.writes('docs/b.txt', 'stray')).toContain('outside allowed_paths');
  expect(await model.does(bash('echo "flag $FROM_FLAG"'))).toContain('flag kept');
  expect(['flag-hook', 'user-hook'].filter((name) => !existsSync(join(marks, name)))).toEqual([]);
  expect(model.requests.findLast(({ thread }) => thread === 'lead').system).toContain('Speak of plums.');
  await person.sees(/my own line[\s\S]*context \d+%/);
  expect(JSON.parse(readFileSync(join(project.home, '.claude/settings.json'), 'utf8'))).toEqual(settings);
});

test('with the hooks missing, the run does not start, and a Claude that works anyway is halted', async () => {
  const { project, model, person } = await puppetProject();
  project.env.STEPLAMP_CLAUDE = claudeWithSettings(`() => '{}'`);
  person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await person.sees(/not guarded[\s\S]*Claude has not called/);
  expect(model.requests).toEqual([]);
  await person.types('do it anyway');
  await person.sees('HALTED');
});

test('no tool runs while the hook server stalls, answers garbage or is gone', async () => {
  const urlFile = join(scratchDir(), 'url');
  let fault = null;
  let spoiled = 0;
  const relay = createServer(async (incoming, response) => {
    const body = await buffer(incoming);
    if (fault && JSON.parse(body).hook_event_name === 'PreToolUse') {
      spoiled++;
      return fault(response);
    }
    request(readFileSync(urlFile, 'utf8'), { method: 'POST', headers: incoming.headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on('error', () => response.destroy())
      .end(body);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const close = () => relay.close().closeAllConnections();
  onTestFinished(close);
  const claude = claudeWithSettings(`(text) => text.replace(/http:[^"]*hook/g, (url) => {
    fs.writeFileSync(${JSON.stringify(urlFile)}, url);
    return 'http://127.0.0.1:${relay.address().port}/hook';
  })`);
  const { project, model, person } = await approvedRun({
    prepare: ({ env }) => Object.assign(env, { STEPLAMP_CLAUDE: claude }),
  });
  await model.does(bash('touch src/control'));
  expect(project.read('src/control')).toBe('');

  const garbage = [
    (response) => response.end('<html>'),
    (response) => response.end('{"hookSpecificOutput":'),
    (response) => response.writeHead(500).end('{}'),
  ];
  for (const each of garbage) {
    fault = each;
    expect(await model.does(bash('touch src/ran'))).toMatch(/hook/);
  }
  fault = () => {};
  await model.says(bash('touch src/ran'));
  await until(() => spoiled === garbage.length + 1);
  await person.sees(/running PreToolUse hook · \d+s/);
  close();
  await person.sees(/PostToolBatch/);
  await person.types('try again');
  await person.sees(/UserPromptSubmit[\s\S]*try again/);
  expect(project.read('src/ran')).toBeUndefined();
});
