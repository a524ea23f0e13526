import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  BUILD,
  CHAIN_FILES,
  chainProject,
  DESIGN,
  newChainArguments,
  onTerminal,
  refusal,
  statuses,
} from '../support/chain.ts';
import { scratchProject } from '../support/project.ts';
import { git, scratchDir } from '../support/scratch.ts';

const PLACES = {
  'in a repository': () => scratchProject(CHAIN_FILES),
  'outside git': () => scratchProject({}, scratchDir(CHAIN_FILES)),
  'with no commits': () => {
    const root = scratchDir(CHAIN_FILES);
    git(root, 'init', '-q');
    return scratchProject({}, root);
  },
  'with a relative STEPLAMP_HOME': () => {
    const project = scratchProject(CHAIN_FILES);
    project.env.STEPLAMP_HOME = 'state';
    return project;
  },
  'with STEPLAMP_HOME, outside git': () => {
    const project = scratchProject({}, scratchDir(CHAIN_FILES));
    project.env.STEPLAMP_HOME = join(project.home, 'moved state');
    return project;
  },
};

test.each(Object.keys(PLACES))('a chain goes from start to end, from a subfolder, %s', async (place) => {
  const project = await chainProject([DESIGN, BUILD], { project: PLACES[place](), scoped: true });
  const cli = (...args) => project.cli(args, { cwd: join(project.root, 'src') });
  expect(await cli('step-done')).toMatchObject({
    ok: true,
    exitCode: 0,
    state: 'foreground',
    lamp: 'Step 2/2 active: Build — condition: tests green',
    steps: [
      { title: 'Design', status: 'claimed' },
      { title: 'Build', status: 'active' },
    ],
  });
  expect(await cli('step-done')).toMatchObject(refusal(/Build is still open.*exited with 1:\nsrc\/ok is missing/));
  project.write({ 'src/ok': 'yes\n' });
  expect(await cli('note', 'The', 'README is old')).toMatchObject({ ok: true, notes: ['The README is old'] });
  expect((await cli('diff')).files).toMatchObject([{ path: 'src/ok', kind: 'added', inScope: true }]);
  expect(statuses(await cli('step-done'))).toBe('claimed proven');
  expect((await cli('list')).runs).toMatchObject([{ id: project.id, source: 'steplamp', state: 'done' }]);
  expect(await cli('validate')).toMatchObject({ ok: true, runs: [project.id] });
  expect((await cli('report')).markdown).toContain('- Build: proven');
  expect(existsSync(join(project.root, '.steplamp'))).toBe(!project.env.STEPLAMP_HOME);
  expect(existsSync(join(project.root, 'src/.steplamp'))).toBe(false);
});

test('one STEPLAMP_HOME runs nothing in a second project', async () => {
  const first = await chainProject(['Build|c|touch ran'], { project: PLACES['with STEPLAMP_HOME, outside git']() });
  const cwd = scratchDir();
  expect((await first.cli(['show'], { cwd })).id).toBe(first.id);
  expect(await first.cli(['step-done'], { cwd })).toMatchObject(refusal(/STEPLAMP_HOME holds the runs of/));
  expect(existsSync(join(cwd, 'ran'))).toBe(false);
});

test('check runs the proof and stays on the step; a person’s tries spend no round', async () => {
  const project = await chainProject([BUILD, DESIGN]);
  expect(await project.cli(['check'])).toMatchObject({ ...refusal(/exited with 1/), passed: false });
  for (let tries = 0; tries < 3; tries++) await project.cli(['step-done']);
  expect(project.run().gates).toEqual([]);
  project.write({ 'src/ok': '' });
  const checked = await project.cli(['check']);
  expect(checked).toMatchObject({ ok: true, passed: true, proofs: [{ outcome: 'passed', exitCode: 0 }] });
  expect(statuses(checked)).toBe('active queued');
  await project.cli(['step-done']);
  expect(await project.cli(['check'])).toMatchObject(refusal(/no proof to run/));
  expect(git(project.root, 'status', '--porcelain')).toBe('?? src/ok');
});

test('advance ends a step as claimed or skipped, never as proven', async () => {
  const project = await chainProject([DESIGN, BUILD], { files: { 'src/ok': '' } });
  expect(statuses(await project.cli(['advance']))).toBe('claimed active');
  await project.cli(['check']);
  expect((await project.confirm(['advance'])).exitCode).toBe(0);
  expect(await project.cli(['show'])).toMatchObject({ state: 'done', lamp: 'Done: 1 claimed, 1 skipped' });
  for (const verb of ['advance', 'step-done', 'abandon'])
    expect(await project.cli([verb])).toMatchObject(refusal(/is completed/));
  // check proves a finished run again, but not a step that a person skipped.
  expect(await project.cli(['check'])).toMatchObject(refusal(/no proof to run/));
});

test('a proof that a later step broke is run again, and reopens its step', async () => {
  const project = await chainProject(['Build|green|grep -q one src/a.txt', 'Tidy|tidy']);
  await project.cli(['step-done']);
  project.write({ 'src/a.txt': 'broken\n' });
  const outcome = await project.cli(['step-done']);
  expect(outcome).toMatchObject(refusal(/was proven earlier, but now/));
  expect(statuses(outcome)).toBe('active claimed');
});

test('switch and rest move the foreground, and each run keeps its place', async () => {
  const project = await chainProject();
  await project.cli(['step-done']);
  const other = await project.cli(newChainArguments([DESIGN], [], 'Paging again'));
  expect(other.state).toBe('dormant');
  expect(await project.cli(['switch', 'pag'])).toMatchObject(refusal(/matches several runs/));
  expect(await project.cli(['switch', '???'])).toMatchObject(refusal(/no run "\?\?\?"/));
  expect(await project.cli(['switch', other.dir])).toMatchObject({ id: other.id, state: 'foreground' });
  expect(await project.cli(['show', 'paging'])).toMatchObject({
    state: 'dormant',
    lamp: expect.stringMatching(/^Step 2\/2/),
  });
  await project.cli(['rest']);
  expect((await project.cli(['list'])).runs.map(({ state }) => state)).toEqual(['dormant', 'dormant']);
  expect(await project.cli(['step-done'])).toMatchObject(refusal(/No run is in the foreground.*steplamp switch/));
  for (const verb of ['show', 'lint', 'diff', 'report']) expect((await project.cli([verb])).ok, verb).toBe(true);
});

test('bad arguments get one JSON error, and leave nothing behind', async () => {
  const project = scratchProject(CHAIN_FILES);
  const cases = [
    [['shwo'], /Did you mean "show"/],
    [['show', 'a', 'b'], /too many arguments/],
    [['list', '--nope'], /unknown option/],
    [['show'], /no run here yet/],
    [['note', 'x'], /no run here yet/],
    [['switch'], /missing required argument/],
    [['release'], /Nothing is halted/],
    [['gate', 'maybe'], /not one of the answers/],
    [['interrupt', 'nap', 'why'], /not an interrupt action/],
    [['interrupt', 'pause', 'why'], /No supervised Claude/],
    [['explain'], /one command in quotes/],
    [['new', 'T', '--goal', 'g'], /--step/],
    [newChainArguments([DESIGN], [], ' '), /needs a title/],
    [newChainArguments(['|condition']), /Step 1 has no title/],
    [newChainArguments([DESIGN, 'B|c|npm test && npm run lint']), /step 2 \(B\).*"&&" needs a shell.*sh -c/],
    [newChainArguments(['B|c|npm test | tail']), /"\|" needs a shell.*sh -c/],
    [newChainArguments([DESIGN], ['--manifest', 'none.yaml']), /none\.yaml/],
  ];
  for (const [args, message] of cases) expect(await project.cli(args), args.join(' ')).toMatchObject(refusal(message));
  expect(await project.cli(['list'])).toEqual({ ok: true, exitCode: 0, runs: [] });
  expect(existsSync(join(project.root, '.steplamp'))).toBe(false);
});

test('a proof is split as a shell would split quotes, and sh -c is the way to a pipe', async () => {
  const project = await chainProject([`A|c|test "a  b" = 'a  b'`, 'B|c|sh -c "cat README.md | grep -q shop"']);
  await project.cli(['step-done']);
  expect(statuses(await project.cli(['step-done']))).toBe('proven proven');
});

test('lint names missing proofs and those that cannot fail, and only advises', async () => {
  const project = await chainProject([DESIGN, BUILD, 'Ship||echo ok', 'Hide|c|sh -c "npm test || true"']);
  const { ok, findings } = await project.cli(['lint']);
  expect(ok).toBe(true);
  expect(findings.map(({ step, problem }) => `${step} ${problem.replace(/[,:].*/, '')}`)).toEqual([
    'Design has no proof',
    'Ship has no condition',
    'Ship has a proof that cannot fail',
    'Hide has a proof that cannot fail',
  ]);
});

test('a torn last line is recovered; other damage is named by line, and nothing is overwritten', async () => {
  const project = await chainProject();
  appendFileSync(project.journal, '{"format":1,"ke');
  expect((await project.cli(['note', 'first'])).notes).toEqual(['first']);
  await project.cli(['note', 'second']);
  const damaged = readFileSync(project.journal, 'utf8').replace('first', 'forged');
  writeFileSync(project.journal, damaged);
  for (const args of [['validate'], ['show'], ['step-done'], ['note', 'third']])
    expect(await project.cli(args)).toMatchObject(refusal(/journal\.jsonl line 2 fails its signature.*move it aside/));
  expect(readFileSync(project.journal, 'utf8')).toBe(damaged);
  expect((await project.cli(['list'])).runs).toMatchObject([{ problem: expect.stringContaining('line 2') }]);
  expect((await project.cli(newChainArguments([DESIGN], ['--active']))).ok).toBe(true);
});

test('a halt holds for the project, with or without a run', async () => {
  const project = scratchProject(CHAIN_FILES);
  expect(await project.cli(['halt', 'Wrong', 'database'])).toMatchObject({ ok: true, state: 'halted' });
  expect(await project.cli(['show'])).toMatchObject({ state: 'halted', lamp: 'Halted: Wrong database', steps: [] });
  await chainProject([DESIGN], { project });
  for (const verb of ['step-done', 'advance', 'check'])
    expect(await project.cli([verb])).toMatchObject(refusal(/halted: Wrong database.*steplamp release/));
  await project.confirm(['release']);
  expect((await project.cli(['step-done'])).state).toBe('done');
  await project.cli(['rest']);
  await project.cli(['halt', 'again']);
  expect((await project.cli(['show'])).state).toBe('halted');
});

test('concurrent verbs lose nothing, and run a proof once', async () => {
  const count = 'Build|counted|sh -c "echo ran >> $HOME/runs; until test -f $HOME/go; do sleep 0.05; done"';
  const project = await chainProject([count, 'Last|c|false']);
  const all = (times, argsOf) => Promise.all(Array.from({ length: times }, (_, index) => project.cli(argsOf(index))));
  const moves = all(3, () => ['step-done']);
  const [made] = await Promise.all([
    all(4, () => newChainArguments([DESIGN])),
    all(6, (index) => ['note', `n${index}`]),
  ]);
  writeFileSync(join(project.home, 'go'), '');
  expect((await moves).filter(({ ok }) => ok)).toHaveLength(1);
  expect(readFileSync(join(project.home, 'runs'), 'utf8')).toBe('ran\n');
  expect(new Set(made.map(({ id }) => id)).size).toBe(4);
  expect(project.run().notes.toSorted()).toEqual(['n0', 'n1', 'n2', 'n3', 'n4', 'n5']);
  expect((await project.cli(['validate'])).runs).toHaveLength(5);
});

test('a terminal gets text, in colour unless NO_COLOR is set, and JSON on request', async () => {
  const project = await chainProject([BUILD, DESIGN], { files: { 'src/ok': '' } });
  const { screen, raw } = await onTerminal(project, ['step-done']);
  expect(screen.replace(project.id, 'ID')).toBe(
    [
      'Running sh test/check.sh',
      'Paging (ID, chain, foreground)',
      'Step 2/2 active: Design — condition: API agreed',
      '',
      '  ✓ Build   proven    sh test/check.sh',
      '  ● Design  active',
    ].join('\n'),
  );
  expect(raw).toContain('\x1b[32m  ✓ Build');
  expect((await onTerminal(project, ['show'], { env: { ...project.env, NO_COLOR: '1' } })).raw).not.toContain('\x1b');
  expect(JSON.parse((await onTerminal(project, ['show', '--json'])).raw).ok).toBe(true);
  expect(await onTerminal(project, ['show', 'x'])).toMatchObject({
    exitCode: 1,
    screen: `steplamp: There is no run "x" of steplamp's own. See: steplamp list`,
  });
});
