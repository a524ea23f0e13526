import { readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runView, SILENT_AFTER_MS } from '../../src/app/screen/run-view.ts';
import { scratchProject } from '../support/project.ts';
import { scratchDir } from '../support/scratch.ts';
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
  const agent = { agent_id: await claude.agentOf('a.build'), agent_type: 'steplamp-builder' };
  const writes = (file_path, who = agent) => claude.tries('Write', { file_path, content: '' }, who);
  return { project, claude, agent, writes };
}

test('a builder writes the files that the plan gives it, and no others', async () => {
  const { project, claude, agent, writes } = await building();
  const manifest = `.steplamp/runs/${claude.run.id}/manifest.yaml`;
  for (const path of ['src/b/x.ts', 'README.md', 'src/a/../b/x.ts', '.steplamp/../src/b/x.ts', manifest])
    expect([path, await writes(`${project.root}/${path}`)]).toEqual([path, 'deny']);
  expect(await claude.tries('Bash', { command: 'echo x > src/b/x.ts' }, agent)).toBe('deny');
  expect(await writes(`${project.root}/src/a/x.ts`)).toBe('allow');
});

test('an agent with only a type, and no step, writes nothing', async () => {
  const { project, writes } = await building();
  expect(await writes(`${project.root}/src/a/x.ts`, { agent_type: 'steplamp-builder' })).toBe('deny');
  expect(await writes(`${project.root}/src/a/x.ts`, { agent_id: 'unknown', agent_type: 'steplamp-builder' })).toBe(
    'deny',
  );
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
  expect(await claude.hook('SubagentStop', { ...agent, ...reply })).toEqual({
    decision: 'block',
    reason: expect.stringContaining('is still open'),
  });
  expect(claude.status('a.build')).toBe('active');
});

test('BLOCKED is accepted, ends the artifact, and goes to the person', async () => {
  const { project, claude, agent } = await building();
  await claude.reports('a.build', { status: 'BLOCKED', summary: 'The API is gone' });
  expect(claude.run.gates).toMatchObject([{ kind: 'takeover', details: ['The API is gone'] }]);
  expect(project.read(`.steplamp/runs/${claude.run.id}/build-a.md`)).toMatch(/\nSTATUS: BLOCKED — The API is gone\n$/);
  expect(await claude.hook('SubagentStop', agent)).toEqual({});
});

test('the lead is sent on while tasks remain', async () => {
  const { claude } = await building();
  const answer = await claude.hook('Stop', { last_assistant_message: '3 of 5 tasks remain and tests fail.' });
  expect(answer.hookSpecificOutput.additionalContext).toContain('subagent_type "steplamp-builder"');
});

test('the lead is not told to start an agent that is on its way', async () => {
  const { claude } = await building();
  expect(await claude.tries('Agent', { subagent_type: 'steplamp-builder' })).toBe('allow');
  expect(claude.session.nextMove()).toContain('Agents are at work');
  expect(await claude.tries('Agent', { subagent_type: 'steplamp-builder' })).toBe('deny');
});

test('an agent that makes no call for a long time is flagged as silent', async () => {
  const { claude, agent } = await building();
  const { follower, store } = claude.session;
  const statusAfter = (quietMs) => {
    const doing = { [agent.agent_id]: { action: 'Read', at: Date.now() - quietMs, repeats: 1 } };
    return runView(follower.live, store.state(), { tree: '', changes: [] }, { doing }).lanes.at(-1).status;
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
  const call = { ...agent, tool_name: 'Bash', tool_input: { command: 'npm run build' }, tool_use_id: 'build' };
  await claude.hook('PreToolUse', call);
  project.write({ 'src/a/x.ts': 'own', 'src/b/x.ts': 'stray' });
  await claude.hook('PostToolUse', call);
  await claude.reports('a.build');
  expect(claude.run.gates).toMatchObject([{ kind: 'drift', paths: ['src/b/x.ts'] }]);
  await claude.decide('REVERT');
  expect([project.read('src/a/x.ts'), project.read('src/b/x.ts')]).toEqual(['own', '']);
});

test('a read-only role may look around, run the tests, and work in a temporary folder', async () => {
  const project = scratchProject(FILES);
  const claude = supervise(project);
  await claude.start('team', { goal: 'Work', allowed_paths: ['src/'] });
  const agent = { agent_id: await claude.agentOf('plan') };
  const commands = [
    'git status --short && git diff HEAD && git log -3 --stat && git stash list && git tag -l',
    'npm test 2>&1 | tail -20',
    'dir=$(mktemp -d) && cp -r . "$dir" && cd "$dir" && npm ci && npm pack',
    'mkdir -p /tmp/rehearsal && cp -r . /tmp/rehearsal && cd /tmp/rehearsal && npm publish --dry-run',
    "cat > /tmp/try.mjs <<'END'\nconsole.log(1);\nEND\nnode /tmp/try.mjs",
  ];
  for (const command of commands) expect.soft(await claude.tries('Bash', { command }, agent), command).not.toBe('deny');
});
