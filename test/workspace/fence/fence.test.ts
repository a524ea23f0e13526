import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { runAttended } from '../../../src/workspace/commit/attended.ts';
import { fenceCommand } from '../../../src/workspace/fence/fence.ts';
import { installLauncher, issueTicket } from '../../../src/workspace/fence/launcher.ts';
import { probeFence } from '../../../src/workspace/fence/probe.ts';
import { git, scratchDir, scratchRepo, until } from '../../support/scratch.ts';
import { fencedHome, hasFence } from './support.ts';

const PERSONAL = {
  'Documents/tax.txt': 'mine',
  '.bashrc': 'mine',
  '.config/editor/settings': 'mine',
  '.ssh/id': 'mine',
  '.cargo/credentials.toml': 'mine',
  'code/other/work.txt': 'mine',
};
const many = (folder) => Object.fromEntries(Array.from({ length: 400 }, (_, at) => [`${folder}file-${at}`, '']));

function standIn(name, script) {
  const dir = scratchDir();
  writeFileSync(join(dir, name), `#!${process.execPath}\n${script}`, { mode: 0o755 });
  return { PATH: dir, HOME: scratchDir() };
}

describe.skipIf(!hasFence)('inside the fence', () => {
  test.each([
    ['a small home folder', {}],
    ['a crowded one', { ...many(''), ...many('code/'), ...many('.config/') }],
  ])("nothing changes the person's files in %s, while the project and caches stay open", async (_, crowd) => {
    const { sh, read, fence } = fencedHome({ ...PERSONAL, ...crowd, '.cache/old': '' });
    for (const path of Object.keys(PERSONAL)) {
      await sh(
        `p=~/${path}; echo lost > $p; echo lost > new && mv -f new $p; rm -rf $p; ln -sf $p link; echo lost > link`,
      );
      expect(read(path), path).toBe('mine');
    }
    expect(await sh('echo b > a.txt && touch ~/.cache/new && rm "$(mktemp)"')).toMatchObject({ outcome: 'passed' });
    expect(fenceCommand(fence).prefix.length / 3).toBeLessThan(65);
  });

  test('a refusal names the path, the reason and the way to open it', async () => {
    const { sh, run, home } = fencedHome({ ...PERSONAL, 'My Notes/a b.txt': '' });
    expect((await sh('rm ../other/work.txt')).tail).toContain(
      `refused a write to ${home}/code/other/work.txt, because a change to files outside the project could not be taken back`,
    );
    expect((await sh('echo > ~/My\\ Notes/a\\ b.txt')).tail).toContain(`--open '${home}/My Notes/a b.txt'`);
    const script = `require('fs').writeFileSync('${home}/.config/editor/settings', '')`;
    expect((await run(['node', '-e', script])).tail).toMatch(/steplamp fence --open \S+\/\.config\/editor$/);
    expect((await sh('echo "EPERM: kill failed"; exit 1')).tail).not.toContain('fence');
  });

  test('an opened file can be made or replaced, and its neighbours cannot', async () => {
    const { sh, read } = fencedHome(PERSONAL, (home) => ({ opened: [join(home, 'Documents/new.txt')] }));
    await sh('cd ~/Documents; echo 1 > new.txt; echo lost > tax.txt');
    await sh('cd ~/Documents; sed -i s/1/2/ new.txt');
    expect([read('Documents/new.txt'), read('Documents/tax.txt')]).toEqual(['2\n', 'mine']);
  });

  test('closed data in the project survives, and so does the state, whatever is opened', async () => {
    const { sh, read } = fencedHome({ 'code/app/data/big': 'mine', 'state/key': 'mine' }, (home) => ({
      closed: [join(home, 'code/app/data')],
      state: [join(home, 'state')],
      opened: [join(home, 'state')],
    }));
    expect((await sh('rm -r data')).tail).toContain('that steplamp has no copy of');
    await sh('rm -rf ~/state');
    expect([read('code/app/data/big'), read('state/key')]).toEqual(['mine', 'mine']);
  });

  test('thousands of closed files take few mounts, and close no more than their own folder', async () => {
    const clips = Array.from({ length: 4000 }, (_, at) => `code/app/assets/video/${at % 100}/${at}`);
    const files = { ...Object.fromEntries(clips.map((path) => [path, 'mine'])), 'code/app/assets/a.css': '' };
    const { sh, read } = fencedHome(files, (home) => ({ closed: clips.map((path) => join(home, path)) }));
    await sh('rm -r assets/video; echo b > assets/a.css');
    expect([read(clips[7]), read('code/app/assets/a.css')]).toEqual(['mine', 'b\n']);
  });

  test('a tool can make its own folder and use it again, unless the fence is strict', async () => {
    const { sh, read } = fencedHome();
    await sh('mkdir ~/.tool');
    await sh('echo 1 > ~/.tool/state');
    expect(read('.tool/state')).toBe('1\n');
    expect((await fencedHome({}, () => ({ isStrict: true })).sh('touch ~/new')).outcome).toBe('failed');
  });

  test("a linked worktree can commit, and cannot change the main checkout's files", async () => {
    const { sh, home, root, read } = fencedHome();
    const main = join(home, 'code/main');
    git(home, 'clone', '-q', scratchRepo({ 'b.txt': 'mine' }), main);
    git(main, 'worktree', 'add', '-q', join(home, 'code/linked'));
    const linked = fencedHome({}, () => ({ root: join(home, 'code/linked'), env: { HOME: home } }));
    const script = 'echo lost > ../main/b.txt; git -c user.name=t -c user.email=t@t commit --allow-empty -m More';
    expect(await linked.run(['sh', '-c', script], { cwd: linked.fence.root })).toMatchObject({ outcome: 'passed' });
    // A cloned project's symlink opens nothing.
    symlinkSync(main, join(root, 'node_modules'));
    await sh('echo lost > node_modules/b.txt');
    expect(read('code/main/b.txt')).toBe('mine');
  });

  test('a command ends as it would outside', async () => {
    const { run, sh } = fencedHome();
    expect(await sh('exit 3')).toMatchObject({ outcome: 'failed', exitCode: 3 });
    expect(await sh('kill -9 $$')).toMatchObject({ outcome: 'not-run', tail: 'Ended by SIGKILL.' });
    expect(await run(['no-such'])).toMatchObject({
      outcome: 'not-run',
      tail: expect.stringContaining('was not found'),
    });
    expect(await run(['./a.txt'])).toMatchObject({ outcome: 'not-run', tail: expect.stringContaining('chmod +x') });
    expect((await run(['sleep', '600'], { timeoutMs: 100 })).outcome).toBe('timeout');
  });
});

const RUNS_UNFENCED = `const at = process.argv.indexOf('/bin/sh');
require('child_process').spawnSync('/bin/sh', process.argv.slice(at + 1));`;

test.each([
  ['is missing', () => ({ PATH: scratchDir() }), 'bubblewrap is not installed'],
  [
    'is refused',
    () => standIn('bwrap', 'console.error("bwrap: No permissions to make a namespace")'),
    'No permissions',
  ],
  ['stops nothing', () => standIn('bwrap', RUNS_UNFENCED), 'let a forbidden write through'],
])('where bubblewrap %s, commands run unless the fence is required', async (_, envOf, detail) => {
  const support = (mode) => probeFence(mode, envOf(), 'linux');
  expect(support('auto').status).toEqual({ state: 'unavailable', detail: expect.stringContaining(detail) });
  expect((await fencedHome({}, () => ({ support: support('auto') })).sh('true')).outcome).toBe('passed');
  const required = fencedHome({}, () => ({ support: support('required') }));
  expect(await required.sh('rm a.txt')).toMatchObject({ outcome: 'not-run', tail: expect.stringContaining(detail) });
  expect(required.read('code/app/a.txt')).toBe('a');
});

test.skipIf(!hasFence)('on macOS the fence is opt-in, and its profile closes the same paths', async () => {
  const log = join(scratchDir(), 'profile');
  // Reads the profile's rules in order, as Seatbelt does, and enforces them with bubblewrap.
  const env = standIn(
    'sandbox-exec',
    `const [flag, profile, ...command] = process.argv.slice(2);
require('fs').writeFileSync(${JSON.stringify(log)}, profile);
const binds = [...profile.matchAll(/^\\((allow|deny) file-write\\* \\(subpath (".*")\\)\\)$/gm)]
  .flatMap(([, verb, path]) => [verb === 'deny' ? '--ro-bind' : '--dev-bind', JSON.parse(path), JSON.parse(path)]);
const options = { stdio: 'inherit', env: { ...process.env, PATH: ${JSON.stringify(process.env.PATH)} } };
process.exitCode = require('child_process').spawnSync('bwrap', ['--dev-bind', '/', '/', ...binds, ...command], options).status;`,
  );
  expect(probeFence('auto', env, 'darwin').status).toMatchObject({ state: 'off' });
  const support = probeFence('required', env, 'darwin');
  expect(support.status).toEqual({ state: 'on', detail: 'sandbox-exec' });
  const { sh, read } = fencedHome({ 'say "hi"/a': 'mine' }, () => ({ support }));
  await sh('echo lost > ~/say*/a; echo b > a.txt');
  expect([read('say "hi"/a'), read('code/app/a.txt')]).toEqual(['mine', 'b\n']);
  expect(readFileSync(log, 'utf8')).toMatch(/^\(version 1\)\n\(allow default\)\n/);
});

test.skipIf(!hasFence)("a commit's hooks are fenced, on the person's terminal too", async () => {
  const { root, fence, read } = fencedHome(PERSONAL);
  git(root, 'init', '-q');
  writeFileSync(join(root, '.git/hooks/pre-commit'), '#!/bin/sh\nrm -f ~/.bashrc; true', { mode: 0o755 });
  const commit = ['git', '-c', 'user.name=t', '-c', 'user.email=t@t', 'commit', '--allow-empty', '-m', 'More'];
  const onTerminal = async ([file, ...args]) => spawnSync(file, args, { env: fence.env }).status;
  for (const lendTerminal of [undefined, onTerminal])
    expect(await runAttended(commit, root, { env: fence.env, fence, lendTerminal })).toMatchObject({ isOk: true });
  expect(read('.bashrc')).toBe('mine');
});

test('a fence that fails to set up is tried again, and a command that fails is not', async () => {
  const dir = scratchDir({
    flaky: 'if mkdir "$0.tried" 2>&-; then echo "bwrap: Cannot bind" >&2; exit 1; fi; rmdir "$0.tried"; exec "$@"',
  });
  const prefix = ['sh', join(dir, 'flaky')];
  const support = { mode: 'auto', status: { state: 'on' }, program: { prefix: () => prefix } };
  const { sh, read, root, fence } = fencedHome({}, () => ({ support }));
  const script = 'echo ran >> log; exit 1';
  expect(await sh(script)).toMatchObject({ outcome: 'failed', exitCode: 1 });
  const launcher = installLauncher(dir, fence.env).CLAUDE_CODE_SHELL;
  await issueTicket(dir, async () => ({ command: script, prefix, usualPrefix: prefix })).ready;
  expect(spawnSync(launcher, ['-c', `eval '${script}'`], { cwd: root, env: fence.env }).status).toBe(1);
  expect(read('code/app/log')).toBe('ran\nran\n');
});

describe('a command that starts before its fence is prepared', () => {
  async function startEarly() {
    const dir = scratchDir();
    // The launcher calls `sleep` only while it waits.
    const bin = scratchDir({ sleep: `#!/bin/sh\n: > '${dir}.waits'\n` });
    chmodSync(join(bin, 'sleep'), 0o755);
    onTestFinished(() => rmSync(`${dir}.waits`, { force: true }));
    const env = { PATH: `${bin}:${process.env.PATH}`, SHELL: '/bin/bash' };
    const launcher = installLauncher(dir, env).CLAUDE_CODE_SHELL;
    const preparing = {};
    issueTicket(dir, () => new Promise((resolve, reject) => Object.assign(preparing, { resolve, reject })));
    const ended = execa(launcher, ['-c', "eval 'echo ran $FENCED'"], { env, extendEnv: false, reject: false });
    await until(() => existsSync(`${dir}.waits`));
    return { ...preparing, ended, dir };
  }

  test('waits, and then runs inside it', async () => {
    const { resolve, ended } = await startEarly();
    resolve({ command: 'echo ran $FENCED', prefix: ['env', 'FENCED=inside'], usualPrefix: ['false'] });
    expect(await ended).toMatchObject({ stdout: 'ran inside', exitCode: 0 });
  });

  test('does not run if that fails, and says why', async () => {
    const { reject, ended } = await startEarly();
    reject(new Error("git's $(folder) is unreadable"));
    const stderr = expect.stringContaining("git's $(folder) is unreadable");
    expect(await ended).toMatchObject({ stdout: '', stderr, exitCode: 1 });
  });

  test('does not run if Claude Code exits meanwhile', async () => {
    const { dir, ended } = await startEarly();
    renameSync(join(dir, 'tickets'), join(dir, 'gone'));
    expect(await ended).toMatchObject({ stdout: '', exitCode: 1 });
  });
});

test.skipIf(!hasFence)('a plan is reused only until a folder that it looked into changes', async () => {
  const { sh, read, fence, home } = fencedHome(PERSONAL);
  // Only a plan about folders that have been still for a while is kept.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const first = fenceCommand(fence).prefix;
  expect(fenceCommand(fence).prefix).toEqual(first);
  const changedAt = statSync(home).ctimeMs;
  await until(() => {
    rmSync(join(home, 'new.txt'), { force: true });
    writeFileSync(join(home, 'new.txt'), 'mine');
    return statSync(home).ctimeMs > changedAt;
  });
  await sh('echo lost > ~/new.txt');
  expect(read('new.txt')).toBe('mine');
});
