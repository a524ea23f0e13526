import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratchEnvironment } from '../../src/demo/scratch-claude.ts';
import { startScriptedApi } from '../../src/demo/scripted-api.ts';
import { asTyped } from '../../src/terminal/input/claude-box.ts';
import { isAlive } from '../../src/terminal/processes/table.ts';
import { CLAUDE, scratchDir, until, writeFiles } from '../support/scratch.ts';
import { isStopped, launchApp, sizeOf } from './support.ts';

const INLINE = { CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN: '1' };

/** The real claude in the pane. A hook records each prompt exactly as it was submitted. */
async function launchClaude({ replies = [], env = {}, settings = {}, files = {}, keys, ...options } = {}) {
  const home = scratchDir();
  const project = scratchDir(files);
  const requests = [];
  const api = await startScriptedApi((request) => {
    if (request.thread !== 'lead') return undefined;
    requests.push(request.news);
    return replies.shift();
  });
  onTestFinished(api.close);
  const environment = { ...scratchEnvironment({ home, project, apiUrl: api.url }), ...env };
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: '(cat; echo) >> ~/prompts' }] }] };
  writeFiles(home, { prompts: '', '.claude/settings.json': JSON.stringify({ hooks, ...settings }) });
  if (keys)
    writeFiles(home, {
      '.claude/keybindings.json': JSON.stringify({ bindings: [{ context: 'Chat', bindings: keys }] }),
    });
  const argv = [CLAUDE, '--permission-mode', 'manual'];
  const app = launchApp({ argv, cwd: project, env: environment, columns: 140, rows: 40, ...options });
  const prompts = () =>
    readFileSync(join(home, 'prompts'), 'utf8')
      .split('\n')
      .filter((line) => line.endsWith('}'))
      .map((line) => JSON.parse(line).prompt);
  const tryToType = (message) => app.call(`host.type(${JSON.stringify(message)})`);
  return {
    ...app,
    project,
    requests,
    prompts,
    tryToType,
    type: (message) => until(() => tryToType(message), app.screen),
    waitForPrompts: (count) => until(() => prompts().length >= count && prompts(), app.screen),
    waitForActivity: (activity) => until(() => app.events('activity').at(-1) === activity, app.screen),
  };
}

async function openClaude(options) {
  const claude = await launchClaude(options);
  await claude.waitFor('❯');
  await claude.waitForActivity('idle');
  return claude;
}

/** Whether `type` keeps refusing for well beyond the pause that it leaves after a key. */
async function refusesToType(claude) {
  for (const end = Date.now() + 1000; Date.now() < end; ) if (await claude.tryToType('APPROVE')) return false;
  return true;
}

describe.each([
  ['fullscreen', {}],
  ['inline', INLINE],
])('the %s renderer', (_, env) => {
  test('complaint 11: a message offered from the very start arrives whole and once, and a draft survives', async () => {
    const claude = await launchClaude({ env, replies: ['First answer.', 'Second answer.'] });
    await claude.waitFor('has focus');
    await claude.type('APPROVE: first line\nsecond line');
    await claude.waitFor('First answer.');
    claude.write('half typed');
    await claude.waitFor(/❯\shalf typed/);
    await claude.type('REVISE: again');
    await claude.waitFor(/Second answer\..*❯\shalf typed/s);
    claude.write(' and finished\r');
    expect(await claude.waitForPrompts(3)).toEqual([
      'APPROVE: first line\nsecond line',
      'REVISE: again',
      'half typed and finished',
    ]);
    expect(claude.events('typed').map(({ text }) => text)).toEqual(['half typed and finished']);
  });

  test('complaint 1: Shift+Enter is a newline in both encodings, and such a draft survives too', async () => {
    const claude = await openClaude({ env });
    for (const keys of ['one', '\x1b[13;2u', 'two', '\x1b[27;2;13~', '你好']) claude.write(keys);
    await claude.waitFor(/❯\sone.*\n {2}two.*\n {2}你好/);
    await claude.type('APPROVE');
    await claude.waitFor(/Done\..*❯\sone/s);
    claude.write('\r');
    expect(await claude.waitForPrompts(2)).toEqual(['APPROVE', 'one\ntwo\n你好']);
  });
});

test('with submit and stash rebound, a message arrives, the draft survives, and what the person sends counts', async () => {
  const keys = {
    enter: 'chat:newline',
    'meta+enter': 'chat:submit',
    'ctrl+x enter': null,
    'ctrl+s': 'chat:submit',
    'ctrl+x ctrl+j': 'chat:stash',
    'ctrl+j': 'chat:submit',
  };
  const claude = await openClaude({ keys });
  claude.write('half a thought');
  await claude.waitFor('half a thought');
  await claude.type('REVISE: one\ntwo');
  await claude.waitFor(/Done\..*❯\shalf a thought/s);
  claude.write('\x15');
  claude.write('APPROVE');
  await claude.waitFor(/❯\sAPPROVE/);
  claude.write('\x1b\r');
  expect(await claude.waitForPrompts(2)).toEqual(['REVISE: one\ntwo', 'APPROVE']);
  expect(claude.events('typed').map(({ text }) => text)).toEqual(['APPROVE']);
});

test('in screen-reader mode a message arrives and a draft survives, and nothing is typed into a shell line or a search', async () => {
  const claude = await launchClaude({
    settings: { axScreenReader: true },
    replies: ['First answer.', 'Second answer.'],
  });
  await claude.waitFor('has focus');
  await claude.type('go');
  await claude.waitFor('First answer.');
  claude.write('one\x1b[13;2utwo');
  await claude.waitFor(/\$\s+one.*\ntwo/);
  await claude.type('APPROVE');
  await claude.waitFor(/Second answer\..*\$\s+one/s);
  claude.write('\r');
  expect(await claude.waitForPrompts(3)).toEqual(['go', 'APPROVE', 'one\ntwo']);
  await claude.waitFor('Done.');
  for (const [keys, sign] of [
    ['!', 'shell mode'],
    ['\x7f', /^(?![\s\S]*shell mode)/],
    ['\x12', 'search prompts'],
  ]) {
    claude.write(keys);
    await claude.waitFor(sign);
    if (typeof sign === 'string') expect(await refusesToType(claude)).toBe(true);
  }
});

test('the halt finds a script that Claude detached with no environment, and the person’s own env file still runs', async () => {
  const own = join(scratchDir({ 'env.sh': 'export FROM_OWN=yes\n' }), 'env.sh');
  const command = 'echo $FROM_OWN > own; env -i nohup /bin/sh loop.sh >/dev/null 2>&1 &';
  const claude = await openClaude({
    env: { CLAUDE_ENV_FILE: own },
    files: { 'loop.sh': 'echo $$ > pid; while :; do /bin/sleep 0.05; done', 'start.sh': command },
    replies: [{ tool: 'Bash', input: { command: 'sh start.sh' } }],
    settings: { permissions: { allow: ['Bash'] } },
  });
  await claude.type('go');
  await claude.waitFor('Done.');
  await until(() => sizeOf(join(claude.project, 'pid')));
  const pid = Number(readFileSync(join(claude.project, 'pid'), 'utf8'));
  expect(readFileSync(join(claude.project, 'own'), 'utf8')).toBe('yes\n');
  claude.write('\x1c');
  await until(() => isStopped(pid));
  await claude.call('host.quit(0)');
  await until(() => !isAlive(pid));
});

test('a typed message stays text', async () => {
  const claude = await openClaude({ files: { 'secret.txt': 'FILE CONTENTS', 'shot.png': 'not a picture' } });
  const messages = [
    '!touch made',
    '  /clear',
    'REVISE: see @secret.txt and (@secret.txt), or @"secret.txt", and mail a@example.com',
    'REVISE: \x1b[201~\r!touch made\x03\tend \\',
    `REVISE: look at\n${claude.project}/shot.png\nor ${claude.project}/shot.png /tmp/x.JPG... ok`,
    `REVISE: ${'a long note with 🚀 in it, '.repeat(150)}end\n\n1\n2\n3\n4\n5\n6`,
  ];
  for (const [index, message] of messages.entries()) {
    await claude.type(message);
    await until(() => claude.requests.length > index, claude.screen);
    await claude.waitForActivity('idle');
  }
  expect(claude.prompts()).toEqual(messages.map(asTyped));
  expect(claude.requests.join()).not.toMatch(/FILE CONTENTS|pasted_content/);
  expect(existsSync(join(claude.project, 'made'))).toBe(false);
});

test.each([
  ['shell mode', '!', /shell mode|bash mode/],
  ['the transcript view', '\x0f', /transcript/i],
  ['history search', '\x12', /search/i],
  ['the model picker', '/model\r', /Select model/],
])('nothing is typed into %s', async (_, keys, sign) => {
  const claude = await openClaude();
  claude.write(keys);
  await claude.waitFor(sign);
  expect(await refusesToType(claude)).toBe(true);
});

test.each([{}, INLINE])("the person's own stash is never sent or overwritten, with %j", async (env) => {
  const claude = await openClaude({ env });
  claude.write('put aside');
  await claude.waitFor('put aside');
  claude.write('\x13');
  await claude.waitFor(/stashed/i);
  claude.write('draft');
  await claude.waitFor(/❯\sdraft/);
  expect(await refusesToType(claude)).toBe(true);
  claude.write('\x15');
  await claude.type('APPROVE');
  expect(await claude.waitForPrompts(1)).toEqual(['APPROVE']);
  await claude.waitFor(/❯\sput aside/);
});

test('a permission dialog is reported, is never typed into, and its answer does not count as typed text', async () => {
  const claude = await openClaude({ replies: [{ tool: 'Bash', input: { command: 'touch made' } }] });
  await claude.type('go');
  await claude.waitForActivity('blocked');
  expect(await refusesToType(claude)).toBe(true);
  expect(existsSync(join(claude.project, 'made'))).toBe(false);
  claude.write('1');
  await claude.waitFor('Done.');
  claude.write('APPROVE\r');
  expect((await claude.waitForEvents('typed'))[0].text).toBe('APPROVE');
});

describe('while a command runs', () => {
  async function openBusyClaude(settings = {}, keys = undefined) {
    const command = 'echo $$ > pid; while :; do echo . >> count; sleep 0.01; done';
    const claude = await openClaude({
      keys,
      files: { 'count.sh': command },
      replies: [{ tool: 'Bash', input: { command: 'sh count.sh' } }],
      settings: { permissions: { allow: ['Bash'] }, ...settings },
    });
    await claude.type('go');
    const count = () => sizeOf(join(claude.project, 'count'));
    await until(count, claude.screen);
    return { claude, count, pid: Number(readFileSync(join(claude.project, 'pid'), 'utf8')) };
  }

  test('complaint 8: Esc, which fires no Stop hook, is reported as idle', async () => {
    const { claude } = await openBusyClaude();
    await claude.waitForActivity('working');
    claude.write('\x1b');
    await claude.waitForActivity('idle');
  });

  test('a message is queued, and the command is left running', async () => {
    const { claude, pid } = await openBusyClaude();
    await claude.type('REVISE: one');
    await claude.type('REVISE: two');
    expect(await claude.waitForPrompts(3)).toEqual(['go', 'REVISE: one', 'REVISE: two']);
    expect(isAlive(pid)).toBe(true);
  });

  test('complaint 18: after a halt and a release the same command goes on', async () => {
    const { claude, count, pid } = await openBusyClaude();
    claude.write('\x1b[92;5u');
    await until(() => isStopped(pid));
    const atHalt = count();
    expect(await refusesToType(claude)).toBe(true);
    expect(count()).toBe(atHalt);
    await claude.call('host.thaw()');
    await until(() => count() > atHalt);
    expect(claude.screen()).not.toContain('Interrupted');
  });

  test.each([
    ['the usual keys', {}],
    ['vim keys', { editorMode: 'vim' }],
    ['Esc unbound', {}, { escape: null }],
  ])(
    'with %s, cancelTurn ends the turn, the command never writes again, and Claude can be talked to',
    async (_, settings, keys) => {
      const { claude, count, pid } = await openBusyClaude(settings, keys);
      await claude.call('host.freeze()');
      await until(() => isStopped(pid));
      const atHalt = count();
      await claude.call('host.cancelTurn()');
      await claude.waitFor('Interrupted');
      await claude.type('What happened?');
      await claude.waitFor('Done.');
      await claude.call('host.thaw()');
      await until(() => !isAlive(pid));
      expect(count()).toBe(atHalt);
    },
  );
});

test('Ctrl+Z suspends Claude with the app, and it takes keys again after fg', async () => {
  const claude = await launchClaude({ around: () => ['bash', '--norc', '-i'] });
  claude.write(`${claude.command.map((word) => `'${word}'`).join(' ')}\r`);
  await claude.waitForActivity('idle');
  claude.write('\x1a');
  await claude.waitFor('Stopped');
  claude.write('fg\r');
  await claude.waitFor(/❯.*has focus/s);
  claude.write('hello\r');
  expect(await claude.waitForPrompts(1)).toEqual(['hello']);
  expect(claude.screen()).not.toContain('suspended');
  claude.write('\x11');
  await claude.waitFor('sidebar has focus');
});

test("Claude's links, title, extended keys and copying reach a terminal that has them", async () => {
  const claude = await openClaude({
    env: { TERM_PROGRAM: 'ghostty' },
    replies: ['Read [the manual](https://example.com/m).'],
  });
  await claude.type('go');
  const row = (await claude.waitFor('the manual')).split('\n').findIndex((line) => line.includes('the manual')) + 1;
  expect(claude.raw()).toMatch(/\x1b\]8;[^;]*;https:\/\/example\.com\/m\x1b\\/);
  expect(claude.raw()).toMatch(/\x1b\]0;[^\x07]*Claude Code\x07/);
  expect(claude.raw()).toContain('\x1b[>5u');
  await claude.waitForActivity('idle');
  claude.write(`\x1b[<0;3;${row}M\x1b[<32;6;${row}M\x1b[<0;6;${row}m`);
  await until(() => claude.raw().includes(`\x1b]52;c;${btoa('Read')}\x07`), claude.screen);
});
