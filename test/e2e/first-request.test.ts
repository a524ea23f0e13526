import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { call, puppetProject } from '../support/puppet.ts';
import { CLAUDE, REPO } from '../support/scratch.ts';
import { claudeWithSettings } from '../support/wrapped-claude.ts';

const OLDEST = join(REPO, 'test/agents/claude/oldest/node_modules/.bin/claude');

/** A `claude` that gets the list of our tools long after it was sent, as a starved process does. */
async function slowToTakeTools(claude) {
  const relay = createServer(async (incoming, response) => {
    const body = await buffer(incoming);
    const { method, headers, url } = incoming;
    request(`http://127.0.0.1:${url.slice(1)}`, { method, headers }, async (answer) => {
      if (body.includes('tools/list')) await setTimeout(1500);
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on('error', () => response.destroy())
      .end(body);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => relay.close().closeAllConnections());
  const edit = `(text) => text.replace('127.0.0.1:', '127.0.0.1:${relay.address().port}/')`;
  return claudeWithSettings(edit, { flag: '--mcp-config', claude });
}

test.for([
  ['the current', CLAUDE],
  ['the oldest', OLDEST],
])(
  '%s Claude has our tools in the first request of each worker, however late it takes them in',
  async ([, claude], { skip }) => {
    skip(!existsSync(claude), 'Run: npm ci --prefix test/agents/claude/oldest');
    const pipeline = 'steps:\n  - { id: look, worker: researcher, artifact: look.md }\n';
    const { project, model, person } = await puppetProject({ files: { '.steplamp/pipelines/look.yaml': pipeline } });
    project.env.STEPLAMP_CLAUDE = await slowToTakeTools(claude);
    const app = person.open(['--', 'Look into it']);
    await model.hears();
    expect(model.requests.at(-1).tools).toContain('mcp__steplamp__start_run');
    expect(model.requests.at(-1).news).not.toContain('hook success');
    await model.does(call('start_run', { task: 'Look into it', pipeline: 'look' }));
    expect(model.requests.at(-1)).toMatchObject({
      thread: 'agent',
      tools: expect.arrayContaining(['mcp__steplamp__report']),
    });
    expect(app.screen()).not.toMatch(/hook error/i);
  },
);
