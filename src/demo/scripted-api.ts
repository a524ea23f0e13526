import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../engine/errors.ts';
import { ROLE_OPENING } from '../engine/workers.ts';

export type ReplyBlock = string | { tool: string; input?: object };
export type Reply = ReplyBlock | ReplyBlock[] | { status: number; type?: string; headers?: Record<string, string> };

interface ContentBlock {
  type: string;
  text?: string;
  content?: string | ContentBlock[];
}

interface RequestBody {
  model: string;
  stream?: boolean;
  system?: string | ContentBlock[];
  tools?: { name: string }[];
  messages: { role: string; content: string | ContentBlock[] }[];
}

export interface ModelRequest {
  /** Side calls (titles, the auto-mode classifier) carry no tools. */
  thread: 'lead' | 'agent' | 'side';
  /** Tells apart the conversations of roles and subagents. */
  agentId?: string;
  system: string;
  tools: string[];
  /** All text since the model last spoke: prompts, tool results and what hooks added. */
  news: string;
  body: RequestBody;
}

export type Responder = (request: ModelRequest) => Reply | undefined | Promise<Reply | undefined>;

export interface ScriptedApi {
  url: string;
  /** The tools that a script called although its request did not offer them, which no real model would do. */
  refused: string[];
  close(): void;
}

/** A stand-in for the Messages API on loopback, enough to drive the real `claude`. */
export async function startScriptedApi(
  respond: Responder,
  inputTokens: (request: ModelRequest) => number = () => 20_000,
): Promise<ScriptedApi> {
  const refused: string[] = [];
  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url?.split('?')[0] !== '/v1/messages') return sendError(response, 404, 'not scripted');
    const body = (await json(request)) as RequestBody;
    const described = describe(request, body);
    const reply =
      (await respond(described)) ?? (described.thread === 'side' ? '{"title":"Scripted session"}' : 'Done.');
    if (typeof reply === 'object' && 'status' in reply) {
      response.setHeaders(new Map(Object.entries(reply.headers ?? {})));
      return sendError(response, reply.status, 'scripted error', reply.type);
    }
    const unoffered = [reply]
      .flat()
      .flatMap((block) => (typeof block === 'string' || isOffered(block.tool, described) ? [] : block.tool));
    refused.push(...unoffered);
    if (unoffered.length > 0) return sendError(response, 400, `The request did not offer ${unoffered.join(', ')}.`);
    sendMessage(response, body, [reply].flat(), inputTokens(described));
  }

  // 400, because claude retries a 5xx, which would hide a broken script behind a long wait.
  const server = createServer((request, response) =>
    serve(request, response).catch((error: unknown) => sendError(response, 400, messageOf(error))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    refused,
    close: () => server.close().closeAllConnections(),
  };
}

function describe(request: IncomingMessage, body: RequestBody): ModelRequest {
  const isRole = body.messages.some(({ role, content }) => role === 'user' && textOf(content).includes(ROLE_OPENING));
  const session = isRole ? request.headers['x-claude-code-session-id'] : undefined;
  const agentId = (request.headers['x-claude-code-agent-id'] ?? session)?.toString();
  const tools = (body.tools ?? []).map((tool) => tool.name);
  const fresh = body.messages.slice(body.messages.findLastIndex((message) => message.role === 'assistant') + 1);
  const thread = tools.length === 0 ? 'side' : agentId ? 'agent' : 'lead';
  const news = fresh.map((message) => textOf(message.content)).join('\n');
  return { thread, agentId, system: textOf(body.system), tools, news, body };
}

/** Claude Code lists a deferred tool by name alone, on a line of a message. */
function isOffered(tool: string, { tools, body }: ModelRequest): boolean {
  const isDeferred = (): boolean => body.messages.some(({ content }) => textOf(content).split('\n').includes(tool));
  return tools.includes(tool) || (tools.includes('ToolSearch') && isDeferred());
}

function textOf(content: string | ContentBlock[] = ''): string {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? textOf(block.content)).join('\n');
}

function sendJson(response: ServerResponse, status: number, value: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

function sendError(response: ServerResponse, status: number, message: string, type = 'invalid_request_error'): void {
  sendJson(response, status, { type: 'error', error: { type, message } });
}

function sendMessage(response: ServerResponse, body: RequestBody, blocks: ReplyBlock[], inputTokens: number): void {
  const content = blocks.map((block) =>
    typeof block === 'string'
      ? { type: 'text', text: block }
      : {
          type: 'tool_use',
          id: `toolu_${randomUUID().replaceAll('-', '')}`,
          name: block.tool,
          input: block.input ?? {},
        },
  );
  const stop_reason = content.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: inputTokens, output_tokens: inputTokens > 0 ? 10 : 0 };
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model: body.model, usage };
  if (!body.stream) {
    sendJson(response, 200, { ...message, content, stop_reason });
    return;
  }

  const send = (type: string, data: object): boolean =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', { message: { ...message, content: [] } });
  for (const [index, block] of content.entries()) {
    const isText = block.type === 'text';
    const delta = isText
      ? { type: 'text_delta', text: block.text }
      : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
    send('content_block_start', { index, content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) } });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  send('message_delta', { delta: { stop_reason }, usage });
  send('message_stop', {});
  response.end();
}
