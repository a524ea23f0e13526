import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { REPO, scratchDir } from '../support/scratch.ts';

const ENGINE = join(REPO, 'test/memory/packages');
const DIMENSIONS = 64;
/** The embedder is a stand-in, which knows that these words mean the same. */
const SYNONYMS = { invoice: 'bill' };

export const hasEngine = existsSync(join(ENGINE, 'node_modules/mem0ai'));
export const KEY = 'made-up-mem0-key';

/** Loads a part of Mem0's own package, with its usage reports off. */
export function loadMem0(name) {
  vi.stubEnv('MEM0_TELEMETRY', 'false');
  vi.stubEnv('MEM0_DIR', scratchDir());
  return createRequire(join(ENGINE, 'package.json'))(name);
}

/**
 * Mem0's open-source engine on loopback, behind the routes of its self-hosted server or of its platform.
 * The server's limits and errors are those seen from Mem0's Python server 2.0.18, on PostgreSQL.
 * `fault` may answer a request in its place; `work` is what the engine would have done.
 * `rejects` picks the texts that the server's embedder fails on.
 */
export async function startMem0(api, { pageSize = 200 } = {}) {
  const { Memory } = loadMem0('mem0ai/oss');
  const engine = new Memory({
    embedder: {
      provider: 'langchain',
      config: { model: { embedQuery: embed, embedDocuments: (texts) => Promise.all(texts.map(embed)) } },
    },
    llm: {
      provider: 'langchain',
      config: { model: { invoke: () => Promise.reject(new Error('No model is wanted')) } },
    },
    vectorStore: { provider: 'memory', config: { collectionName: 'm', dimension: DIMENSIONS, dbPath: ':memory:' } },
    disableHistory: true,
  });
  const add = ({ messages, user_id, run_id, metadata, infer }) =>
    engine.add(messages, { userId: user_id, runId: run_id, metadata, infer });
  const search = ({ query, filters, top_k, threshold }) => engine.search(query, { filters, topK: top_k, threshold });
  const remove = async (id) =>
    (await engine.get(id)) ? engine.delete(id) : Promise.reject(refusal(404, `Memory with id ${id} not found`));
  const checkEmbeddable = (words) => {
    if (!words.isWellFormed()) throw refusal(400, "'utf-8' codec can't encode character: surrogates not allowed");
    if (mem0.rejects?.(words)) throw upstream('provider_bad_request', 'Provider rejected the request as malformed.');
  };
  const routes = {
    server: {
      'POST /memories': (body) => {
        const { content } = body.messages[0];
        checkEmbeddable(content);
        const texts = [content, ...Object.values(body.metadata).flat()].map(String);
        if (texts.some((each) => each.includes('\0') || !each.isWellFormed()))
          throw upstream('unknown', 'Upstream provider error.');
        return add(body);
      },
      'POST /search': (body) => {
        checkEmbeddable(body.query);
        return search(body);
      },
      'GET /memories': (_, { top_k = 20, ...filters }) => {
        if (top_k > 1000) throw refusal(422, [{ msg: 'Input should be less than or equal to 1000' }]);
        return engine.getAll({ filters, topK: Number(top_k) });
      },
      'DELETE /memories/ID': (_body, _query, id) => remove(id),
    },
    platform: {
      'GET /v1/ping/': () => ({ status: 'ok' }),
      'POST /v3/memories/add/': add,
      'POST /v3/memories/search/': search,
      'POST /v3/memories/': async ({ filters }, { page = 1, page_size = 100 }) => {
        const { results } = await engine.getAll({ filters, topK: 10_000 });
        const size = Math.min(pageSize, page_size);
        const next = page * size < results.length ? `${mem0.url}/v3/memories/?page=${Number(page) + 1}` : null;
        return { count: results.length, next, previous: null, results: results.slice((page - 1) * size, page * size) };
      },
      'DELETE /v1/memories/ID/': (_body, _query, id) => remove(id),
    },
  }[api];

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const [id] = /[\da-f-]{36}/.exec(pathname) ?? [];
    const route = `${request.method} ${pathname.replace(id, 'ID')}`;
    const body = JSON.parse((await text(request)) || '{}');
    mem0.requests.push({ route, body });
    const query = Object.fromEntries(searchParams);
    const work = async () => routes[route](body, query, id);
    if (await mem0.fault?.({ route, body, query, response, work })) return;
    const given = api === 'platform' ? request.headers.authorization : `Token ${request.headers['x-api-key']}`;
    const answer = (status, value) => response.writeHead(status).end(JSON.stringify(value));
    if (given !== `Token ${KEY}`) answer(401, { detail: 'Invalid API key.' });
    else if (!routes[route]) answer(404, { detail: 'Not Found' });
    else
      await work().then(
        (value) => answer(200, value),
        (error) => answer(error.status ?? 400, error.body ?? { detail: error.message }),
      );
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const mem0 = {
    url: `http://127.0.0.1:${server.address().port}`,
    requests: [],
    fault: undefined,
    rejects: undefined,
    engine,
    stored: async () =>
      (await engine.getAll({ filters: { user_id: 'team' }, topK: 10_000 })).results.map(({ memory }) => memory).sort(),
  };
  return mem0;
}

function refusal(status, detail, more) {
  return Object.assign(new Error(`Refused with ${status}`), { status, body: { detail, ...more } });
}

/** The server answers 502 whenever its embedder or database raises an error, whether or not the request is at fault. */
function upstream(code, detail) {
  return refusal(502, detail, { code, request_id: '0a1b2c3d' });
}

async function embed(words) {
  const vector = Array(DIMENSIONS).fill(0);
  for (const word of words.toLowerCase().match(/\w+/g) ?? []) {
    vector[
      [...(SYNONYMS[word] ?? word)].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 997, 0) % DIMENSIONS
    ]++;
  }
  return vector;
}
