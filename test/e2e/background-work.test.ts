import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { heldLine } from '../support/flows.ts';
import { scratchProject, scriptModel } from '../support/project.ts';
import { approvedRun, bash, call, HALT_KEY, TRUSTING } from '../support/puppet.ts';
import { CLAUDE, until } from '../support/scratch.ts';
import { claudeWithSettings } from '../support/wrapped-claude.ts';
import { hasFence } from '../workspace/fence/support.ts';

/** Claude ends a background subagent that makes no progress for this long. Its default is ten minutes. */
const STALL_MS = 4000;

/** Halts for longer than that while a subagent waits for the model. Resolves to what the lead is then told of it. */
async function haltDuringSubagent(claude) {
  const project = scratchProject({ 'a.txt': '' });
  const answer = heldLine('The answer is 17.');
  const helper = {
    description: 'Help',
    prompt: 'Help out.',
    subagent_type: 'general-purpose',
    run_in_background: true,
  };
  const leadsLines = [{ tool: 'Agent', input: helper }, 'Waiting for it.'];
  const requests = await scriptModel(
    project,
    ({ thread }) => (thread === 'agent' ? answer() : thread === 'lead' ? leadsLines.shift() : undefined),
    { settings: { env: { CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS: `${STALL_MS}` } } },
  );
  project.env.STEPLAMP_CLAUDE = claude;
  const app = project.open(['--', 'Get help']);
  await until(() => answer.isReached, app.screen);
  app.write(HALT_KEY);
  await app.waitFor('HALTED');
  await setTimeout(STALL_MS + 500);
  await project.confirm(['release']);
  await expect.poll(app.screen, { timeout: 60_000 }).not.toContain('HALTED');
  // Claude's overdue timers fire first.
  await setTimeout(1000);
  answer.open();
  const told = () => requests.find(({ thread, news }) => thread === 'lead' && news.includes('</task-notification>'));
  return (await until(told, app.screen)).news;
}

test('a subagent outlasts a halt that Claude alone would take for a stall', async () => {
  expect(await haltDuringSubagent(CLAUDE)).toMatch(/<status>completed<.*The answer is 17/s);
  const withTheirLimit = claudeWithSettings("(text) => text.replace('CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS', 'UNUSED')");
  expect(await haltDuringSubagent(withTheirLimit)).toMatch(/<status>failed<.*stalled/s);
});

test.skipIf(!hasFence)(
  "the files that Claude's sandbox keeps in the project during a command are no change",
  async () => {
    const { project, model, person } = await approvedRun({
      settings: { ...TRUSTING, sandbox: { enabled: true, failIfUnavailable: true } },
    });
    await model.does(bash('sleep 600', { run_in_background: true }));
    await until(() => existsSync(join(project.root, '.bashrc')));
    await model.writes('src/a.txt', 'right\n');
    await model.says(call('step_done'));
    const run = await person.untilRun(({ ended, gates }) => ended || gates.length > 0);
    expect(run).toMatchObject({ ended: 'completed', gates: [] });
    expect(readdirSync(project.root)).toEqual(expect.arrayContaining(['.bashrc', '.gitconfig', '.mcp.json']));
    expect(run.edits.flatMap(({ paths }) => paths)).toEqual(['src/a.txt']);
    expect(await project.cli(['show'])).toMatchObject({ verdict: 'done' });
  },
);
