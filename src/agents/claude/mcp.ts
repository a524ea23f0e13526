import { type CallToolResult, createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { messageOf } from '../../engine/errors.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import { tidyInput } from './tidy-input.ts';
import { MCP_SERVER } from './tool-names.ts';
import { TOOLS, type ToolName } from './tool-schemas.ts';

/** `toolUseId` joins the call to its PreToolUse hook, which alone knows who made it. */
export type ToolRunner = (name: ToolName, input: unknown, toolUseId: string, signal: AbortSignal) => Promise<string>;

/** Otherwise Claude keeps a stream open to hear of changes, and its heartbeat wakes an idle app. */
const FIXED_TOOLS = { capabilities: { tools: { listChanged: false } } };

/** These change none of the project's files. Marked so, they work in Claude's plan mode. */
const TALKING_TOOLS = new Set(['brief', 'report', 'ask', 'widen_scope', 'note', 'halt', 'acknowledge']);

export function serveTools(runTool: ToolRunner): (request: Request) => Promise<Response> {
  return createMcpHandler(({ requestInfo }) => {
    const server = new McpServer({ name: MCP_SERVER, version: '1' }, FIXED_TOOLS);
    for (const [name, { description, inputSchema }] of Object.entries<{
      description: string;
      inputSchema: z.ZodObject;
    }>(TOOLS)) {
      const tool = {
        description,
        annotations: { readOnlyHint: TALKING_TOOLS.has(name) },
        inputSchema: z.preprocess((input) => tidyInput(input), inputSchema),
      };
      server.registerTool(name, tool, async (input, { mcpReq }): Promise<CallToolResult> => {
        const signal = AbortSignal.any([mcpReq.signal, ...(requestInfo ? [requestInfo.signal] : [])]);
        try {
          const text = await runTool(name as ToolName, input, String(mcpReq._meta?.['claudecode/toolUseId']), signal);
          return { content: [{ type: 'text', text: maskKnownSecrets(text) }] };
        } catch (error) {
          return { content: [{ type: 'text', text: maskKnownSecrets(messageOf(error)) }], isError: true };
        }
      });
    }
    return server;
  }).fetch;
}
