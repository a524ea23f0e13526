import { readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runView, SILENT_AFTER_MS } from '../../src/app/screen/run-view.ts';
import { scratchProject } from '../support/project.ts';
import { scratchDir, until } from '../support/scratch.ts';
import { supervise } from '../support/supervised.ts';

const FILES = {
  'src/a/x.ts': '',
  'src/b/x.ts': '',
  '.steplamp/pipelines/team.yaml':
    'extends: team\nwithout: [request, clarify, explore, requirements, research, refine, plan-review]\n',
};
const TASKS = ['a', 'b'].map((name) => ({ id: name, title: name, owns: [`src/${name}/**`] }));

/** A team run in which task `a` has its builder. */
async function building(project = scratchProject(FILES)) {
  const claude = supervise(project);
  await claude.start('team', { goal: 'Work', allowed_paths: ['src/'] });
  await claude.reports('plan', { tasks: TASKS });
  await claude.decide();
  const agent = await claude.agentOf('a.build');
  const writes = (file_path, who = agent) => who.tries('Write', { file_path, content: '' });
  return { project, claude, agent, writes };
}

test('a builder writes the files that the plan gives it, and no others', async () => {
  const { project, claude, agent, writes } = await building();
  const manifest = `.steplamp/runs/${claude.run.id}/manifest.yaml`;
  for (const path of ['src/b/x.ts', 'README.md', 'src/a/../b/x.ts', '.steplamp/../src/b/x.ts', manifest])
    expect([path, await writes(`${project.root}/${path}`)]).toEqual([path, 'deny']);
  expect(await agent.tries('Bash', { command: 'echo x > src/b/x.ts' })).toBe('deny');
  expect(await writes(`${project.root}/src/a/x.ts`)).toBe('allow');
});

test('the lead and its helpers write nothing while a role has the step', async () => {
  const { project, claude, writes } = await building();
  const file_path = `${project.root}/src/a/x.ts`;
  expect(await writes(file_path, claude.lead)).toBe('deny');
  expect(await claude.tries('Write', { file_path, content: '' }, { agent_id: 'helper' })).toBe('deny');
});

test('the scope holds when the state folder is a symlink', async () => {
  const project = scratchProject({ ...FILES, '.gitignore': '.steplamp\n' });
  const elsewhere = join(scratchDir(), 'state');
  renameSync(join(project.root, '.steplamp'), elsewhere);
  symlinkSync(elsewhere, join(project.root, '.steplamp'));
  const { claude, writes } = await building(project);
  expect(await writes(`${project.root}/src/b/x.ts`)).toBe('deny');
  expect(await writes(`${elsewhere}/runs/${claude.run.id}/manifest.yaml`)).toBe('deny');
  expect(await writes(`${project.root}/src/a/x.ts`)).toBe('allow');
});

test('with no run, steplamp has no opinion on a write, and lets the turn end whatever is said', async () => {
  const project = scratchProject(FILES);
  const claude = supervise(project);
  expect(await claude.tries('Write', { file_path: `${project.root}/src/b/x.ts`, content: '' })).toBeUndefined();
  expect(
    await claude.hook('Stop', { last_assistant_message: 'All finished. Restart depending on your setup.' }),
  ).toEqual({});
});

test.each([
  { last_assistant_message: 'I have finished.' },
  { output: 'I have "finished".\n' },
  { last_assistant_message: 'I cannot say STATUS: CLEAN here' },
])('an agent that stops with %j is asked for its report', async (reply) => {
  const { claude, agent } = await building();
  expect((await agent.hook('Stop', reply)).hookSpecificOutput.additionalContext).toContain('is still open');
  expect(claude.status('a.build')).toBe('active');
});

test('BLOCKED is accepted, ends the artifact, and goes to the person', async () => {
  const { project, claude, agent } = await building();
  await claude.reports('a.build', { status: 'BLOCKED', summary: 'The API is gone' });
  expect(claude.run.gates).toMatchObject([{ kind: 'takeover', details: ['The API is gone'] }]);
  expect(project.read(`.steplamp/runs/${claude.run.id}/build-a.md`)).toMatch(/\nSTATUS: BLOCKED — The API is gone\n$/);
  expect(agent.afterBatch).toMatchObject({ continue: false });
});

test('an agent that makes no call for a long time is flagged as silent', async () => {
  const { claude, agent } = await building();
  const { live, store } = claude.checkout;
  const statusAfter = (quietMs) => {
    const workers = { [agent.spec.id]: { startedAt: 0, doing: { action: 'Read', at: Date.now(), repeats: 1 } } };
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + quietMs);
    const { lanes } = runView(live, store.state(), { tree: live.run.tree, changes: [] }, { workers });
    clock.mockRestore();
    return lanes[0].status;
  };
  expect([statusAfter(0), statusAfter(SILENT_AFTER_MS)]).toEqual(['working', 'silent']);
});

test("a person's edit of the plan's tasks is what gets built", async () => {
  const project = scratchProject(FILES);
  const claude = supervise(project);
  await claude.start('team', { goal: 'Work', allowed_paths: ['src/'] });
  await claude.reports('plan', { tasks: TASKS });
  const plan = `.steplamp/runs/${claude.run.id}/plan.md`;
  project.write({ [plan]: readFileSync(join(project.root, plan), 'utf8').replace('title: b', 'title: edited') });
  await expect(claude.decide()).rejects.toThrow('has changed since it was shown');
  await claude.decide();
  expect(claude.run.tasks.map(({ title }) => title)).toEqual(['a', 'edited']);
});

test("a program that writes another task's file is caught afterwards, and goes to the person", async () => {
  const { project, claude, agent } = await building();
  const call = { tool_name: 'Bash', tool_input: { command: 'npm run build' }, tool_use_id: 'build' };
  await agent.hook('PreToolUse', call);
  project.write({ 'src/a/x.ts': 'own', 'src/b/x.ts': 'stray' });
  await agent.hook('PostToolUse', call);
  await claude.reports('a.build');
  expect(claude.run.gates).toMatchObject([{ kind: 'drift', paths: ['src/b/x.ts'] }]);
  await claude.decide('REVERT');
  expect([project.read('src/a/x.ts'), project.read('src/b/x.ts')]).toEqual(['own', '']);
});

test('a read-only role may look around, run the tests, and work in a temporary folder', async () => {
  const project = scratchProject(FILES);
  const claude = supervise(project);
  await claude.start('team', { goal: 'Work', allowed_paths: ['src/'] });
  const agent = await claude.agentOf('plan');
  const commands = [
    'git status --short && git diff HEAD && git log -3 --stat && git stash list && git tag -l',
    'npm test 2>&1 | tail -20',
    'dir=$(mktemp -d) && cp -r . "$dir" && cd "$dir" && npm ci && npm pack',
    'mkdir -p /tmp/rehearsal && cp -r . /tmp/rehearsal && cd /tmp/rehearsal && npm publish --dry-run',
    "cat > /tmp/try.mjs <<'END'\nconsole.log(1);\nEND\nnode /tmp/try.mjs",
  ];
  for (const command of commands) expect.soft(await agent.tries('Bash', { command }), command).not.toBe('deny');
});

test('two builders take turns to write a file that they share', async () => {
  const project = scratchProject(FILES);
  const claude = supervise(project);
  await claude.start('team', { goal: 'Work', allowed_paths: ['src/'] });
  await claude.reports('plan', { tasks: TASKS.map((task) => ({ ...task, shared: ['src/index.ts'] })) });
  await claude.decide();
  const [first, second] = [await claude.agentOf('a.build'), await claude.agentOf('b.build')];
  const write = (path) => ({ file_path: `${project.root}/${path}`, content: '' });
  const call = { tool_name: 'Write', tool_input: write('src/index.ts'), tool_use_id: 'first' };
  await first.hook('PreToolUse', call);
  const order = [];
  const waiting = second.tries('Write', write('src/index.ts')).then((answer) => order.push(answer));
  expect(await second.tries('Write', write('src/b/x.ts'))).toBe('allow');
  order.push('first is done');
  await first.hook('PostToolUse', call);
  await waiting;
  expect(order).toEqual(['first is done', 'allow']);
});

test('with nobody watching, a command in the background is waited for only as long as a proof', async () => {
  const { agent } = await building(scratchProject({ ...FILES, '.steplamp/config.yaml': 'proof_timeout_seconds: 1\n' }));
  const background_tasks = [{ id: 'server', type: 'shell', status: 'running' }];
  await agent.hook('Stop', { background_tasks });
  expect((await agent.hook('Stop', { background_tasks })).hookSpecificOutput).toBeUndefined();
  await until(() => agent.inbox.length > 0);
  await agent.hears();
  expect((await agent.hook('Stop', { background_tasks })).hookSpecificOutput.additionalContext).toContain('still open');
});
