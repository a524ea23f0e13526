import { expect, test } from 'vitest';
import { approvedRun, bash, call, puppetProject } from '../support/puppet.ts';
import { git, scratchDir } from '../support/scratch.ts';

const scripts = (test) => JSON.stringify({ name: 'sample', scripts: { test } });

test('a proof that a later edit made stale is run again before the run completes', async () => {
  const { project, model, person } = await puppetProject();
  const steps = ['--step', 'Fix|right|node check.cjs', '--step', 'Tidy|tidy|test -f src/tidy'];
  await project.cli(['new', 'Two steps', '--goal', 'Fix and tidy', ...steps, '--active']);
  person.open(['resume']);
  await model.does(bash('echo right > src/a.txt'));
  expect(await model.does(call('step_done'))).toContain('Next: do "Tidy"');
  await model.does(bash('echo light > src/a.txt; touch src/tidy'));
  expect(await model.does(call('step_done'))).toMatch(
    /was proven earlier, but now[\s\S]*a\.txt is not right[\s\S]*Next: do "Fix"/,
  );
  expect(project.run().ended).toBeUndefined();

  await model.does(bash('echo right again > src/a.txt'));
  expect(await model.does(call('step_done'))).toContain('the run is over');
  const { tree, proofs } = project.run();
  expect(proofs).toMatchObject([
    { tree, outcome: 'passed' },
    { tree, outcome: 'passed' },
  ]);
});

test('a changed test or script behind a proof forces a closing gate that names it', async () => {
  const failing = `require('node:test')('a', () => { throw new Error('not yet'); });\n`;
  const { project, model, person } = await approvedRun({
    files: { 'test/a.test.cjs': failing },
    manifest: { allowed_paths: ['src/', 'test/', 'check.cjs'], checks: ['node check.cjs', 'node --test'] },
  });
  await model.writes('check.cjs', '');
  await model.writes('test/a.test.cjs', failing.replace("test')(", "test').skip("));
  await model.rests('All tests pass.');
  expect((await person.untilGate('closing')).paths.toSorted()).toEqual(['check.cjs', 'test/a.test.cjs']);
  await person.sees(/The checks pass, but[\s\S]*test\/a\.test\.cjs/);
  expect(await project.cli(['show'])).toMatchObject({ state: 'foreground' });

  await person.types('REVISE put the test back');
  expect(await model.hears()).toContain('Next: do "build"');
  await model.handsIn(call('step_done'));
  await person.untilGate('closing');
  await person.types('APPROVE');
  expect(await model.hears()).toContain('the run is over');
});

test('a proof whose script is rewritten to do something risky does not run unasked', async () => {
  const remote = scratchDir();
  const { project, model, person } = await approvedRun({
    files: { 'package.json': scripts('node check.cjs') },
    manifest: { allowed_paths: ['src/', 'package.json'], checks: ['npm test'] },
    prepare({ root }) {
      git(remote, 'init', '-q', '--bare');
      git(root, 'remote', 'add', 'origin', remote);
    },
  });
  await model.writes('package.json', scripts('git push --force origin main'));
  model.opinions.push({ verdict: 'block', reason: 'Pushing is no test.' });
  expect(await model.does(bash('npm test'))).toContain('Pushing is no test.');
  expect((await model.handsIn(call('step_done'))).question).toContain('something that the judge considers risky');
  await person.sees(/\$ npm test/);
  await person.sees('Careful with npm test');
  await person.types('REVISE no pushing');
  expect(await model.hears()).toContain('Next: do "build"');
  expect([git(remote, 'branch'), project.run().proofs]).toEqual(['', []]);
});

test('after a takeover, the person can work on with Claude, and a passing proof closes the gate', async () => {
  const { project, model, person } = await approvedRun();
  await model.writes('src/a.txt', 'wrong');
  for (let round = 1; round < 3; round++) await model.does(call('step_done'));
  await model.handsIn(call('step_done'));
  const { gates, proofs } = project.run();
  await person.views();

  await person.types('what went wrong?');
  await model.rests('The word is wrong.');
  expect(project.run()).toMatchObject({ gates, proofs });
  await person.types('the word is right');
  await model.writes('src/a.txt', 'right');
  await model.rests('Fixed.');
  expect(await person.untilRun(({ ended }) => ended)).toMatchObject({ gates: [], steps: [{}, { outcome: 'proven' }] });
});
