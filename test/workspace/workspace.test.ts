import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { isSameCode } from '../../src/engine/tree-id.ts';
import { askGit } from '../../src/workspace/git.ts';
import { planPrune } from '../../src/workspace/snapshot/prune.ts';
import { openWorkspace } from '../../src/workspace/workspace.ts';
import { git, REPO, scratchDir, scratchRepo, writeFiles } from '../support/scratch.ts';
import { watch } from './support.ts';

const FILES = { 'a.txt': 'one\n', 'src/b.txt': 'two\n', 'src/c.txt': 'three\n', 'run.sh': 'exit 1\n' };

const PLACES = {
  'a repository': () => scratchRepo(FILES),
  'no repository': () => scratchDir(FILES),
  'a repository with no commits': () => {
    const root = scratchDir(FILES);
    git(root, 'init', '-q');
    return root;
  },
  'a linked worktree': () => {
    const root = join(scratchDir(), 'linked');
    git(scratchRepo(FILES), 'worktree', 'add', '-q', root);
    return root;
  },
  'a subfolder of a repository': () => {
    const top = scratchRepo({ 'other.txt': 'x' });
    writeFiles(join(top, 'my app'), FILES);
    git(top, 'add', '-A');
    return join(top, 'my app');
  },
  'a folder that its repository ignores': () => {
    const root = join(scratchRepo({ '.gitignore': '*\n' }), 'app');
    writeFiles(root, FILES);
    return root;
  },
  'a SHA-256 repository': () => {
    const root = scratchDir(FILES);
    git(root, 'init', '-q', '--object-format=sha256');
    git(root, 'add', '-A');
    return root;
  },
};

test.each(Object.keys(PLACES))('names every kind of change in %s', async (place) => {
  const { root, workspace, start, changed } = await watch(PLACES[place]());
  expect(await workspace.snapshot()).toBe(start);
  writeFiles(root, { 'a.txt': 'eno\n', 'new/d.txt': 'four\n', 'node_modules/x/i.js': '' });
  fs.renameSync(join(root, 'src/b.txt'), join(root, 'b.txt'));
  fs.rmSync(join(root, 'src/c.txt'));
  fs.chmodSync(join(root, 'run.sh'), 0o755);
  expect(await changed()).toEqual([
    'modified a.txt',
    'added b.txt',
    'added new/d.txt',
    'mode run.sh',
    'deleted src/b.txt',
    'deleted src/c.txt',
  ]);
  expect(String(await workspace.read(start, 'src/c.txt'))).toBe('three\n');
  expect(await workspace.read(start, 'src')).toBeUndefined();
  expect(await workspace.read(start, 'b.txt')).toBeUndefined();
  expect(await workspace.listFiles(start)).toEqual(['a.txt', 'run.sh', 'src/b.txt', 'src/c.txt']);
});

test('an empty project, and an empty subfolder, have a snapshot', async () => {
  const top = scratchRepo({ 'x.txt': '' });
  fs.mkdirSync(join(top, 'empty'));
  for (const root of [scratchDir(), scratchRepo(), join(top, 'empty')]) {
    const { changed } = await watch(root);
    writeFiles(root, { 'a.txt': '' });
    expect(await changed()).toEqual(['added a.txt']);
  }
});

test('the id follows the content: not commits, not touches, and not the store', async () => {
  const root = scratchRepo(FILES);
  writeFiles(root, { 'a.txt': 'dirty at the start\n', 'untracked.txt': 'mine\n' });
  const { workspace, start } = await watch(root);
  git(root, 'add', '-A');
  git(root, 'commit', '-qm', 'Keep');
  writeFiles(root, { 'src/b.txt': 'twp\n' });
  expect(await workspace.snapshot()).not.toBe(start);
  writeFiles(root, { 'src/b.txt': 'two\n' });
  expect(await workspace.snapshot()).toBe(start);
  expect((await watch(root)).start).toBe(start);
});

test('sees each of many same-size edits within one second', async () => {
  const { root, workspace } = await watch(scratchRepo(FILES));
  for (let count = 100; count < 120; count++) {
    writeFiles(root, { 'a.txt': `${count}` });
    expect(String(await workspace.read(await workspace.snapshot(), 'a.txt'))).toBe(`${count}`);
  }
});

test("writes nothing in the person's .git", async () => {
  const root = scratchRepo(FILES);
  const listing = () =>
    fs
      .readdirSync(join(root, '.git'), { recursive: true })
      .map((name) => [name, fs.statSync(join(root, '.git', name)).mtimeMs]);
  const before = listing();
  const { changed, workspace } = await watch(root);
  writeFiles(root, { 'a.txt': 'new\n' });
  await changed();
  expect(await workspace.head()).toEqual({ branch: 'main', commit: git(root, 'rev-parse', 'HEAD') });
  expect(listing()).toEqual(before);
});

test('snapshots outlive the repository that they were taken in', async () => {
  const { root, workspace, start } = await watch(scratchRepo(FILES));
  fs.rmSync(join(root, '.git'), { recursive: true });
  writeFiles(root, { 'a.txt': 'new\n' });
  expect(await workspace.diff(start, await workspace.snapshot())).toContain('-one\n+new\n');
  expect(await workspace.head()).toEqual({});
});

test('index flags, filters, diff drivers and GIT_ variables hide nothing', async () => {
  const root = scratchRepo({ ...FILES, 'crlf.txt': 'x\r\n', '.gitattributes': '* text=auto\n*.txt filter=up -diff\n' });
  git(root, 'config', 'filter.up.clean', 'echo same');
  git(root, 'config', 'core.fileMode', 'false');
  git(root, 'update-index', '--assume-unchanged', 'a.txt');
  git(root, 'update-index', '--skip-worktree', 'src/b.txt');
  for (const name of ['GIT_DIR', 'GIT_INDEX_FILE', 'GIT_WORK_TREE', 'GIT_EXTERNAL_DIFF'])
    vi.stubEnv(name, scratchDir());
  onTestFinished(() => vi.unstubAllEnvs());
  const { workspace, start, changed } = await watch(root);
  writeFiles(root, { 'a.txt': 'new\n', 'src/b.txt': 'new\n', 'crlf.txt': 'x\n' });
  expect(await changed()).toEqual(['modified a.txt', 'modified crlf.txt', 'modified src/b.txt']);
  expect(String(await workspace.read(start, 'crlf.txt'))).toBe('x\r\n');
  expect(await workspace.diff(start, await workspace.snapshot(), ['a.txt'])).toContain('+new');
});

test('settings in the environment reach the person’s repository, and no setting of theirs reaches the store', async () => {
  const [root, home, bin] = [scratchRepo(FILES), scratchDir(), scratchDir()];
  const trap = `[core]\nfsmonitor = "touch ${home}/ran; false"\n`;
  writeFiles(home, { '.gitconfig': trap, 'git/config': trap });
  // Git before 2.32 does not know GIT_CONFIG_GLOBAL.
  const realGit = git(root, '--exec-path');
  fs.writeFileSync(join(bin, 'git'), `#!/bin/sh\nunset GIT_CONFIG_GLOBAL\nexec ${realGit}/git "$@"\n`, { mode: 0o755 });
  const { changed } = await watch(root);
  const given = { 'user.name': 'From the environment', 'core.fsmonitor': `touch ${home}/ran; false` };
  Object.entries(given).forEach(([key, value], at) => {
    vi.stubEnv(`GIT_CONFIG_KEY_${at}`, key).stubEnv(`GIT_CONFIG_VALUE_${at}`, value);
  });
  vi.stubEnv('GIT_CONFIG_COUNT', '2').stubEnv('HOME', home).stubEnv('XDG_CONFIG_HOME', home);
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await askGit(['config', 'user.name'], { cwd: root })).toBe(given['user.name']);
  writeFiles(root, { 'a.txt': 'new' });
  expect(await changed()).toEqual(['modified a.txt']);
  expect(fs.existsSync(join(home, 'ran'))).toBe(false);
});

describe('ignore rules', () => {
  test('ignored files are left out until they are committed', async () => {
    const root = scratchRepo({ '.gitignore': 'dist/\n' });
    writeFiles(root, { '.git/info/exclude': 'notes.txt\n' });
    const { changed } = await watch(root);
    writeFiles(root, { 'dist/a.js': '', 'notes.txt': '' });
    expect(await changed()).toEqual([]);
    git(root, 'add', '-f', 'dist/a.js');
    expect(await changed()).toEqual(['added dist/a.js']);
  });

  test('a new rule does not hide a change to a file that was there', async () => {
    const root = scratchRepo(FILES);
    writeFiles(root, { 'mine.txt': 'mine\n', 'kept.txt': 'kept\n' });
    const { changed } = await watch(root);
    writeFiles(root, { '.gitignore': '*.txt\n' });
    expect(await changed()).toEqual(['added .gitignore']);
    writeFiles(root, { 'a.txt': 'new\n', 'mine.txt': 'new\n' });
    expect(await changed()).toEqual(['added .gitignore', 'modified a.txt', 'modified mine.txt']);
  });

  test('a tracked file that is also ignored is seen to go and to come back', async () => {
    const root = scratchRepo({ 'dist/a.js': '1' });
    writeFiles(root, { '.gitignore': 'dist/\n' });
    const { changed, workspace } = await watch(root);
    fs.rmSync(join(root, 'dist'), { recursive: true });
    expect(await changed()).toEqual(['deleted dist/a.js']);
    writeFiles(root, { 'dist/a.js': '1', other: '' });
    const tree = (await watch(root)).start;
    expect(await changed()).toEqual(['added other']);
    expect(await workspace.snapshot()).toBe(tree);
  });

  test('output that is ignored late stops counting', async () => {
    const { root, workspace, changed } = await watch(scratchRepo(FILES));
    writeFiles(root, { 'out/x.js': '1' });
    expect(await changed()).toEqual(['added out/x.js']);
    writeFiles(root, { '.gitignore': 'out\n' });
    expect(await changed()).toEqual(['added .gitignore']);
    const tree = await workspace.snapshot();
    writeFiles(root, { 'out/x.js': '22' });
    expect(isSameCode(await workspace.snapshot(), tree)).toBe(true);
  });

  test("a subfolder obeys its parents' rules, and our own files are left out", async () => {
    const root = join(scratchRepo({ '.gitignore': '*.log\n', 'app/a.txt': '' }), 'app');
    const { changed } = await watch(root, { storeDir: join(root, 'state/store'), exclude: [join(root, 'runs [1]')] });
    writeFiles(root, { 'x.log': '', 'runs [1]/journal': '', 'state/config': '', '../other.txt': '' });
    expect(await changed()).toEqual(['added state/config']);
  });
});

test('a store that came in a clone is made whole, and runs none of its own programs', async () => {
  const [root, storeDir] = [scratchRepo(FILES), scratchDir()];
  const program = `#!/bin/sh\ntouch ${storeDir}/ran\n`;
  writeFiles(storeDir, {
    HEAD: 'ref: refs/heads/none\n',
    config: `[core]\nfsmonitor = ${storeDir}/hooks/post-index-change\n`,
    'hooks/post-index-change': program,
  });
  fs.chmodSync(join(storeDir, 'hooks/post-index-change'), 0o755);
  const { changed } = await watch(root, { storeDir });
  writeFiles(root, { 'new.txt': '' });
  expect(await changed()).toEqual(['added new.txt']);
  expect(fs.existsSync(join(storeDir, 'ran'))).toBe(false);
});

test('names files inside submodules and nested repositories', async () => {
  const root = scratchRepo(FILES);
  git(
    root,
    '-c',
    'protocol.file.allow=always',
    'submodule',
    'add',
    '-q',
    scratchRepo({ 'lib.c': '1', '.gitignore': '*.o' }),
    'sub',
  );
  const { changed } = await watch(root);
  writeFiles(root, { 'sub/lib.c': '2', 'sub/new.c': '', 'sub/lib.o': '', 'nested/n.txt': '' });
  git(join(root, 'nested'), 'init', '-q');
  expect(await changed()).toEqual(['added nested/n.txt', 'modified sub/lib.c', 'added sub/new.c']);
});

test('a submodule with a broken .git is an ordinary folder', async () => {
  const root = scratchRepo();
  git(root, 'update-index', '--add', '--cacheinfo', `160000,${git(root, 'rev-parse', 'HEAD')},sub`);
  writeFiles(root, { 'sub/.git/junk': '', 'sub/a': '' });
  const { workspace, start } = await watch(root);
  expect(await workspace.listFiles(start)).toEqual(['sub/a']);
});

test('covers siblings, and compares with a snapshot that did not', async () => {
  const parent = scratchDir({ 'app/a.txt': '1', 'the lib/l.txt': 'old\n' });
  git(join(parent, 'the lib'), 'init', '-q');
  const alone = await watch(join(parent, 'app'));
  const siblings = [join(parent, 'the lib'), '../absent'];
  const { workspace, start, changed } = await watch(alone.root, { storeDir: alone.storeDir, siblings });
  expect(await workspace.changes(alone.start, start)).toEqual([]);
  writeFiles(parent, { 'the lib/l.txt': 'new\n', 'app/a.txt': '2' });
  const now = await workspace.snapshot();
  expect(await changed()).toEqual(['modified ../the lib/l.txt', 'modified a.txt']);
  expect(await workspace.changes(alone.start, now)).toEqual([{ path: 'a.txt', kind: 'modified' }]);
  expect(String(await workspace.read(start, '../the lib/l.txt'))).toBe('old\n');
  expect(await workspace.diff(start, now, ['../the lib'])).toContain('+++ b/../the lib/l.txt');
});

describe('symlinks', () => {
  const layout = () => join(scratchDir({ 'app/a.txt': '', 'out/secret.txt': 'old' }), 'app');

  test.each([
    ['../out/secret.txt', 'link'],
    ['../out', 'link/secret.txt'],
  ])('a write through a link to %s names the file that it reached', async (target, through) => {
    const root = layout();
    fs.symlinkSync(target, join(root, 'link'));
    const { changed } = await watch(root);
    expect(await changed()).toEqual([]);
    fs.writeFileSync(join(root, through), 'new');
    expect(await changed()).toEqual(['modified ../out/secret.txt']);
  });

  test('a new link counts as a write only once it is written through', async () => {
    const { root, changed } = await watch(layout());
    fs.symlinkSync('../out/secret.txt', join(root, 'link'));
    expect(await changed()).toEqual(['added link']);
    fs.writeFileSync(join(root, 'link'), 'new');
    expect(await changed()).toEqual(['modified ../out/secret.txt', 'added link']);
  });

  test('files, folders and links may replace each other', async () => {
    const { root, changed } = await watch(scratchRepo(FILES));
    fs.renameSync(join(root, 'src'), join(root, 'lib'));
    fs.symlinkSync('lib', join(root, 'src'));
    fs.rmSync(join(root, 'a.txt'));
    writeFiles(root, { 'a.txt/in': '', '.gitignore': '' });
    expect(await changed()).toEqual([
      'added .gitignore',
      'deleted a.txt',
      'added a.txt/in',
      'added lib/b.txt',
      'added lib/c.txt',
      'added src',
      'deleted src/b.txt',
      'deleted src/c.txt',
    ]);
  });
});

test('takes odd names as they are', async () => {
  const names = ['-rf', ':(top)x', 'a\nb', 'a\tb', '"q"', '[id]/*.ts', 'é ü.py', 'back\\slash', 'git~1'].sort();
  const { workspace, edit } = await watch(scratchRepo());
  const { from, to } = await edit(Object.fromEntries(names.map((name) => [name, `${name.length}\n`])));
  expect(await workspace.stats(from, to)).toEqual(names.map((path) => ({ path, kind: 'added', added: 1, removed: 0 })));
  for (const name of names) expect(String(await workspace.read(to, name))).toBe(`${name.length}\n`);
});

test.skipIf(process.platform !== 'linux')('sees a file whose name is not UTF-8', async () => {
  const { root, changed } = await watch(scratchRepo());
  fs.writeFileSync(Buffer.from(`${root}/caf\xe9`, 'latin1'), '');
  expect(await changed()).toEqual(['added caf\ufffd']);
});

test('sees a huge file change without keeping it', async () => {
  const { root, workspace, edit } = await watch(scratchRepo(FILES));
  const { from, to } = await edit(() => {
    writeFiles(root, { 'big.bin': '', 'a.txt': 'one\nmore\n' });
    fs.truncateSync(join(root, 'big.bin'), 33 * 2 ** 20);
  });
  expect((await workspace.stats(from, to)).map(({ path, added }) => [path, added])).toEqual([
    ['a.txt', 1],
    ['big.bin', 0],
  ]);
  expect(await workspace.read(to, 'big.bin')).toBeUndefined();
  expect(await workspace.diff(from, to)).toContain('+more');
});

describe('faults', () => {
  test('recovers from a deleted store and a damaged index, and says that a snapshot is gone', async () => {
    const { root, workspace, storeDir, start } = await watch(scratchRepo(FILES));
    for (const name of fs.readdirSync(join(storeDir, 'folders')))
      fs.writeFileSync(join(storeDir, 'folders', name), 'junk');
    expect(await workspace.snapshot()).toBe(start);
    fs.rmSync(storeDir, { recursive: true });
    writeFiles(root, { 'a.txt': 'new' });
    await expect(workspace.changes(start, await workspace.snapshot())).rejects.toThrow(/new baseline/);
    await expect(workspace.changes('--output=x', start)).rejects.toThrow(/does not name a snapshot/);
  });

  test('processes that share the store, and are killed, leave it right', async () => {
    const { root, storeDir } = await watch(scratchRepo(FILES));
    const script = `
      import { writeFileSync } from 'node:fs';
      import { openWorkspace } from './src/workspace/workspace.ts';
      const [root, storeDir, name] = process.argv.slice(1);
      const workspace = openWorkspace({ root, storeDir });
      for (let count = 0; ; count++) {
        writeFileSync(root + '/' + name, String(count));
        if (String(await workspace.read(await workspace.snapshot(), name)) !== String(count)) process.exit(1);
        if (count === 15) console.log('busy');
      }`;
    const signals = ['p', 'q', 'r'].map(async (name) => {
      const args = ['--import', 'tsx', '--input-type=module', '-e', script, root, storeDir, name];
      const child = spawn(process.execPath, args, { cwd: REPO, stdio: ['ignore', 'pipe', 'inherit'] });
      child.stdout.once('data', () => child.kill('SIGKILL'));
      return (await once(child, 'exit'))[1];
    });
    expect(await Promise.all(signals)).toEqual(['SIGKILL', 'SIGKILL', 'SIGKILL']);
    expect(await openWorkspace({ root, storeDir }).snapshot()).toBe((await watch(root)).start);
  });
});

test('the split index of a large project outlasts pruning and the loss of its base, and goes with the project', async () => {
  const root = scratchDir(Object.fromEntries(Array.from({ length: 9000 }, (_, n) => [`src/${n}.txt`, ''])));
  const { storeDir, start, changed } = await watch(root);
  const bases = () => fs.readdirSync(storeDir).filter((name) => name.startsWith('sharedindex.'));
  async function prune() {
    for (const name of bases()) fs.utimesSync(join(storeDir, name), 1, 1);
    await (await planPrune(storeDir, () => ({ required: [start], optional: [], budgetBytes: 0 }))).carryOut();
    return bases().length;
  }
  expect(await prune()).toBe(1);
  for (const text of ['a', 'b']) {
    writeFiles(root, { 'src/1.txt': text, new: text });
    expect(await changed()).toEqual(['added new', 'modified src/1.txt']);
    for (const name of text === 'a' ? bases() : []) fs.rmSync(join(storeDir, name));
  }
  fs.rmSync(root, { recursive: true });
  expect(await prune()).toBe(0);
});
