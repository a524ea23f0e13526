import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { openEndpoint } from '../../src/agents/claude/endpoint.ts';

const MEGABYTE = Buffer.alloc(2 ** 20, ' ');

async function serve() {
  const seen = [];
  const note = (answer) => (received) => seen.push(received) && answer();
  const server = await openEndpoint();
  onTestFinished(server.close);
  const endpoint = server.open({ hook: note(() => ({})), mcp: note(async () => new Response('{}')) });
  const authorization = `Bearer ${endpoint.token}`;
  const post = async (path, headers, body = '{}') =>
    (await fetch(endpoint.url + path, { method: 'POST', headers, body })).status;
  return { ...endpoint, seen, authorization, post };
}

test.each(['/hook', '/mcp'])('%s refuses a wrong token and a browser', async (path) => {
  const { url, seen, authorization, post } = await serve();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const wrong of [
    '',
    'Bearer',
    `Bearer ${'0'.repeat(64)}`,
    `${authorization}0`,
    `Bearer ${(await serve()).token}`,
  ])
    expect(await post(path, { authorization: wrong })).toBe(401);
  for (const origin of ['https://example.com', 'null']) expect(await post(path, { authorization, origin })).toBe(403);
  expect(seen).toEqual([]);
  expect(await post(path, { authorization })).toBe(200);
});

test.each([
  ['declared', { 'content-length': 2 ** 30 }],
  ['streamed', {}],
])('an oversized body is refused before its end (%s)', async (_, headers) => {
  const { url, seen, authorization, post } = await serve();
  const sending = request(`${url}/hook`, { method: 'POST', headers: { authorization, ...headers } });
  // The server hangs up on the rest.
  sending.on('error', () => {});
  const answered = once(sending, 'response');
  for (let sent = 0; sent < ('content-length' in headers ? 0 : 32); sent++) sending.write(MEGABYTE);
  sending.write('x');
  expect((await answered)[0].statusCode).toBe(413);
  sending.destroy();
  expect(seen).toEqual([]);
  expect(await post('/hook', { authorization })).toBe(200);
});

test('a body that is not JSON is an error status, which blocks the call', async () => {
  const { authorization, post } = await serve();
  expect(await post('/hook', { authorization }, '{"hook_event')).toBe(500);
  expect(await post('/approve', { authorization })).toBe(404);
});
