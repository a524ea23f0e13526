import { type CallToolResult, createMcpHandler, Server } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { messageOf, Refusal } from '../../engine/errors.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import type { AgentListener, RoleSpec } from '../agent.ts';
import { tidyInput } from './tidy-input.ts';
import { listTools } from './tool-listing.ts';
import { MCP_SERVER, READY_TOOL } from './tool-names.ts';
import { TOOLS, type ToolName } from './tool-schemas.ts';

/** Otherwise Claude keeps a stream open to hear of changes, and its heartbeat wakes an idle app. */
const FIXED_TOOLS = { capabilities: { tools: { listChanged: false } } };

/** These change none of the project's files. Marked so, they work in Claude's plan mode. */
const TALKING_TOOLS = new Set(['brief', 'report', 'ask', 'widen_scope', 'note', 'halt', 'acknowledge']);

/** Serves steplamp's tools to one worker. */
export function serveTools(
  role: RoleSpec | undefined,
  fork: boolean,
  listener: AgentListener,
  onListed: () => void,
): (request: Request) => Promise<Response> {
  const tools = listTools(role, fork).map((tool) => ({
    ...tool,
    annotations: { readOnlyHint: TALKING_TOOLS.has(tool.name) },
  }));
  return createMcpHandler(({ requestInfo }) => {
    const server = new Server({ name: MCP_SERVER, version: '1' }, FIXED_TOOLS);
    server.setRequestHandler('tools/list', () => {
      onListed();
      return { tools };
    });
    server.setRequestHandler('tools/call', async ({ params }, { mcpReq }): Promise<CallToolResult> => {
      const signal = AbortSignal.any([mcpReq.signal, ...(requestInfo ? [requestInfo.signal] : [])]);
      const { name } = params;
      // Any other text would be added to the prompt.
      if (name === READY_TOOL) return { content: [{ type: 'text', text: '{}' }] };
      try {
        if (!tools.some((tool) => tool.name === name)) throw new Refusal(`You have no tool "${name}".`);
        const input = checked(name as ToolName, params.arguments);
        // The id joins the call to its PreToolUse hook, which has judged it.
        const callId = String(mcpReq._meta?.['claudecode/toolUseId']);
        const { context = [] } = await listener({ type: 'tool', name, input, callId }, () => signal);
        return { content: [{ type: 'text', text: maskKnownSecrets(context.join('\n\n')) }] };
      } catch (error) {
        return { content: [{ type: 'text', text: maskKnownSecrets(messageOf(error)) }], isError: true };
      }
    });
    return server;
  }).fetch;
}

function checked(name: ToolName, given: unknown): unknown {
  const { data, error } = TOOLS[name].inputSchema.safeParse(tidyInput(given ?? {}));
  if (error) throw new Refusal(`The input was not accepted.\n${z.prettifyError(error)}`);
  return data;
}
