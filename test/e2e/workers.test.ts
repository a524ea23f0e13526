import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { TOTAL } from '../../src/demo/sample-project.ts';
import { MANIFEST, RIGHT } from '../../src/demo/stories/discount.ts';
import { scratchCounter } from '../support/counter.ts';
import { heldLine, noFindings, pipelineProject, read, report, shell, type, write, yamlFile } from '../support/flows.ts';
import { claudePid, untilRun } from '../support/project.ts';
import { FOCUS_KEY, HALT_KEY } from '../support/puppet.ts';
import { scratchDir, until } from '../support/scratch.ts';

const files = {
  '.steplamp/pipelines/short.yaml':
    'extends: feature\nwithout: [preflight, research, plan, tests, verify, drift, promote, manager]\n',
};
const runOf = (task = 'Add a discount') => ['run', task, '--pipeline', 'short', '--manifest', yamlFile(MANIFEST)];
const BLOCKER = { severity: 'blocker', title: 'It needs a comment', evidence: `${TOTAL}:1` };

/** An MCP server of the user's, with one tool. */
const SERVER = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'prices', version: '1' } },
    'tools/list': { tools: [{ name: 'rate', description: 'The rate', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'The rate is 17.' }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify(result ? { jsonrpc: '2.0', id, result } : { jsonrpc: '2.0', id, error: { code: -32601, message: 'No such method' } }));
});`;

test('the pane follows the builder, what is typed there reaches the reviewer, and no request is wasted', async () => {
  const building = heldLine(write(TOTAL, RIGHT));
  const project = await pipelineProject(
    {
      build: (take) =>
        take === 1
          ? [read(TOTAL), building, report('Built.')]
          : [write(TOTAL, `// In cents.\n${RIGHT}`), report('Commented.')],
      critique: (take) => [take === 1 ? report('No.', { findings: [BLOCKER] }) : noFindings('Fine.')],
    },
    { files },
  );
  const lines = Array.from({ length: 400 }, (_, line) => `Requirement ${line} of the discount, said at some length.`);
  const terminal = project.open(runOf(lines.join('\n')));
  await project.decide('APPROVE', '', terminal);
  await until(() => building.isReached, terminal.screen);
  await terminal.waitFor('Do your step: build');
  await type(terminal, 'call it percent, not percentOff');
  await untilRun(project, ({ instructions }) => instructions.length > 0, terminal);
  building.open();
  await until(() => project.heardBy('lead').includes('the run is over'), terminal.screen);

  const [first] = project.requestsOf('build');
  expect(first.news.match(/Requirement \d+/g).slice(0, 300)).toEqual(
    lines.slice(0, 300).map((line) => line.split(' of')[0]),
  );
  expect(first.tools).toContain('mcp__steplamp__report');
  expect(first.tools).not.toContain('mcp__steplamp__start_run');
  expect(project.briefs.critique[1]).toContain('Typed to build:\n> call it percent, not percentOff');
  const sessions = (title) => new Set(project.requestsOf(title).map(({ agentId }) => agentId)).size;
  expect([sessions('build'), sessions('critique')]).toEqual([1, 2]);
  expect(['build', 'critique', 'lead'].map((title) => project.requestsOf(title).length)).toEqual([5, 2, 1]);
  expect((await project.cli(['report'])).markdown).toContain('call it percent, not percentOff');

  const kept = readdirSync(join(project.home, '.claude'), { recursive: true }).filter((name) =>
    name.endsWith('.jsonl'),
  );
  const texts = kept.map((name) => readFileSync(join(project.home, '.claude', name), 'utf8'));
  expect(texts.filter((text) => text.includes('Do your step'))).toEqual([]);
});

test("a worker has the user's MCP servers and deny rules, is frozen by a halt, and is started again after a crash", async () => {
  const counter = scratchCounter();
  const crashing = heldLine('');
  const project = await pipelineProject(
    {
      build: (take) =>
        take > 1
          ? [read(TOTAL), write(TOTAL, RIGHT), report('Built.')]
          : [shell(counter.command), { tool: 'mcp__prices__rate' }, shell('node --test 2>&1 | tail -5'), crashing],
      critique: [noFindings('Fine.')],
    },
    {
      files,
      settings: {
        permissions: { defaultMode: 'default', allow: ['Bash', 'mcp__prices'], deny: ['Bash(node --test:*)'] },
      },
    },
  );
  const server = join(scratchDir({ 'server.cjs': SERVER }), 'server.cjs');
  const servers = JSON.stringify({ mcpServers: { prices: { command: process.execPath, args: [server] } } });
  const terminal = project.open([...runOf(), '--', '--mcp-config', servers]);
  await project.decide('APPROVE', '', terminal);
  await counter.goesOn();
  terminal.write(HALT_KEY);
  await counter.isStill();
  await project.confirm(['release']);
  counter.finish();
  await until(() => crashing.isReached, terminal.screen);
  expect(project.heardBy('build')).toMatch(/The rate is 17[\s\S]*has been denied/);

  process.kill(claudePid(terminal, 'builder'), 'SIGKILL');
  const { steps } = await untilRun(project, ({ ended }) => ended, terminal);
  expect(steps.filter(({ failures }) => failures > 0)).toEqual([]);
  expect(project.read(TOTAL)).toBe(RIGHT);
});

test('with no screen, a key that the config does not have exits 1', async () => {
  const project = await pipelineProject({}, { files: { '.steplamp/config.yaml': 'no_such_key: 1\n' } });
  expect(await project.headless('run', 'Add it')).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining('no_such_key'),
  });
});

test('the sidebar tells and withdraws, and a cancelled first prompt and "continue" lose nothing', async () => {
  const [first, second] = [heldLine(read(TOTAL)), heldLine(write(TOTAL, RIGHT))];
  const project = await pipelineProject(
    {
      build: (take) => (take === 1 ? [first] : [read(TOTAL), second, report('Built.')]),
      critique: [noFindings('Fine.')],
    },
    { files },
  );
  const terminal = project.open(runOf());
  await project.decide('APPROVE', '', terminal);
  await until(() => first.isReached, terminal.screen);
  await terminal.waitFor('Do your step: build');
  // Claude puts the prompt back into its box, and takes the brief out of the conversation.
  terminal.write('\x1b');
  await terminal.waitFor(/─.*\n❯\sDo your step/);
  terminal.write('\x15');
  await type(terminal, 'continue');
  await until(() => second.isReached, terminal.screen);

  const presses = async (keys, expected) => {
    // The sidebar ignores keys that follow typing at once.
    await setTimeout(600);
    terminal.write(keys);
    await terminal.waitFor(expected);
  };
  await presses(FOCUS_KEY, 'Esc Claude');
  for (const [index, text] of ['use tabs', 'round down'].entries()) {
    await presses('T', 'Tell the workers');
    await presses(text, text);
    await presses('\r', new RegExp(`You said ─+ ${index + 1}`));
  }
  await presses('X', 'Withdraw which instruction?');
  await presses('\r', /You said ─+ 1/);
  second.open();
  const { instructions } = await untilRun(project, ({ ended }) => ended, terminal);
  expect(instructions).toMatchObject([{ text: 'use tabs' }, { text: 'round down', isWithdrawn: true }]);
  const toldOf = (text) => project.requests.filter(({ news }) => news.includes(text));
  expect(toldOf('From the person')).toMatchObject([{ system: expect.stringContaining('You build') }]);
  expect(toldOf('From the person')[0].news).toContain('To every worker:\n> use tabs');
  expect(project.heardBy('critique')).toContain('To every worker:\n> use tabs');
  expect(toldOf('round down')).toEqual([]);
});
