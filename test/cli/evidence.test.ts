import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { ProjectSetup } from '../../src/runtime/runs/project-setup.ts';
import { RunHandle } from '../../src/runtime/runs/run-handle.ts';
import { followTimeline } from '../../src/runtime/runs/timeline.ts';
import {
  BUILD,
  CHAIN_FILES,
  chainProject,
  DESIGN,
  ESCAPES,
  onTerminal,
  RAW_ESCAPE,
  refusal,
  SECRET,
  statuses,
} from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git } from '../support/scratch.ts';

async function drifted() {
  const project = await chainProject([BUILD, DESIGN], { scoped: true });
  project.write({ 'src/ok': '', 'README.md': 'drifted\n', 'notes/my plan.txt': 'x\n' });
  const held = await project.cli(['step-done']);
  expect(held).toMatchObject(refusal(/outside the scope.*\n {2}README.md\n {2}notes\/my plan.txt/));
  expect(statuses(held)).toBe('waiting queued');
  return project;
}

test('drift holds the step and names the files, until they are put right', async () => {
  const project = await drifted();
  const { subject } = await project.cli(['gate', 'view']);
  expect(subject).toContain('+drifted');
  expect(subject).not.toContain('src/ok');
  expect((await onTerminal(project, ['diff'])).screen).toMatch(
    /modified README.md {2}OUT OF SCOPE\n.*\nadded +src\/ok$/,
  );
  expect(await project.cli(['advance'])).toMatchObject(refusal(/needs a person's approval/));
  git(project.root, 'checkout', 'README.md');
  expect((await project.cli(['step-done'])).gate.paths).toEqual(['notes/my plan.txt']);
  git(project.root, 'clean', '-fq', 'notes');
  expect(statuses(await project.cli(['step-done']))).toBe('proven active');
});

test.each([
  [['gate', 'APPROVE'], 'drifted\n'],
  [['gate', 'REVERT'], 'shop\n'],
  [['baseline'], 'drifted\n'],
])('%j settles drift, and the proof then runs', async (args, readme) => {
  const project = await drifted();
  await project.confirm(args);
  expect(statuses(await project.cli(['show']))).toBe('proven active');
  expect(project.read('README.md')).toBe(readme);
  expect((await project.cli(['step-done'])).state).toBe('done');
});

test('BLOCK parks the run, and switch brings it back to the same question', async () => {
  const project = await drifted();
  expect((await project.confirm(['gate', 'block'])).screen).toContain(
    `Parked. Go on with: steplamp switch ${project.id}`,
  );
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/parked/));
  expect(await project.cli(['switch', 'paging'])).toMatchObject({ state: 'foreground', gate: { kind: 'drift' } });
});

test('a proof runs with its secret and its run’s id, and the secret is neither stored nor shown', async () => {
  const files = { 'test/login.sh': `test "$2" = hunter2 && test "$3" = "$(basename .steplamp/runs/*-paging)"` };
  const project = await chainProject(['Log in|it works|sh test/login.sh --password hunter2 {run_id}'], { files });
  const watch = project.open(['watch']);
  await watch.waitFor('--password [redacted]');
  const done = await project.cli(['step-done']);
  expect(statuses(done)).toBe('proven');
  await watch.waitFor('proven');
  const stored = readdirSync(project.dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
  expect(JSON.stringify([stored, done, await project.cli(['report']), watch.raw()])).not.toContain('hunter2');
});

test('the closing gate shows a test that Claude weakened before a new baseline', async () => {
  const project = await chainProject([BUILD], { scoped: true });
  const handle = new RunHandle(new ProjectSetup(project.store()), project.id);
  project.write({ 'test/check.sh': 'exit 0\n' });
  const tree = await handle.workspace.snapshot();
  handle.issue('person', { type: 'take-baseline', tree, branch: 'main', weakened: ['test/check.sh'] });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/test scripts were modified/));
  expect((await onTerminal(project, ['gate', 'VIEW'])).screen).toMatch(/-test -f src\/ok.*\n\+exit 0/);
});

test('a secret that its own proof prints is masked in the log', async () => {
  const project = await chainProject(['Log in|it works|env DB_PASSWORD=hunter2x9 printenv DB_PASSWORD']);
  await project.cli(['step-done']);
  expect(project.run().proofs).toMatchObject([{ outcome: 'passed', tail: '[redacted]' }]);
});

test('REVISE at a change outside the scope keeps nothing, and the question comes back', async () => {
  const project = await drifted();
  await project.confirm(['gate', 'REVISE', 'Take it out']);
  expect(statuses(await project.cli(['show']))).toBe('active queued');
  expect((await project.cli(['step-done'])).gate.paths).toContain('README.md');
});

test('files that a changed ignore rule uncovers are named as such, and never reverted', async () => {
  const files = { '.gitignore': 'mine.db\n', 'mine.db': 'rows' };
  const scope = { 'scope.yaml': 'goal: Tidy\nallowed_paths: [src, .gitignore]\n' };
  const project = await chainProject([BUILD], { scoped: true, files: { ...files, ...scope } });
  project.write({ 'src/ok': '', '.gitignore': '' });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/Git ignored these when the run began.*mine.db/));
  expect((await project.confirm(['gate', 'REVERT'])).screen).toContain('Nothing was reverted');
  expect(project.read('mine.db')).toBe('rows');
});

test('a password in a title stays out of the run’s id', async () => {
  expect((await chainProject([DESIGN], { title: 'Log in with password=swordfish' })).id).not.toContain('swordfish');
});

test('the timeline says who did each thing', async () => {
  const project = await chainProject([BUILD]);
  const handle = new RunHandle(new ProjectSetup(project.store()), project.id);
  const verdict = { tool: 'Bash', action: 'make ship', class: 'high_risk', reason: '' };
  const verdicts = [
    { ...verdict, verdict: 'escalate', by: 'rules' },
    { ...verdict, verdict: 'block', by: 'person' },
  ];
  handle.journal.commit('steplamp', () => [{ type: 'judged', verdicts }]);
  expect(followTimeline(handle)()).toMatch(/person +Started.*steplamp +Build started.*judge +escalate.*person +block/s);
});

test('a weakened proof forces a closing gate that shows the change', async () => {
  const project = await chainProject([BUILD], { scoped: true });
  project.write({ 'test/check.sh': 'exit 0\n', 'src/b.txt': 'b\n' });
  expect(await project.cli(['step-done'])).toMatchObject({
    ...refusal(/test scripts were modified/),
    state: 'foreground',
  });
  const { screen } = await onTerminal(project, ['gate', 'VIEW']);
  expect(screen).toMatch(/-test -f src\/ok.*\n\+exit 0[\s\S]*steplamp gate APPROVE +accept and finish/);
  expect(screen).not.toContain('src/b.txt');
  await project.confirm(['gate', 'REVISE', 'Put', 'it back']);
  expect(statuses(await project.cli(['show']))).toBe('active');
  await project.cli(['step-done']);
  await project.confirm(['gate', 'APPROVE']);
  expect((await project.cli(['show'])).state).toBe('done');
});

test('a manifest that changes after approval holds the run', async () => {
  const project = await chainProject([DESIGN], { scoped: true });
  project.write({ 'scope.yaml': 'goal: Anything\nallowed_paths: ["**"]\n' });
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/manifest changed after you approved/));
  expect((await project.confirm(['gate', 'APPROVE'])).screen).toMatch(/Since the last version:[\s\S]*\+allowed_paths/);
  expect((await project.cli(['step-done'])).state).toBe('done');
});

test('diff shows one step’s changes, even after its proof was run again', async () => {
  const project = await chainProject([BUILD, DESIGN]);
  project.write({ 'src/ok': '' });
  await project.cli(['step-done']);
  project.write({ 'src/b.txt': 'b\n' });
  await project.cli(['step-done']);
  project.write({ 'later.txt': 'after the run\n' });
  const pathsIn = async (...step) => (await project.cli(['diff', ...step])).files.map(({ path }) => path);
  expect([await pathsIn('1'), await pathsIn('design'), await pathsIn()]).toEqual([
    ['src/ok'],
    ['src/b.txt'],
    ['src/b.txt', 'src/ok'],
  ]);
  expect(await project.cli(['diff', 'ship'])).toMatchObject(refusal(/no step "ship".*1 Build, 2 Design/));
});

test('explain judges by the foreground run’s manifest, and runs nothing', async () => {
  const project = scratchProject(CHAIN_FILES);
  const verdict = async (...args) => (await project.cli(['explain', ...args])).verdict;
  expect(await verdict('touch README.new')).toBe('allow');
  expect(await verdict('--manifest', 'scope.yaml', 'touch README.new')).not.toBe('allow');
  await chainProject([DESIGN], { project, scoped: true });
  expect(await verdict('touch README.new')).not.toBe('allow');
  const input = JSON.stringify({
    tool_name: 'Write',
    tool_input: { file_path: join(project.root, 'src/b'), content: '' },
  });
  expect(await project.cli(['explain', '--stdin'], { input })).toMatchObject({
    verdict: 'allow',
    class: expect.any(String),
    reason: expect.any(String),
  });
  expect(git(project.root, 'status', '--porcelain')).toBe('');
});

test('the receipt tells proven from claimed, and its text stays text when rendered', async () => {
  const markup = '1. **bold** <img src=x> [link](https://example.com) `code` @someone #12';
  const steps = ['Pipe|c|sh -c "cat README.md | grep -q \'shop\\|x\'"', 'Hollow|c|true', `${markup}|c`, BUILD];
  const project = await chainProject(steps, { title: markup, scoped: true });
  project.write({ 'src/a`b|<i>.txt': '' });
  for (const _ of steps) await project.cli(['step-done']);
  await project.cli(['note', `${markup}\n# heading`]);
  const { path, markdown } = await project.cli(['report', '--output', join(project.home, 'new/receipt.md')]);
  expect(readFileSync(path, 'utf8')).toBe(markdown);
  const html = marked.parse(markdown, { async: false });
  expect(html).not.toMatch(/<(?:img|a|ol|i)\b|<strong>bold|@someone|#12/);
  expect(html.match(/<h1>/g)).toHaveLength(1);
  expect(html).toContain('<code>src/a`b|&lt;i&gt;.txt</code>');
  expect(markdown).toMatch(/This run has not finished[\s\S]*Not proven[\s\S]*`true` \(\*\*cannot fail\*\*\)/);
  expect(markdown).toMatch(/- Pipe: proven.* passed\n- Hollow: proven.*\n- .*: claimed\n- Build: active.* failed/);
  expect(await project.cli(['report', '--output', 'src'])).toMatchObject(refusal(/is a folder/));
});

test('escape sequences and secrets reach neither the terminal, the JSON nor the record', async () => {
  const nasty = `${ESCAPES} ${SECRET}`;
  const project = await chainProject([`Step ${nasty}|when ${nasty}|sh -c "cat src/out; exit 1"`], {
    title: `Title ${nasty}`,
    scoped: true,
  });
  project.write({ 'src/out': `${nasty}\n` });
  await project.cli(['note', nasty]);
  const outputs = [await onTerminal(project, ['check']), await onTerminal(project, ['step-done'])];
  project.write({ [`stray ${ESCAPES}.txt`]: nasty });
  for (const args of [
    ['step-done'],
    ['gate', 'view'],
    ['diff'],
    ['report'],
    ['halt', nasty],
    ['show'],
    ['show', '--json'],
    ['list'],
    ['show', nasty],
  ])
    outputs.push(await onTerminal(project, args));
  outputs.push({ raw: (await project.confirm(['release'])).screen });
  for (const { raw } of outputs) {
    expect(raw).toContain('\\u202e');
    expect(raw).not.toMatch(RAW_ESCAPE);
    expect(raw).not.toContain(SECRET);
  }
  const logs = readdirSync(join(project.dir, 'proofs')).map((name) => join(project.dir, 'proofs', name));
  for (const path of [project.journal, join(project.dir, '../project.jsonl'), ...logs])
    expect(readFileSync(path, 'utf8')).not.toContain(SECRET);
});
