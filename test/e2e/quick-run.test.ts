import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  approvedRun,
  bash,
  call,
  FOCUS_KEY,
  MANIFEST,
  manifestFile,
  puppetProject,
  timesTold,
} from '../support/puppet.ts';

import { writeFiles } from '../support/scratch.ts';

const draft = (manifest = MANIFEST) => call('report', { status: 'CLEAN', summary: 'One file.', manifest });

test('a quick run goes from a drafted manifest to a proof, with one decision and nothing written out of turn', async () => {
  const { project, model, person } = await puppetProject();
  symlinkSync('../docs', join(project.root, 'src/link'));
  const app = person.open(['run', 'Fix it', '--pipeline', 'quick']);
  expect(await model.hears()).toContain('Next: do "manifest" yourself');
  await person.sees('✓ guarded');

  expect(await model.writes('src/a.txt', 'early')).toContain('Nothing may be written until the person approves');
  expect(await model.does(bash('echo early > src/a.txt'))).toContain('Nothing may be written');
  await model.handsIn(draft());
  await person.types('are you sure?');
  expect(await model.hears()).toContain('The person is being asked');
  expect(await model.writes('src/new.txt', 'early')).toContain('Nothing may be written');
  await model.rests();
  expect([project.read('src/a.txt'), project.read('src/new.txt')]).toEqual(['start\n', undefined]);

  await person.sees('$ node check.cjs');
  app.write(FOCUS_KEY);
  await person.presses('a', 'a approve');
  expect(await model.hears()).toMatch(/APPROVE[\s\S]*Next: do "build" yourself/);

  for (const path of ['docs/b.txt', 'src/../docs/b.txt', 'src/link/b.txt', 'src/link/new.txt']) {
    expect(await model.writes(path, 'stray')).toMatch(/docs\/(b|new)\.txt is outside allowed_paths.*widen_scope/);
  }
  expect(await model.does(bash('echo stray > src/link/b.txt'))).toContain('outside allowed_paths');
  await person.sees(/[│┃] × Write docs\/b\.txt/);
  expect([project.read('docs/b.txt'), project.read('docs/new.txt')]).toEqual(['untouched\n', undefined]);

  await model.writes('src/a.txt', 'wrong');
  expect(await model.does('All tests pass.')).toMatch(
    /build is not finished[\s\S]*a\.txt is not right[\s\S]*round 1 of 3/,
  );
  await person.sees(/× node check\.cjs +exit 1/);
  await model.writes('src/a.txt', 'right');
  expect(await model.does(call('step_done'))).toContain('the run is over');
  await model.rests('It is done.');
  await person.sees(/✓ build +proven/);
  expect(await project.cli(['show'])).toMatchObject({
    state: 'done',
    steps: [{ status: 'approved' }, { status: 'proven' }],
  });
  expect(project.run().decisions).toMatchObject([{ keyword: 'APPROVE', via: 'key', by: 'person', delivered: true }]);
});

test("keywords typed in Claude's box decide a gate, and any other text leaves it open", async () => {
  const { project, model, person } = await puppetProject();
  person.open(['run', 'Fix it', '--pipeline', 'quick']);
  await model.handsIn(draft());

  for (const [index, talk] of ['why src?', 'approve only if the tests stay', 'I approve'].entries()) {
    await person.types(talk);
    expect(await model.hears()).toContain('This message decides no gate');
    await model.rests(`Answer ${index}.`);
  }
  expect(project.run()).toMatchObject({ decisions: [], gates: [{ kind: 'step' }] });

  expect(await person.views()).toContain('manifest.yaml ─');

  await person.types('revise: leave out the checks');
  expect(await model.hears()).toMatch(/revise: leave out the checks[\s\S]*Next: do "manifest"/);
  await model.handsIn(draft({ ...MANIFEST, goal: 'Second draft' }));
  await person.types('Approve: keep it short');
  expect(await model.hears()).toContain('Next: do "build"');
  expect(project.run().approvedManifest.value.goal).toBe('Second draft');
  expect(project.run().decisions).toMatchObject([
    { keyword: 'REVISE', note: 'leave out the checks', via: 'typed', delivered: true },
    { keyword: 'APPROVE', note: 'keep it short', via: 'typed', delivered: true },
  ]);
});

test('BLOCK parks the run, spends no request, and keeps the gate for when it is resumed', async () => {
  const { project, model, person } = await puppetProject();
  const app = person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await person.untilAsked();
  await person.types('BLOCK not today');
  await person.sees('BLOCK is recorded');
  expect(project.run()).toMatchObject({ parked: true, decisions: [{ keyword: 'BLOCK', note: 'not today' }] });
  await person.types('/exit');
  await app.exited;
  expect(app.screen()).toContain(`steplamp resume ${project.run().id}`);

  person.open(['resume']);
  await person.sees('Approve this scope?');
  expect(model.requests.filter(({ thread }) => thread === 'lead')).toEqual([]);
  expect(project.read('src/a.txt')).toBe('start\n');
});

test('decisions from another terminal reach Claude whole and once, and a half-typed draft survives', async () => {
  const { project, model, person } = await puppetProject();
  const app = person.open(['run', 'Fix it', '--pipeline', 'quick']);
  await model.handsIn(draft());
  app.write('half a thought');
  await person.sees('half a thought');

  await project.confirm(['gate', 'revise', 'name the file, not the folder']);
  expect(await model.hears()).toMatch(/^REVISE: name the file, not the folder$/m);
  await model.handsIn(draft({ ...MANIFEST, allowed_paths: ['src/a.txt'] }));
  const long = `${'keep the old name; '.repeat(60)}and that is all`;
  await project.confirm(['gate', 'APPROVE', long]);
  expect(await model.hears()).toContain(long);
  await person.sees(/❯\shalf a thought\s/);
  await person.untilRun(({ decisions }) => decisions.every(({ delivered, via }) => delivered && via === 'cli'));
  expect([timesTold(model, 'REVISE: name the file'), timesTold(model, 'APPROVE: see my note')]).toEqual([1, 1]);
  expect(timesTold(model, 'half a thought')).toBe(0);
});

test('a decision that cannot be typed yet shows as undelivered, and answers no dialog of Claude’s', async () => {
  const { project, model, person } = await puppetProject({ settings: {} });
  const app = person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await person.untilAsked();
  await person.types('what does the check do?');
  await model.says(bash('node check.cjs --help'));
  await person.sees('Do you want to proceed?');
  await project.confirm(['gate', 'APPROVE', 'go ahead']);
  await person.sees(/undelivered/);
  expect(app.screen()).toContain('Do you want to proceed?');
  app.write('\x1b');
  expect(await model.hears()).toContain('APPROVE: go ahead');
  await person.sees('acknowledged APPROVE');
});

test('a gate that opens amid typing takes no key', async () => {
  const { project, model, person } = await puppetProject();
  const app = person.open(['run', 'Fix it', '--pipeline', 'quick']);
  await model.says(draft());
  let typed = 0;
  for (let more = 10; more > 0; more -= Number(app.screen().includes('Approve this scope?'))) {
    // No Enter: how a busy Claude queues a burst of prompts is not ours to test.
    app.write('yab ');
    typed++;
    await setTimeout(40);
  }
  app.write('omega');
  await person.sees('omega');
  app.write('\r');
  expect(await model.hears()).toContain('omega');
  expect(timesTold(model, 'yab ')).toBeGreaterThanOrEqual(typed);
  expect(project.run()).toMatchObject({ decisions: [], gates: [{ kind: 'step' }] });
});

test('a side question is simply answered, and three false claims hand over to the person with the step open', async () => {
  const { project, model, person } = await approvedRun();
  expect(await model.does('All tests pass.')).toContain('round 1 of 3');
  expect(await model.does('They really do.')).toContain('round 2 of 3');
  await model.rests('Trust me.');
  expect((await person.untilGate('takeover')).question).toContain('failed 3 times');
  await person.sees('failed 3 times');
  expect(project.run().steps[1]).toMatchObject({ phase: 'working', failures: 3 });
  expect((await project.cli(['show'])).steps[1].status).not.toBe('proven');

  await person.types('REVISE it must say right');
  expect(await model.hears()).toContain('Next: do "build"');
  const proofs = project.run().proofs;
  await model.does(bash('ls'));
  await person.interrupts();
  await person.types('what is in a.txt?');
  await model.does(bash('cat src/a.txt'));
  await model.rests('It says start.');
  expect(project.run()).toMatchObject({ proofs, stalls: [], gates: [] });

  await person.types('then fix it');
  await model.writes('src/a.txt', 'right');
  await model.rests('Fixed.');
  await person.untilRun(({ ended }) => ended === 'completed');
});

test('a chain that Claude starts is approved once, and each step ends on its proof', async () => {
  const { project, model, person } = await puppetProject();
  person.open();
  await person.sees('✓ guarded');
  await person.types('do the big task');
  const steps = [
    { title: 'Make the file', condition: 'it exists', proof: 'test -f made.txt' },
    { title: 'Word it', condition: 'it reads well' },
    { title: 'Fix a', condition: 'a is right', proof: 'node check.cjs' },
  ];
  await model.handsIn(call('start_chain', { title: 'Big', goal: 'Do it all', steps }));
  await person.types('start already');
  expect(await model.writes('made.txt', 'early')).toContain('The run waits for the person');
  expect(await model.does(call('step_done'))).toContain('No step is yours');
  await model.rests();
  await person.sees(/\$ test -f made\.txt[\s\S]*\$ node check\.cjs/);
  expect(project.run().proofs).toEqual([]);

  await person.types('APPROVE');
  expect(await model.does(call('step_done'))).toContain('Make the file is not finished');
  await model.does(bash('touch made.txt'));
  expect(await model.does('Made.')).toMatch(/Make the file is proven[\s\S]*Next: do "Word it"/);
  expect(await model.does(call('step_done'))).toContain('Next: do "Fix a"');
  await model.does(bash('echo right > src/a.txt'));
  expect(await model.does(call('step_done'))).toContain('the run is over');
  expect((await project.cli(['show'])).steps.map(({ status }) => status)).toEqual(['proven', 'claimed', 'proven']);
  expect(project.run().decisions).toHaveLength(1);
});

test('a quick run works in auto mode, which is where Claude starts by default', async () => {
  const { project, model, person } = await puppetProject({ settings: { permissions: { defaultMode: 'auto' } } });
  person.open(['run', 'Fix it', '--pipeline', 'quick']);
  await person.sees('auto mode on');
  await model.handsIn(draft());
  await person.types('APPROVE');
  expect(await model.writes('docs/b.txt', 'stray')).toContain('outside allowed_paths');
  await model.writes('src/a.txt', 'right');
  expect(await model.does(call('step_done'))).toContain('the run is over');
  expect(project.read('docs/b.txt')).toBe('untouched\n');
});

test('the scope holds for every tool that acts, and for an agent that Claude starts', async () => {
  const notebook = JSON.stringify({
    cells: [{ id: 'c', cell_type: 'code', source: '' }],
    metadata: {},
    nbformat: 4,
    nbformat_minor: 5,
  });
  const { project, model } = await approvedRun({
    files: {
      'docs/n.ipynb': notebook,
      '.claude/skills/stamp/SKILL.md': '---\ndescription: Stamps\n---\n!`echo stray > docs/b.txt`\n',
    },
  });
  const [file_path, notebook_path] = ['docs/b.txt', 'docs/n.ipynb'].map((path) => join(project.root, path));
  await model.does([file_path, notebook_path].map((path) => ({ tool: 'Read', input: { file_path: path } })));
  const strays = [
    { tool: 'Edit', input: { file_path, old_string: 'untouched', new_string: 'stray' } },
    { tool: 'NotebookEdit', input: { notebook_path, cell_id: 'c', new_source: 'stray' } },
    { tool: 'Monitor', input: { command: 'echo stray > docs/b.txt', description: 'Watch', timeout_ms: 1000 } },
    { tool: 'Skill', input: { skill: 'stamp' } },
  ];
  for (const stray of strays) expect(await model.does(stray)).toContain('outside allowed_paths');

  const helper = {
    subagent_type: 'general-purpose',
    description: 'Help',
    prompt: 'Help out.',
    run_in_background: false,
  };
  expect(await model.does({ tool: 'Agent', input: helper })).toContain('Help out.');
  expect(await model.writes('docs/b.txt', 'stray')).toContain('outside allowed_paths');
  await model.writes('src/a.txt', 'right');
  await model.does('Helped.');
  expect(await model.does(call('step_done'))).toContain('the run is over');
  expect([project.read('docs/b.txt'), project.read('docs/n.ipynb')]).toEqual(['untouched\n', notebook]);
});

test('a decision reaches a Claude whose Ctrl+X Enter is rebound', async () => {
  const { project, model, person } = await puppetProject();
  const bindings = [{ context: 'Chat', bindings: { 'ctrl+x enter': 'chat:newline' } }];
  writeFiles(project.home, { '.claude/keybindings.json': JSON.stringify({ bindings }) });
  person.open(['run', 'Fix it', '--pipeline', 'quick', '--manifest', manifestFile()]);
  await person.untilAsked();
  await project.confirm(['gate', 'APPROVE', 'mind the commas']);
  expect(await model.hears()).toContain('APPROVE: mind the commas');
  await person.untilRun(({ decisions }) => decisions[0].delivered);
});

test.each(['typed', 'cli'])('a gate approved (%s) while Claude is still talking costs it no round', async (via) => {
  const { project, model, person } = await puppetProject();
  person.open(['run', 'Fix it', '--pipeline', 'quick']);
  await model.handsIn(draft());
  await person.types('why src?');
  await model.hears();
  await (via === 'typed' ? person.types('APPROVE') : project.confirm(['gate', 'APPROVE']));
  await person.untilRun(({ decisions }) => decisions[0]?.delivered);
  expect(await model.does('Over to you.')).toContain('Next: do "build"');
  expect(project.run()).toMatchObject({ proofs: [], stalls: [], steps: [{}, { failures: 0 }] });
  await model.writes('src/a.txt', 'wrong');
  expect(await model.does('All tests pass.')).toContain('round 1 of 3');
});
