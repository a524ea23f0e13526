import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onTerminal, refusal, statuses } from '../support/chain.ts';
import { addHook, addRemote, commit, committed, FIX, finished, started, sumOf } from '../support/delivery.ts';
import { scriptGitHub } from '../support/github.ts';
import { git, scratchDir } from '../support/scratch.ts';

const BRANCH = 'steplamp/make-sum-add-its-numbers';
const WORK = ['M\tsrc/sum.js', 'A\ttest/adds.test.js'];

test("commits the proven changes on a branch that it names first, and leaves the person's edits alone", async () => {
  const project = await finished({
    before(project) {
      project.write({ 'README.md': 'staged\n', 'src/sum.js': sumOf('a - b', '// Mine.\n'), 'src/notes.txt': 'mine' });
      project.git('add', 'README.md');
    },
    work: { ...FIX, 'src/sum.js': sumOf('a + b', '// Mine.\n') },
  });
  project.write({ 'test/adds.test.js': 'throw new Error("edited after the proof");\n' });
  const main = project.git('rev-parse', 'main');
  expect(await project.cli(['finish'])).toMatchObject(refusal(/no terminal/));
  expect((await project.confirm(['finish'], 'n')).screen).toMatch(
    new RegExp(`a new branch, ${BRANCH}[\\s\\S]*Edited since the proof`),
  );
  expect(project.git('branch', '--list')).toBe('* main');

  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 0 });
  expect(committed(project.root)).toEqual(['Make sum add its numbers', ...WORK]);
  expect([project.git('branch', '--show-current'), project.git('rev-parse', 'main')]).toEqual([BRANCH, main]);
  for (const [path, text] of Object.entries(FIX)) expect(`${project.git('show', `HEAD:${path}`)}\n`).toBe(text);
  expect(project.git('status', '--short')).toBe('M  README.md\n M src/sum.js\n M test/adds.test.js\n?? src/notes.txt');
  expect((await project.confirm(['finish'])).screen).toContain('already committed');
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('2');
});

test('refuses a run that is not finished, a bad branch and an empty message, and changes nothing', async () => {
  const project = await started();
  expect(await project.cli(['finish'])).toMatchObject(refusal(/has not finished/));
  project.write(FIX);
  await project.cli(['step-done']);
  project.git('branch', 'taken', project.git('commit-tree', '-m', 'Other', 'HEAD^{tree}'));
  expect(await project.cli(['finish', '--branch', 'a..b'])).toMatchObject(refusal(/not a valid name/));
  expect(await project.cli(['finish', '--branch=-D'])).toMatchObject(refusal(/not a valid name/));
  expect(await project.cli(['finish', '--branch', 'taken'])).toMatchObject(refusal(/holds other commits/));
  expect(await project.cli(['finish', '--message', ' '])).toMatchObject(refusal(/commit message must not be empty/));
  expect(await project.cli(['finish', '--pr'])).toMatchObject(refusal(/no remote/));
  await project.cli(['rest']);
  await project.confirm(['finish', '--branch', 'main', '--message', '#1 $(as typed)']);
  expect(committed(project.root, 'main')).toEqual(['#1 $(as typed)', ...WORK]);
});

test('a change that passes only beside an uncommitted file of the person’s is not committed without it', async () => {
  const project = await finished({
    before: (project) => project.write({ 'src/plus.js': 'module.exports = (a, b) => a + b;\n' }),
    work: { ...FIX, 'src/sum.js': sumOf("require('./plus.js')(a, b)") },
  });
  expect(await project.confirm(['finish'])).toMatchObject({
    exitCode: 1,
    screen: expect.stringContaining('edits to src/plus.js'),
  });
  commit(project.root, { 'src/plus.js': project.read('src/plus.js') }, 'Mine');
  await project.confirm(['finish']);
  expect(committed(project.root).slice(1)).toEqual(WORK);
});

test('nor is it if that file has gone since the proof, or the check gives only an exit code', async () => {
  const project = await finished({
    files: {
      'scope.yaml': 'goal: Add\nallowed_paths: [src/]\nchecks: [node load.js]\n',
      'load.js': "require('./src/sum.js');\n",
    },
    before: (project) => project.write({ 'src/plus.js': '' }),
    work: { 'src/sum.js': "require('./plus.js');\n" },
  });
  project.git('clean', '-qf', 'src/plus.js');
  expect(await project.confirm(['finish'])).toMatchObject({
    exitCode: 1,
    screen: expect.stringContaining('edits to src/plus.js'),
  });
});

test("a message's control characters do not reach git's log", async () => {
  const project = await finished();
  await project.confirm(['finish', '--message', 'Add \x1b]0;title\x07']);
  expect(committed(project.root)[0]).toBe('Add ␛]0;title␇');
});

test.each([
  ['before', (project) => project.write({ '.git/index.lock': '' })],
  ['during', (project) => addHook(project.root, 'post-commit', 'touch .git/index.lock; rm "$0"')],
])("git's index, locked %s the commit, leaves no commit or branch behind", async (_, lock) => {
  const project = await finished();
  lock(project);
  expect(await project.confirm(['finish'])).toMatchObject({
    exitCode: 1,
    screen: expect.stringContaining('index.lock'),
  });
  expect([project.git('branch', '--list'), project.git('rev-list', '--count', '--all')]).toEqual(['* main', '1']);
  rmSync(join(project.root, '.git/index.lock'));
  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 0 });
  expect([project.git('branch', '--show-current'), project.git('status', '--short')]).toEqual([BRANCH, '']);
});

test('on a branch without the work, finish, check and reopen say where it is, until it is merged there', async () => {
  const project = await finished({ before: (project) => project.git('branch', 'steplamp') });
  await project.confirm(['finish']);
  const branch = BRANCH.replace('/', '-');
  project.git('switch', '-q', 'main');
  for (const verb of ['finish', 'check', 'reopen'])
    expect(await project.cli([verb])).toMatchObject(refusal(`git switch ${branch}`));
  project.git('merge', '-q', '--squash', branch);
  project.git('commit', '-qm', 'Make sum add its numbers (#1)');
  expect(await project.cli(['check'])).toMatchObject({ exitCode: 0 });
});

test('the files that a sparse checkout leaves out are not taken for edits', async () => {
  const project = await finished({
    files: { 'elsewhere/broken.test.js': 'throw new Error("not checked out");\n' },
    before: (project) => project.git('sparse-checkout', 'set', 'src', 'test', '.steplamp'),
  });
  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 0 });
  expect(committed(project.root).slice(1)).toEqual(WORK);
});

test("a hook's change outside the scope is a question, which does not blame a pull or a branch", async () => {
  const project = await finished();
  addHook(project.root, 'pre-commit', 'echo stamped >> README.md; git add README.md');
  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 1 });
  expect([project.git('branch', '--list'), project.run().gates]).toMatchObject(['* main', [{ paths: ['README.md'] }]]);
  expect(JSON.stringify(project.run().gates)).not.toContain('steplamp baseline');
});

test('e opens the message in the editor', async () => {
  const project = await finished();
  project.env.EDITOR = `sh -c 'echo "fix: add" > "$0"'`;
  const terminal = project.open(['finish']);
  await terminal.waitFor('[y/N]');
  terminal.write('e');
  await terminal.waitFor(/fix: add[\s\S]*\[y\/N\]/);
  terminal.write('y');
  await terminal.exited;
  expect(committed(project.root)[0]).toBe('fix: add');
});

test('a refused message goes to the person, and refused files go to the builder', async () => {
  const project = await finished();
  addHook(project.root, 'commit-msg', 'grep -q "^fix: " "$1" || { echo "Start with a type"; exit 1; }');
  expect((await project.confirm(['finish'])).screen).toMatch(/Start with a type[\s\S]*--message/);
  expect([project.run().ended, project.git('branch', '--list')]).toEqual(['completed', '* main']);

  addHook(project.root, 'pre-commit', 'grep -q Adds src/sum.js || { echo "Say what it does"; exit 1; }');
  expect((await project.confirm(['finish', '--message', 'fix: add'])).exitCode).toBe(1);
  expect(project.run().steps[0]).toMatchObject({
    phase: 'working',
    feedback: [expect.stringContaining('Say what it does')],
  });
  project.write({ 'src/sum.js': sumOf('a + b', '// Adds.\n') });
  await project.cli(['step-done']);
  await project.confirm(['finish', '--message', 'fix: add']);
  expect(committed(project.root)).toEqual(['fix: add', ...WORK]);
});

test.each([
  ['stages its change', 'git add src/sum.js'],
  ['refuses once', 'exit 1'],
])('what a formatting hook that %s leaves is proven before it is kept', async (_, then) => {
  const project = await finished();
  const rewrite = (line) => `grep -q '${line}' src/sum.js && exit 0; echo '${line}' >> src/sum.js; ${then}`;
  addHook(project.root, 'pre-commit', rewrite('exports.sum = () => 0;'));
  expect((await project.confirm(['finish'])).screen).toContain('a hook changed the files');
  expect([project.git('rev-list', '--count', '--all'), project.git('diff', '--cached')]).toEqual(['1', '']);

  project.write(FIX);
  await project.cli(['step-done']);
  addHook(project.root, 'pre-commit', rewrite('// Formatted.'));
  expect(await project.confirm(['finish'])).toMatchObject({ exitCode: 0 });
  expect(project.git('show', 'HEAD:src/sum.js')).toContain('Formatted');
  expect([project.git('status', '--short'), (await project.cli(['show'])).steps[0].stale]).toEqual(['', false]);
});

test('a signing key asks for its passphrase', async () => {
  const project = await finished();
  const key = join(scratchDir(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', 'open sesame', '-f', key]);
  for (const [name, value] of [
    ['gpg.format', 'ssh'],
    ['user.signingKey', key],
    ['commit.gpgSign', 'true'],
  ])
    project.git('config', name, value);
  for (const [passphrase, exitCode] of [
    ['wrong', 1],
    ['open sesame', 0],
  ]) {
    const terminal = project.open(['finish']);
    await terminal.waitFor('[y/N]');
    terminal.write('y');
    await terminal.waitFor('Enter passphrase');
    terminal.write(`${passphrase}\r`);
    expect(await terminal.exited).toMatchObject({ exitCode });
    if (exitCode) expect(terminal.screen()).toContain('could not sign');
  }
  expect(project.git('cat-file', 'commit', 'HEAD')).toContain('BEGIN SSH SIGNATURE');
});

test('check proves a finished run again, and a failure leaves it finished but not proven', async () => {
  const project = await finished();
  await project.cli(['rest']);
  project.write({ 'src/sum.js': sumOf('a * b') });
  expect(await project.cli(['check'])).toMatchObject({
    ...refusal(/steplamp reopen/),
    passed: false,
    ended: 'completed',
  });
  expect((await project.cli(['show'])).steps[0].stale).toBe(true);
  project.write({ 'src/sum.js': sumOf('b + a') });
  expect(await project.cli(['check'])).toMatchObject({
    passed: true,
    state: 'done',
    steps: [{ status: 'proven', stale: false }],
  });
  await project.confirm(['finish']);
  expect(project.git('show', 'HEAD:src/sum.js')).toContain('b + a');
});

test('reopen goes back to the build under the same scope, and the next commit holds only what is new', async () => {
  const project = await finished();
  await project.confirm(['finish']);
  await project.cli(['rest']);
  project.write({ 'notes.md': 'Written while no run was going.\n' });
  expect((await project.confirm(['reopen', 'Put b first'])).screen).toContain('notes.md');
  expect(project.run().steps[0]).toMatchObject({
    phase: 'working',
    feedback: [expect.stringContaining('Put b first')],
  });
  project.write({
    'src/sum.js': sumOf('b + a'),
    'README.md': 'drifted\n',
    'src/draft.js': '',
  });
  expect((await project.cli(['step-done'])).gate).toMatchObject({ kind: 'drift', paths: ['README.md'] });
  expect(await project.cli(['reopen'])).toMatchObject(refusal(/has not finished/));
  await project.confirm(['gate', 'APPROVE']);
  rmSync(join(project.root, 'src/draft.js'));
  expect(statuses(await project.cli(['check']))).toBe('proven');
  await project.confirm(['finish']);
  expect(committed(project.root)).toEqual(['Put b first', 'M\tsrc/sum.js']);
  expect(project.git('status', '--short')).toBe(' M README.md\n?? notes.md');
});

test('--pr pushes and opens a pull request with the real gh, and a second finish updates its receipt', async () => {
  const project = await finished();
  addRemote(project);
  const pulls = await scriptGitHub(project);
  expect(await project.cli(['finish', '--pr', '--branch', 'main'])).toMatchObject(refusal(/branch of its own/));
  expect((await project.confirm(['finish', '--pr'], 'n')).screen).toContain(`push ${BRANCH} to origin`);
  expect([git(project.remote, 'branch', '--list'), pulls]).toEqual(['* main', []]);

  expect((await project.confirm(['finish', '--pr'])).screen).toContain('acme/shop/pull/1');
  expect(git(project.remote, 'rev-parse', BRANCH)).toBe(project.git('rev-parse', 'HEAD'));
  expect(pulls).toMatchObject([{ title: 'Make sum add its numbers', headRefName: BRANCH, baseRefName: 'main' }]);
  expect(readFileSync(join(project.dir, 'receipt.md'), 'utf8')).toContain(pulls[0].body.trim());

  pulls[0].body = `Please look today.\r\n\r\n${pulls[0].body.replaceAll('\n', '\r\n')}\r\nThanks.`;
  await project.confirm(['reopen', 'Put b first']);
  project.write({ 'src/sum.js': sumOf('b + a') });
  await project.cli(['step-done']);
  expect(await project.confirm(['finish', '--pr'])).toMatchObject({ exitCode: 0 });
  expect(pulls).toMatchObject([
    { body: expect.stringMatching(/^Please look today[\s\S]*Put b first[\s\S]*Thanks\.$/) },
  ]);
  expect(await project.cli(['verify', '-'], { input: pulls[0].body })).toMatchObject({ verified: true });

  project.git('commit', '-q', '--amend', '-m', 'Reworded');
  expect((await project.confirm(['finish', '--pr'])).screen).toContain('--force-with-lease');
});

test('without gh, --pr says so before it commits', async () => {
  const project = await finished();
  addRemote(project);
  const bin = scratchDir();
  execFileSync('sh', ['-c', 'ln -s "$(command -v git)" "$0"', bin]);
  const { screen } = await onTerminal(project, ['finish', '--pr'], { env: { ...project.env, PATH: bin } });
  expect([screen, project.git('branch', '--list')]).toEqual([
    expect.stringContaining('needs the GitHub CLI'),
    '* main',
  ]);
});
