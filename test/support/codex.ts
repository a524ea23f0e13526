import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { REPO, scratchDir } from './scratch.ts';

const USAGE = { input_tokens: 700, input_tokens_details: { cached_tokens: 200 }, output_tokens: 30, total_tokens: 730 };

/**
 * A scripted Responses API on loopback, and an environment in which the real `codex` talks only to it.
 * `respond(body)` gives the reply's text, `{ command }` to run one, or `{ status }` for an HTTP error.
 */
export async function startScriptedCodex(respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || !request.url.endsWith('/responses')) return response.writeHead(404).end();
    const body = await json(request);
    requests.push(body);
    const reply = await respond(body);
    if (reply.status) return response.writeHead(reply.status).end('{"error":{"message":"scripted error"}}');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of eventsOf(reply, `reply-${requests.length}`)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const url = `http://127.0.0.1:${server.address().port}`;
  const home = scratchDir({ 'config.toml': configFor(url) });
  const env = {
    PATH: `${join(REPO, 'node_modules/.bin')}:${process.env.PATH}`,
    CODEX_HOME: home,
    // The server refuses to tunnel, so nothing else that Codex tries leaves this machine.
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
  };
  return { env, requests };
}

function configFor(url) {
  return `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;
}

function eventsOf(reply, id) {
  const item = reply.command
    ? { type: 'function_call', call_id: id, name: 'exec_command', arguments: JSON.stringify({ cmd: reply.command }) }
    : { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text: reply }] };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id, usage: USAGE } },
  ];
}
