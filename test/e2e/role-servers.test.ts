import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pipelineProject, report } from '../support/flows.ts';
import { REPO, scratchDir } from '../support/scratch.ts';

const SERVER = join(REPO, 'test/memory/packages/node_modules/.bin/mcp-server-memory');

test.skipIf(!existsSync(SERVER))(
  "the manual's name for a plugin's MCP server is the one that its tools have (needs test/memory/packages)",
  async () => {
    const [name] = /mcp__[\w-]*claude-mem[\w-]*/.exec(readFileSync(join(REPO, 'docs/pipelines.md'), 'utf8'));
    const known = { type: 'entity', name: 'cart', entityType: 'module', observations: ['Amounts are whole cents'] };
    const graph = join(scratchDir({ 'graph.jsonl': JSON.stringify(known) }), 'graph.jsonl');
    // Another memory server, under the names that claude-mem gives its plugin and its server.
    const plugin = scratchDir({
      '.claude-plugin/plugin.json': JSON.stringify({ name: 'claude-mem' }),
      '.mcp.json': JSON.stringify({
        mcpServers: { 'mcp-search': { command: SERVER, env: { MEMORY_FILE_PATH: graph } } },
      }),
    });
    const search = { tool: `${name}__search_nodes`, input: { query: 'cart' } };
    const load = { tool: 'ToolSearch', input: { query: `select:${search.tool}` } };
    const project = await pipelineProject(
      { scout: [load, search, report('Whole cents.')] },
      {
        files: { '.steplamp/roles/researcher.md': `---\ntools: Read, Grep, ${name}\n---\n` },
        settings: { permissions: { defaultMode: 'default', allow: [name] } },
      },
    );
    const run = ['run', 'Which unit is the cart in?', '--pipeline', 'scout', '--', '--plugin-dir', plugin];
    expect((await project.headless(...run)).outcome).toBe('done');
    expect(project.requestsOf('scout')[0].system).toContain(`MCP tools whose names start with ${name}`);
    expect(project.heardBy('scout')).toContain('Amounts are whole cents');
  },
);
