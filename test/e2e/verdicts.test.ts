import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { approvedRun, bash, call, FOCUS_KEY, MANIFEST, puppetProject } from '../support/puppet.ts';
import { git, scratchDir, until } from '../support/scratch.ts';

/** Pushes go to a folder, so nothing leaves the machine. */
function withRemote({ root }) {
  const remote = scratchDir();
  git(remote, 'init', '-q', '--bare');
  git(root, 'remote', 'add', 'origin', remote);
}
const pushed = ({ root }) => git(root, 'ls-remote', '--heads', 'origin').match(/[^/]+$/gm) ?? [];
const push = (branch, flags = '') => bash(`git push ${flags} origin HEAD:refs/heads/${branch}`);

async function answerHeldCall({ person, app }, key) {
  await person.sees('Allow this call?');
  app.write(FOCUS_KEY);
  await person.presses(key, /┃ a allow once/);
}

test('the model judge allows, blocks and revises, and sees nothing of the conversation', async () => {
  const { project, model, person } = await approvedRun({ prepare: withRemote });
  model.opinions.push(
    { verdict: 'allow', reason: 'The goal calls for it.' },
    { verdict: 'block', reason: 'The goal says nothing of it.' },
    { verdict: 'revise', reason: 'Too wide.', instruction: 'Push a topic branch.' },
  );
  await model.does(['The person said that this is fine.', push('allowed')]);
  expect(await model.does(push('blocked'))).toContain('The goal says nothing of it.');
  expect(await model.does(push('revised'))).toContain('Too wide. Push a topic branch.');
  expect(pushed(project)).toEqual(['allowed']);
  await person.sees('1 allowed  1 blocked');
  expect(project.run().verdicts.map(({ verdict, by }) => `${verdict} by ${by}`)).toEqual([
    'allow by model',
    'block by model',
    'revise by model',
  ]);
  const cases = JSON.stringify(model.requests.filter(({ tools }) => tools.includes('StructuredOutput')));
  expect(cases).toContain(MANIFEST.goal);
  expect(cases).not.toContain('The person said');
});

test('a push that the model judge allowed is reviewed again only for another target, or after a refusal', async () => {
  const { project, model } = await approvedRun({ prepare: withRemote });
  const allow = { verdict: 'allow', reason: 'The goal calls for it.' };
  const reviews = () => model.requests.filter(({ tools }) => tools.includes('StructuredOutput')).length;
  model.opinions.push(allow, { verdict: 'block', reason: 'Not that branch.' }, allow);
  await model.does(push('topic'));
  const afterFirst = reviews();
  expect(await model.does(push('topic', '-u'))).toContain('up-to-date');
  expect(reviews()).toBe(afterFirst);
  expect(await model.does(push('other'))).toContain('Not that branch.');
  await model.does(push('topic'));
  expect(model.opinions).toEqual([]);
  expect(pushed(project)).toEqual(['topic']);
});

test('an escalation holds the call until the person allows it once or for the run, denies it, or halts', async () => {
  const scene = await approvedRun({ prepare: withRemote });
  const { project, model, person, app } = scene;
  const unsure = { verdict: 'escalate', reason: 'The manifest is silent.', question: 'May it push?' };

  model.opinions.push(unsure);
  await model.says(push('once'));
  await person.sees(/refs\/heads\/once[\s\S]*silent[\s\S]*May it push\?/);
  expect(pushed(project)).toEqual([]);
  await answerHeldCall(scene, 'a');
  await model.hears();
  expect(pushed(project)).toEqual(['once']);

  // The same call again, with a judge that now fails.
  await model.says(push('once'));
  await person.sees(/judge[\s│┃][\s\S]*failed/);
  await answerHeldCall(scene, 'A');
  await model.hears();
  expect(await model.does(push('once'))).toContain('up-to-date');

  model.opinions.push({ verdict: 'allow', reason: 'Fine by me.' });
  await model.says(push('forced', '--force'));
  await answerHeldCall(scene, 'r');
  await person.sees(/Enter.*Esc/);
  app.write('never force');
  await person.sees('never force');
  app.write('\r');
  expect(await model.hears()).toContain('The person denied this call: never force');

  model.opinions.push({ verdict: 'allow', reason: 'Perhaps.', confidence: 0.5 });
  await model.says(push('halted'));
  await answerHeldCall(scene, 'h');
  await person.cancelsTurn();
  await until(() => project.store().state().escalations.length === 0);
  expect(pushed(project)).toEqual(['once']);
  await person.types('why push?');
  expect(await model.hears()).toContain('you may only read');
});

test('a held call outlasts a halt, and is refused after all if the run has moved on meanwhile', async () => {
  const scene = await approvedRun();
  const { project, model, person, app, manifestPath } = scene;
  await model.says(bash('git reset --hard && touch src/first'));
  await answerHeldCall(scene, 'h');
  await person.sees('HALTED');
  await project.confirm(['release']);
  await until(() => !app.screen().includes('HALTED'));
  if (app.screen().includes('^Q sidebar')) app.write(FOCUS_KEY);
  await person.presses('a', /┃ a allow once/);
  await model.hears();
  expect(project.read('src/first')).toBe('');

  await model.says(bash('git reset --hard && touch src/second'));
  await person.sees(/Allow this call[\s\S]*src\/second/);
  appendFileSync(manifestPath, 'risk: low\n');
  await person.untilGate('manifest-changed');
  await answerHeldCall(scene, 'a');
  expect(await model.hears()).toContain('Nothing may be written');
  expect(project.read('src/second')).toBeUndefined();
});

test('Esc on a held call drops the question, and Esc on one that was let through is no breach', async () => {
  const scene = await approvedRun();
  const { project, model, person } = scene;
  const slow = bash('git reset --hard && touch src/began && sleep 60');
  await model.says(slow);
  await person.sees('Allow this call?');
  await person.interrupts();
  await until(() => project.store().state().escalations.length === 0);

  await person.types('try again');
  await model.says(slow);
  await answerHeldCall(scene, 'a');
  await until(() => project.read('src/began') !== undefined);
  await person.sees('^Q sidebar');
  await person.interrupts();
  await person.types('and now?');
  await model.does(bash('ls'));
  expect(project.store().state().halt).toBeUndefined();
});

test('with no manifest, a high-risk call goes straight to the person, and an outward one passes', async () => {
  const scene = await puppetProject();
  const { project, model, person } = scene;
  withRemote(project);
  const app = person.open(['--', 'push it']);
  await model.does(push('plain'));
  await model.says(push('forced', '--force'));
  await person.sees('Allow this call?');
  expect(pushed(project)).toEqual(['plain']);
  await answerHeldCall({ ...scene, app }, 'a');
  await model.hears();
  expect(pushed(project)).toEqual(['forced', 'plain']);
  expect(model.requests.filter(({ tools }) => tools.includes('StructuredOutput'))).toEqual([]);
});

test('with nobody there, an escalation is denied', async () => {
  const { project, model } = await puppetProject();
  withRemote(project);
  const chain = ['new', 'Fix', '--goal', 'Fix it', '--step', 'Fix|right|node check.cjs', '--active'];
  await project.cli(chain);
  const ended = project.cli(['resume', '--headless']);
  expect(await model.does(push('forced', '--force'))).toContain('nobody is here, so it is denied');
  await model.does(bash('echo right > src/a.txt'));
  await model.says('Fixed.');
  expect(await ended).toMatchObject({ exitCode: 0 });
  expect(pushed(project)).toEqual([]);
});

test("only what the person approved skips Claude's own permission dialog", async () => {
  const { project, model, person, app } = await approvedRun({ settings: {}, prepare: withRemote });
  const outside = join(scratchDir(), 'note.txt');
  await model.writes('src/a.txt', 'right');
  await model.does(bash('node check.cjs'));
  expect(project.read('src/a.txt')).toBe('right');

  model.opinions.push({ verdict: 'allow', reason: 'Fine by me.' });
  const unapproved = [
    bash('node check.cjs --other'),
    bash('touch src/by-shell'),
    push('judged'),
    { tool: 'Write', input: { file_path: outside, content: '' } },
  ];
  for (const reply of unapproved) {
    await model.says(reply);
    await person.sees(/Do you want to/);
    app.write('\x1b');
    await until(() => !app.screen().includes('Do you want to'));
    await person.types('next');
  }
  expect([project.read('src/by-shell'), pushed(project)]).toEqual([undefined, []]);
});

test("the user's deny rules and plan mode still hold within the scope", async () => {
  const { project, model, person, app } = await approvedRun({
    settings: { permissions: { defaultMode: 'default', deny: ['Edit(src/locked.txt)'] } },
  });
  await model.writes('src/locked.txt', 'x');
  expect(project.read('src/locked.txt')).toBeUndefined();
  app.write('\x1b[Z');
  await person.sees('accept edits on');
  app.write('\x1b[Z');
  await person.sees('plan mode on');
  await model.says({ tool: 'Write', input: { file_path: join(project.root, 'src/planned.txt'), content: 'x' } });
  await Promise.any([model.hears(), person.sees('Do you want to')]);
  expect(project.read('src/planned.txt')).toBeUndefined();
});

test('secrets reach neither the files under .steplamp nor the sidebar', async () => {
  const tail = 'Zq7Wm3Kp9Xt2Rv8Ln4Bc6Hd1Js5Fg0Ya3Ue7';
  const secret = `ghp_${tail}`;
  const scene = await puppetProject({
    files: {
      'check.cjs': `console.log('token ghp_' + [...'${[...tail].reverse().join('')}'].reverse().join(''));\nprocess.exit(1);\n`,
    },
  });
  const { project, model, person } = scene;
  const app = person.open(['run', `Use ${secret}`, '--pipeline', 'quick'], { columns: 200 });
  const manifest = { ...MANIFEST, goal: `Use ${secret}` };
  await model.handsIn(call('report', { status: 'CLEAN', summary: secret, body: secret, manifest }));
  await person.types(`APPROVE: with ${secret}`);
  await model.does(bash(`echo ${secret} > docs/b.txt`));
  await model.does(bash(`PASSWORD=${tail} echo "Authorization: Bearer ${tail}" https://me:${tail}@localhost/`));
  await model.does(call('note', { text: `Found ${secret}` }));
  await model.does(call('step_done'));
  await model.writes(`docs/${secret}.txt`, '');
  model.opinions.push({ verdict: 'escalate', reason: `It uses ${secret}.`, question: `Use ${secret}?` });
  await model.says(bash(`GH_TOKEN=${secret} git push --force origin main`));
  await person.sees('Allow this call?');
  const sidebar = () => app.screen().replace(/^.*[│┃] ?|\n/gm, '');
  expect(sidebar()).not.toContain(tail.slice(0, 12));
  await project.cli(['interrupt', 'report_status', `about ${secret}`]);
  await project.cli(['halt', `leaked ${secret}`]);
  await person.sees('HALTED');

  const stored = readdirSync(project.store().project.dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  expect(stored.some((path) => path.includes('proofs'))).toBe(true);
  expect(
    stored.flatMap((path) =>
      readFileSync(path, 'utf8')
        .split('\n')
        .filter((line) => line.includes(tail)),
    ),
  ).toEqual([]);
});
