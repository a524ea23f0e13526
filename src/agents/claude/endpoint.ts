import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../engine/errors.ts';
import { maskKnownSecrets } from '../../judge/known-secrets.ts';
import { sha256 } from '../../store/sha256.ts';
import { type HookAnswer, type HookEvent, PART_HEADER } from './hook-events.ts';

export interface Endpoint {
  /** Serves one agent, which is known by its token. */
  open(routes: Routes | LogRoute): Connection;
  close(): void;
}

export interface Connection {
  url: string;
  token: string;
  close(): void;
}

export interface Routes {
  /** `signal` fires when Claude stops waiting, as on Esc. */
  hook(event: HookEvent, part: number, signal: () => AbortSignal): HookAnswer | Promise<HookAnswer>;
  mcp(request: Request): Promise<Response>;
}

/** Takes one agent's telemetry. It has a token of its own, which opens nothing else. */
export interface LogRoute {
  logs(body: Buffer): void;
}

const LARGEST_BODY = 32 * 1024 * 1024;
/** The fields of a hook's answer that the model or the person reads. A tool's input must pass unchanged. */
const MESSAGE_FIELDS = new Set([
  'additionalContext',
  'permissionDecisionReason',
  'reason',
  'stopReason',
  'systemMessage',
]);

/** Serves Claude's hooks and our tools on loopback. Nothing here can approve or release. */
export async function openEndpoint(): Promise<Endpoint> {
  // By digest, so that the time of a look-up says nothing about a token.
  const served = new Map<string, Routes | LogRoute>();

  // Every failure is an error status, which Claude Code turns into a blocked call.
  const server = createServer(
    { keepAliveTimeout: 0, requestTimeout: 0, connectionsCheckingInterval: 2 ** 31 - 1 },
    (request, response) => {
      const routes = served.get(sha256(request.headers.authorization ?? ''));
      if (request.headers.origin !== undefined) refuse(response, 403, 'Browsers may not call steplamp.');
      else if (!routes) refuse(response, 401, 'Wrong token.');
      else if (request.method !== 'POST') refuse(response, 405, 'Only POST is served.');
      else if (Number(request.headers['content-length']) > LARGEST_BODY)
        refuse(response, 413, 'The body is over 32 MB.');
      else receive(request, response, (body) => route(routes, request, response, body));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  function open(routes: Routes | LogRoute): Connection {
    const token = randomBytes(32).toString('hex');
    const digest = sha256(`Bearer ${token}`);
    served.set(digest, routes);
    return { url: `http://127.0.0.1:${port}`, token, close: () => void served.delete(digest) };
  }
  return { open, close: () => server.close().closeAllConnections() };
}

function receive(request: IncomingMessage, response: ServerResponse, serve: (body: Buffer) => Promise<void>): void {
  const chunks: Buffer[] = [];
  let size = 0;
  request.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > LARGEST_BODY) refuse(response, 413, 'The body is over 32 MB.');
    else chunks.push(chunk);
  });
  request.on('end', () => {
    if (size <= LARGEST_BODY)
      serve(Buffer.concat(chunks)).catch((error: unknown) => refuse(response, 500, messageOf(error)));
  });
}

async function route(
  routes: Routes | LogRoute,
  request: IncomingMessage,
  response: ServerResponse,
  body: Buffer,
): Promise<void> {
  const signal = (): AbortSignal => {
    const controller = new AbortController();
    if (response.closed) controller.abort();
    response.once('close', () => response.writableEnded || controller.abort());
    return controller.signal;
  };
  if ('logs' in routes) {
    routes.logs(body);
    response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  } else if (request.url?.split('?')[0] === '/hook') {
    const part = Number(request.headers[PART_HEADER] ?? 0);
    const answer = JSON.stringify(await routes.hook(JSON.parse(body.toString()), part, signal), maskMessage);
    response
      .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(answer) })
      .end(answer);
  } else if (request.url === '/mcp') {
    const headers = request.headers as Record<string, string>;
    const answer = await routes.mcp(
      new Request('http://127.0.0.1/mcp', { method: 'POST', headers, body, signal: signal() }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  } else {
    refuse(response, 404, 'No such route.');
  }
}

function maskMessage(field: string, value: unknown): unknown {
  return typeof value === 'string' && MESSAGE_FIELDS.has(field) ? maskKnownSecrets(value) : value;
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  if (response.writableEnded) return;
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { connection: 'close' }).end(`steplamp: ${reason}`);
}
