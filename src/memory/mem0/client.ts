import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import * as z from 'zod';
import { clip, oneLine } from '../../engine/text.ts';
import { AUTHORS, type Entry, KINDS, LONGEST_CONTEXT, LONGEST_TEXT, MOST_PATHS } from '../entry.ts';

// Mem0's own client speaks only to the hosted platform, reports usage to a third party unless told not to, prints on
// the screen and cannot be cancelled. So these few requests are made here.

export interface Mem0Address {
  url: string;
  /** The hosted platform and the self-hosted server have different routes. */
  api: 'platform' | 'server';
  /** Mem0's `user_id`, which everyone who shares the memory has in common. */
  scope: string;
}

export interface Stored {
  mem0Id: string;
  entry: Entry;
}

export interface Listing {
  stored: Stored[];
  /** False if Mem0 holds more than is fetched. */
  isWhole: boolean;
}

/** Mem0 answered with an error. */
export class Mem0Error extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(`Mem0 answered ${status}${[401, 403].includes(status) ? '. Check MEM0_API_KEY' : `: ${detail}`}`);
  }
}

const TIMEOUT_MS = 10_000;
const LARGEST_ANSWER = 8 * 1024 * 1024;
const MOST_LISTED = 5000;
const PLAIN_WORD = 'steplamp';
/** The most that each gives in one list. */
const PAGE_SIZE = { platform: 200, server: 1000 };

const answerSchema = z.object({ results: z.array(z.unknown()), next: z.string().nullish() });
const errorSchema = z.object({ detail: z.string() });
const text = (length: number): z.ZodType<string> => z.string().transform((given) => clip(given, length));
const storedSchema = z.object({
  id: z.string().min(1),
  memory: text(LONGEST_TEXT),
  metadata: z.object({
    entry: z.string().regex(/^[0-9a-f]{10}$/),
    kind: z.enum(KINDS),
    author: z.enum(AUTHORS),
    about: text(LONGEST_CONTEXT).nullish(),
    run: text(LONGEST_CONTEXT),
    task: text(LONGEST_CONTEXT),
    date: z.iso.datetime(),
    paths: z.array(text(LONGEST_CONTEXT)).max(MOST_PATHS),
  }),
});

export class Mem0Client {
  /** Whether Mem0 has stored or removed anything for this client. */
  hasWritten = false;
  private readonly dispatcher: Dispatcher;

  constructor(
    private readonly address: Mem0Address,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signal: AbortSignal,
  ) {
    this.dispatcher = new EnvHttpProxyAgent({
      httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
      httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
      noProxy: `${env.no_proxy ?? env.NO_PROXY ?? ''},localhost,127.0.0.1,[::1]`,
      maxResponseSize: LARGEST_ANSWER,
    });
  }

  /** Stores the words as they are, with no model. Mem0's `run_id` holds our id, so that a copy can be found again. */
  async add({ id, kind, author, text: content, about, run, task, at, paths }: Entry): Promise<void> {
    const metadata = { entry: id, kind, author, about, run, task, date: new Date(at).toISOString(), paths };
    const body = { messages: [{ role: 'user', content }], user_id: this.address.scope, run_id: id, metadata };
    answerSchema.parse(
      await this.send('POST', this.route('/v3/memories/add/', '/memories'), { ...body, infer: false }),
    );
    this.hasWritten = true;
  }

  /** All that is stored under the scope, or the copies of one entry. */
  async list(entryId?: string): Promise<Listing> {
    const { api, scope } = this.address;
    const filters = { user_id: scope, ...(entryId && { run_id: entryId }) };
    const size = PAGE_SIZE[api];
    const stored: Stored[] = [];
    // Pages are counted here. Following the answer's own link could take the key to another host.
    for (let page = 1; page * size <= MOST_LISTED; page++) {
      const answer = await this.fetchPage(page, filters, stored);
      stored.push(...readStored(answer));
      const { next, results } = answerSchema.parse(answer);
      if (api === 'platform' ? !next : results.length < size) return { stored, isWhole: true };
    }
    return { stored, isWhole: false };
  }

  /** Mem0's ids for the copies of one entry. */
  async copiesOf(entryId: string): Promise<string[]> {
    return (await this.list(entryId)).stored.flatMap(({ mem0Id, entry }) => (entry.id === entryId ? mem0Id : []));
  }

  /**
   * The server answers 502 both in an outage and to words that it cannot take. A search for a plain word needs its
   * embedder and its database, so it tells the two apart.
   */
  isWorking(): Promise<boolean> {
    return this.search(PLAIN_WORD, 1).then(
      () => true,
      () => false,
    );
  }

  async search(query: string, most: number): Promise<Stored[]> {
    const body = { query, filters: { user_id: this.address.scope }, top_k: most };
    return readStored(await this.send('POST', this.route('/v3/memories/search/', '/search'), body)).slice(0, most);
  }

  async remove(mem0Id: string): Promise<void> {
    const id = encodeURIComponent(mem0Id).replaceAll('.', '%252E');
    await this.send('DELETE', this.route(`/v1/memories/${id}/`, `/memories/${id}`)).catch((error: unknown) => {
      if (!(error instanceof Mem0Error && error.status === 404)) throw error;
    });
    this.hasWritten = true;
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  /** `known` is what the earlier pages held. */
  private fetchPage(page: number, filters: Record<string, string>, known: Stored[]): Promise<unknown> {
    const size = PAGE_SIZE[this.address.api];
    if (this.address.api === 'platform')
      return this.send('POST', `/v3/memories/?page=${page}&page_size=${size}`, { filters });
    if (page === 1) return this.send('GET', `/memories?${new URLSearchParams({ ...filters, top_k: String(size) })}`);
    // The server's list has no second page, and leaves out the newest. A search with no threshold matches the rest.
    const rest = { ...filters, entry: { nin: known.map(({ entry }) => entry.id) } };
    return this.send('POST', '/search', { query: PLAIN_WORD, filters: rest, top_k: size, threshold: 0 });
  }

  private route(platform: string, server: string): string {
    return this.address.api === 'platform' ? platform : server;
  }

  private async send(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<unknown> {
    const key = this.env.MEM0_API_KEY?.trim();
    const login = this.address.api === 'platform' ? { authorization: `Token ${key}` } : { 'x-api-key': key };
    const answer = await request(this.address.url.replace(/\/+$/, '') + path, {
      method,
      headers: { 'content-type': 'application/json', ...(key && login) },
      body: body && JSON.stringify(body, storable),
      dispatcher: this.dispatcher,
      signal: this.signal,
      headersTimeout: TIMEOUT_MS,
      bodyTimeout: TIMEOUT_MS,
    });
    const said = await answer.body.text();
    if (answer.statusCode >= 300) throw new Mem0Error(answer.statusCode, clip(oneLine(detailOf(said)), 200));
    return said ? JSON.parse(said) : undefined;
  }
}

/** The server keeps its rows in PostgreSQL, which takes neither NUL nor half of a surrogate pair. */
function storable(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed().replaceAll('\0', '␀') : value;
}

/** Mem0 explains an error in `detail`. A proxy in front of it may answer anything. */
function detailOf(said: string): string {
  try {
    return errorSchema.parse(JSON.parse(said)).detail;
  } catch {
    return said;
  }
}

/** What other programs keep under the same scope is left alone. */
function readStored(answer: unknown): Stored[] {
  return answerSchema.parse(answer).results.flatMap((row) => {
    const { data } = storedSchema.safeParse(row);
    if (!data) return [];
    const { entry: id, date, about, ...rest } = data.metadata;
    const entry: Entry = {
      ...rest,
      id,
      text: data.memory,
      about: about ?? undefined,
      at: Date.parse(date),
      shared: true,
    };
    return { mem0Id: data.id, entry };
  });
}
