import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Mem0Forwarder } from '../../src/memory/mem0/forwarder.ts';
import { syncMem0 } from '../../src/memory/mem0/sync.ts';
import { fingerprintOf, Memory } from '../../src/memory/memory.ts';
import { describeRecalled } from '../../src/memory/recall.ts';
import { Store } from '../../src/store/store.ts';
import { scratchProject } from '../support/project.ts';
import { git, scratchDir, until } from '../support/scratch.ts';
import { hasEngine, KEY, loadMem0, startMem0 } from './mem0-server.ts';
import { cachesWith, pastRun, recalled } from './support.ts';

const ADD = /^POST \/(?:memories|v3\/memories\/add\/)$/;

function teammate({ url }, api) {
  const project = scratchProject({ 'src/a.js': '' });
  project.env.MEM0_API_KEY = KEY;
  const settings = { url, api, scope: 'team' };
  return Object.assign(project, {
    settings,
    ...pastRun(project.store(), 'run'),
    sync: (query, signal = new AbortController().signal) => syncMem0(project.store(), settings, signal, query),
    memory: () => new Memory(project.store(), settings),
  });
}

/** Stores entries as an earlier teammate would have. */
async function fill({ engine }, texts) {
  const common = { kind: 'instruction', author: 'person', run: 'old', task: 't', date: '2026-01-01T00:00:00Z' };
  for (const [index, content] of texts.entries()) {
    const entry = String(index).padStart(10, '0');
    const metadata = { ...common, entry, paths: [] };
    await engine.add([{ role: 'user', content }], { userId: 'team', runId: entry, metadata, infer: false });
  }
}

function rules(count) {
  return Array.from({ length: count }, (_, index) => `Rule ${index}`);
}

function passMinutes(minutes) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + minutes * 60_000);
}

function addsOf({ requests }, words) {
  return requests.filter(({ route, body }) => ADD.test(route) && body.messages[0].content === words).length;
}

function forget(person, words) {
  const memory = person.memory();
  memory.forget(memory.list().find(({ text }) => text === words));
}

describe.skipIf(!hasEngine).each(['server', 'platform'])("Mem0's %s (needs test/memory/packages installed)", (api) => {
  test('shares entries, masked and once, across pages, and forgetting reaches it', async () => {
    const mem0 = await startMem0(api, { pageSize: 2 });
    const [first, second] = [teammate(mem0, api), teammate(mem0, api)];
    const said = ['Bill in cents', 'Call it max_items', 'Keep dates in UTC', 'Log in with [redacted]', 'No jQuery'];
    for (const text of said) first.tell(text.replace('[redacted]', `ghp_${'a1B2'.repeat(9)}`));
    second.tell('No jQuery');
    for (const each of [first, first, second, second]) expect(await each.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(said);
    expect(second.memory().list()).toHaveLength(5);
    expect(describeRecalled(recalled(second, 'max items', [], second.settings))).toMatch(
      /From Mem0, said to be from a teammate:\n- "Call it max_items"/,
    );

    first.issue('person', { type: 'withdraw', id: 'i3' });
    forget(second, 'Call it max_items');
    for (const each of [second, first, first, second]) await each.sync();
    expect(await mem0.stored()).toEqual(['Bill in cents', 'Log in with [redacted]', 'No jQuery']);
    expect(second.memory().list()).toHaveLength(3);
  });

  test('lists more than 1,000 entries, and stores no second copy of a late one', async () => {
    const mem0 = await startMem0(api);
    const [first, second] = [teammate(mem0, api), teammate(mem0, api)];
    await fill(mem0, rules(2010));
    for (const each of [first, second]) {
      each.tell('Bill in cents');
      expect(await each.sync()).toBeUndefined();
      expect(each.memory().list()).toHaveLength(2011);
    }
    expect(await mem0.stored()).toHaveLength(2011);
  });

  test('removes a forgotten entry that only a search had reached', async () => {
    const mem0 = await startMem0(api);
    const person = teammate(mem0, api);
    await fill(mem0, ['Bill in cents']);
    await person.sync('cents');
    mem0.fault = ({ route, body, query, response }) =>
      /memories\/?$/.test(route) && !(body.filters ?? query).run_id && response.end('{"results":[]}');
    forget(person, 'Bill in cents');
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual([]);
  });

  test('finds by meaning what shares no word with the task', async () => {
    const mem0 = await startMem0(api);
    const [first, second] = [teammate(mem0, api), teammate(mem0, api)];
    first.tell('Bill in cents');
    await first.sync();
    await second.sync('invoice');
    expect(recalled(second, 'invoice', [], second.settings)).toMatchObject([{ text: 'Bill in cents', shared: true }]);
  });

  test('gets an entry once, although its answer was lost, and past one that it refuses', async () => {
    const mem0 = await startMem0(api);
    const person = teammate(mem0, api);
    for (const text of ['Refused', 'Lost', 'Later']) person.tell(text);
    mem0.fault = async ({ route, body, response, work }) => {
      if (!ADD.test(route)) return false;
      return body.messages[0].content === 'Refused'
        ? response.writeHead(400).end()
        : (await work()) && response.destroy();
    };
    expect(await person.sync()).toMatch(/could not be reached/);
    mem0.fault = undefined;
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Later', 'Lost']);
  });
});

describe.skipIf(!hasEngine)('Mem0 (needs test/memory/packages installed)', () => {
  test('waits five minutes after five failures, and then catches up', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.tell('Bill in cents');
    mem0.fault = ({ response }) => response.writeHead(503).end('busy');
    for (let count = 0; count < 5; count++) expect(await person.sync()).toBe('Mem0 answered 503: busy.');
    mem0.fault = undefined;
    expect(await person.sync()).toMatch(/waits five minutes/);
    expect(mem0.requests).toHaveLength(5);

    passMinutes(5);
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Bill in cents']);
  });

  test('is not left alone because a long queue outlasts the wait', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    for (const text of rules(7)) person.tell(text);
    const syncUntilAdd = (last) => {
      const wait = new AbortController();
      let count = 0;
      mem0.fault = ({ route }) => {
        if (ADD.test(route) && ++count === last) wait.abort(new DOMException('Timed out', 'TimeoutError'));
        return wait.signal.aborted;
      };
      return person.sync(undefined, wait.signal);
    };
    expect(await syncUntilAdd(1)).toMatch(/could not be reached/);
    for (let count = 0; count < 6; count++) expect(await syncUntilAdd(2)).toMatch(/The rest goes later/);
    mem0.fault = undefined;
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(rules(7));
  });

  test('is sent replacements for the characters that PostgreSQL cannot store', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    const { tell } = pastRun(person.store(), 'odd', { goal: 'Cut \ud83d' });
    for (const text of ['Half \ud83d', 'Split at \0', 'Whole 😀']) tell(text);
    expect(await person.sync('Cut \ud83d')).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Half \ufffd', 'Split at ␀', 'Whole 😀']);
  });

  test('gets the entries behind those that it fails on, raises no alarm, and gets those too once it can', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    for (const text of ['Bad one', 'Bad two', 'Good']) person.tell(text);
    mem0.rejects = (words) => words.startsWith('Bad');
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Good']);
    for (let minute = 0; minute < 20; minute++) {
      expect(await person.sync()).toBeUndefined();
      passMinutes(1);
    }
    // Twice at once, and then at 1, 3, 7 and 15 minutes.
    expect(addsOf(mem0, 'Bad one')).toBe(6);
    mem0.rejects = undefined;
    passMinutes(16);
    for (let count = 0; count < 2; count++) expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Bad one', 'Bad two', 'Good']);
  });

  test('gets an entry as soon as its embedder is back, however often that failed', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.tell('Bill in cents');
    mem0.rejects = () => true;
    for (let count = 0; count < 4; count++)
      expect(await person.sync()).toBe('Mem0 answered 502: Provider rejected the request as malformed.');
    mem0.rejects = undefined;
    for (let count = 0; count < 2; count++) expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Bill in cents']);
  });

  test('gets an entry that it refused while it refused every search too', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.tell('Bill in cents');
    mem0.fault = ({ route, response }) => route.startsWith('POST') && response.writeHead(400).end('wrong dimensions');
    expect(await person.sync()).toBe('Mem0 answered 400: wrong dimensions.');
    mem0.fault = undefined;
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Bill in cents']);
  });

  test('that searches but stores nothing is named, is not sent the whole queue, and gets it later', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    for (const text of rules(8)) person.tell(text);
    mem0.fault = ({ route, response }) => ADD.test(route) && response.writeHead(502).end('disk full');
    expect(await person.sync()).toBe('Mem0 answered 502: disk full.');
    expect(mem0.requests.filter(({ route }) => ADD.test(route))).toHaveLength(5);
    mem0.fault = undefined;
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(rules(8));
  });

  test('that keeps dropping the connection for one entry is named once', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    for (const text of ['Bad', 'Good']) person.tell(text);
    mem0.fault = ({ body, response }) => body.messages?.[0].content === 'Bad' && response.destroy();
    expect(await person.sync()).toMatch(/could not be reached/);
    for (let count = 0; count < 6; count++) expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Good']);
  });

  test('is not left alone because it fails on the words of one search', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    mem0.rejects = (words) => words === 'A long task';
    for (let count = 0; count < 6; count++) expect(await person.sync('A long task')).toMatch(/for these words.*502/);
    expect(await person.sync()).toBeUndefined();
  });

  test("is not asked again by a run for the task that it fails on, and gets the run's later entries", async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    mem0.rejects = (words) => words === 'Some work';
    const closing = new AbortController();
    onTestFinished(() => closing.abort());
    const forwarder = new Mem0Forwarder(person.store(), person.settings, closing.signal);
    for (const text of rules(2)) {
      person.tell(text);
      forwarder.follow(person.store().readRun('run'));
      await until(async () => (await mem0.stored()).includes(text));
    }
    await until(async () => (await person.sync()) === undefined);
    expect(mem0.requests.filter(({ body }) => body.query === 'Some work')).toHaveLength(1);
  });

  test('still removes and stores others when it fails to remove one entry, whose words leave the caches', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    await fill(mem0, ['Feed the zebra', 'Feed the zebu']);
    await person.sync();
    for (const words of ['Feed the zebra', 'Feed the zebu']) forget(person, words);
    person.tell('Bill in cents');
    let removals = 0;
    mem0.fault = ({ route, response }) => route.startsWith('DELETE') && !removals++ && response.writeHead(502).end();
    expect(await person.sync()).toMatch(/answered 502/);
    expect(await mem0.stored()).toEqual(['Bill in cents', 'Feed the zebra']);
    expect(cachesWith(person, 'zeb')).toEqual([]);
    expect(await person.sync()).toBeUndefined();
    expect(await mem0.stored()).toEqual(['Bill in cents']);
  });

  test("does not bring a forgotten entry back with a teammate's copy that had not been fetched", async () => {
    const mem0 = await startMem0('server');
    const [first, second] = [teammate(mem0, 'server'), teammate(mem0, 'server')];
    pastRun(first.store(), 'theirs').tell('No jQuery');
    await first.sync();
    second.tell('No jQuery');
    forget(second, 'No jQuery');
    await second.sync();
    expect(second.memory().list()).toEqual([]);
    expect(await mem0.stored()).toEqual([]);

    pastRun(second.store(), 'later').tell('No jQuery');
    for (let count = 0; count < 2; count++) await second.sync();
    expect(await mem0.stored()).toEqual(['No jQuery']);
  });

  test('no longer gives a run what a teammate has since forgotten, or what was reworded there', async () => {
    const mem0 = await startMem0('server');
    const [first, second] = [teammate(mem0, 'server'), teammate(mem0, 'server')];
    for (const text of rules(3)) first.tell(text);
    await first.sync();
    await second.sync('Rule');
    const chosen = second.memory().list().map(fingerprintOf);
    forget(first, 'Rule 0');
    await first.sync();
    const { results } = await mem0.engine.getAll({ filters: { user_id: 'team' } });
    await mem0.engine.update(results.find(({ memory }) => memory === 'Rule 1').id, 'Something else');
    await second.sync();
    expect(second.memory().standing(chosen)).toMatchObject([{ text: 'Rule 2' }]);
    expect(cachesWith(second, 'Rule 0')).toEqual([]);
  });

  test('goes on giving what a search found beyond the end of a list that is cut short', async () => {
    const mem0 = await startMem0('platform');
    const person = teammate(mem0, 'platform');
    await fill(mem0, ['Bill in cents']);
    mem0.fault = ({ route, response }) =>
      route === 'POST /v3/memories/' && response.end('{"results":[],"next":"more"}');
    await person.sync('cents');
    await person.sync();
    expect(person.memory().list()).toMatchObject([{ text: 'Bill in cents' }]);
  });

  test("keeps a damaged or deleted run's entries, which can still be forgotten", async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.tell('Bill in cents');
    await person.sync();
    person.tell('Keep dates in UTC');
    const journal = join(person.store().runDir('run'), 'journal.jsonl');
    const whole = readFileSync(journal, 'utf8');
    writeFileSync(journal, whole.replace('UTC', 'GMT'));
    await person.sync();
    expect(await mem0.stored()).toEqual(['Bill in cents']);
    writeFileSync(journal, whole);
    await person.sync();
    expect(await mem0.stored()).toEqual(['Bill in cents', 'Keep dates in UTC']);

    rmSync(person.store().runDir('run'), { recursive: true });
    await person.sync();
    forget(person, 'Bill in cents');
    await person.sync();
    expect(await mem0.stored()).toEqual(['Keep dates in UTC']);
  });

  test('has one default scope for all worktrees, and is sent everything when the remote changes it', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.settings.scope = undefined;
    const scopes = () => mem0.requests.flatMap(({ route, body }) => (ADD.test(route) ? body.user_id : []));
    person.tell('Bill in cents');
    await person.sync();
    const worktree = join(scratchDir(), 'other');
    git(person.root, 'worktree', 'add', '-q', worktree);
    person.tell('Keep dates in UTC');
    await syncMem0(new Store(worktree, person.env), person.settings, new AbortController().signal);
    expect(scopes()).toEqual(Array(2).fill(`steplamp:${basename(person.root).toLowerCase()}`));
    git(person.root, 'remote', 'add', 'origin', join(scratchDir(), 'Acme/shop.git'));
    await person.sync();
    expect(scopes().slice(2)).toEqual(['steplamp:acme/shop', 'steplamp:acme/shop']);
  });

  test('still lists, removes and stores when a search fails', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    await fill(mem0, rules(2));
    mem0.rejects = (words) => words === 'A long task';
    expect(await person.sync('A long task')).toMatch(/answered 502/);
    forget(person, 'Rule 0');
    person.tell('Bill in cents');
    await person.sync('A long task');
    expect(await mem0.stored()).toEqual(['Bill in cents', 'Rule 1']);
  });

  test('still removes, and what was fetched stands, when the list fails past its first page', async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    await fill(mem0, rules(1002));
    await person.sync();
    mem0.rejects = () => true;
    forget(person, 'Rule 1001');
    expect(await person.sync()).toMatch(/answered 502/);
    expect(await mem0.stored()).toEqual(rules(1001).sort());
    expect(person.memory().list()).toHaveLength(1001);
  });

  test.each([
    ['a web page', (response) => response.end('<html>'), /not an answer that Mem0 gives/],
    ['other JSON', (response) => response.end('{"results":7}'), /not an answer that Mem0 gives/],
    ['a redirect', (response) => response.writeHead(307, { location: '/elsewhere' }).end(), /answered 307/],
    ['a refused key', (response) => response.writeHead(401).end(), /Check MEM0_API_KEY/],
    ['too much', (response) => response.end(' '.repeat(9_000_000)), /exceeded max size/],
  ])('that answers with %s is named, and local memory stands', async (_, answer, problem) => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.tell('Bill in cents');
    mem0.fault = ({ response }) => answer(response);
    expect(await person.sync()).toMatch(problem);
    expect(person.memory().list()).toHaveLength(1);
  });

  test("is sent nothing until the project's setting is trusted", async () => {
    const mem0 = await startMem0('server');
    const person = teammate(mem0, 'server');
    person.write({ '.steplamp/config.yaml': `memory:\n  mem0:\n    url: ${mem0.url}\n    scope: team\n` });
    person.tell('Bill in cents');
    const [{ id }] = (await person.cli(['memory'])).entries;
    expect(mem0.requests).toEqual([]);
    expect((await person.confirm(['trust'])).screen).toContain('MEM0_API_KEY');
    await person.cli(['memory']);
    expect(await mem0.stored()).toEqual(['Bill in cents']);
    await person.confirm(['memory', 'forget', id]);
    expect(await mem0.stored()).toEqual([]);
  });

  test("is asked on the same routes, with the same login, as by Mem0's own platform client", async () => {
    const mem0 = await startMem0('platform');
    const client = new (loadMem0('mem0ai').MemoryClient)({ apiKey: KEY, host: mem0.url });
    const filters = { user_id: 'other' };
    await client.add([{ role: 'user', content: 'x' }], { userId: 'other', runId: 'r', metadata: {}, infer: false });
    await client.search('x', { filters, topK: 1 });
    await client.delete((await client.getAll({ filters, page: 1, pageSize: 1 })).results[0].id);
    const shapes = () =>
      new Set(
        mem0.requests
          .splice(0)
          .filter(({ route }) => !route.includes('ping'))
          .map(({ route, body: { output_format: _, ...body } }) => `${route} ${Object.keys(body).sort()}`),
      );
    const theirs = shapes();

    const person = teammate(mem0, 'platform');
    person.tell('Bill in cents');
    await person.sync('cents');
    person.memory().forget(person.memory().list()[0]);
    await person.sync();
    expect(shapes()).toEqual(theirs);
  });
});
