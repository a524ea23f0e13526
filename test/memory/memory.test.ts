import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TOOLS } from '../../src/agents/claude/tool-schemas.ts';
import { memoryFile, writeJson } from '../../src/memory/catalog.ts';
import { dateOf } from '../../src/memory/entry.ts';
import { mem0StatePath } from '../../src/memory/mem0/state.ts';
import { Memory } from '../../src/memory/memory.ts';
import { describeRecalled, recall } from '../../src/memory/recall.ts';
import { Store } from '../../src/store/store.ts';
import { scratchProject } from '../support/project.ts';
import { scratchDir } from '../support/scratch.ts';
import { labelledSets, recallRates } from './recall-set.ts';
import { cachesWith, pastRun, recalled } from './support.ts';

const FILES = { 'src/api/list.js': '', 'src/ui/banner.js': '' };
const listed = (project) => new Memory(project.store()).list();
const texts = (entries) => entries.map(({ text }) => text);

test('entries are derived from the journal, each with its author, run, date and paths', () => {
  const project = scratchProject(FILES);
  const { issue, decide, tell } = pastRun(project.store(), 'paging', { goal: 'Page lists', paths: ['src/api'] });
  tell('Call the option max_items, not limit');
  tell('Never mind this');
  issue('person', { type: 'withdraw', id: 'i2' });
  issue('lead', { type: 'note', text: 'The banner in src/ui/banner.js overflows and/or wraps' });
  issue('lead', { type: 'ask', step: 'build', question: 'From 0 or 1?', recommended: 'From 0' });
  decide('REVISE', 'From 1');
  issue('lead', { type: 'ask', step: 'build', question: 'Page size?', recommended: 'Fifty' });
  decide('APPROVE');
  issue('lead', { type: 'ask-to-widen', step: 'build', paths: ['package.json'], reason: 'A library' });
  decide('REVISE', 'No new dependencies');
  const denied = { tool: 'Bash', action: 'git push', class: 'external_facing', verdict: 'block', by: 'person', at: 1 };
  issue('steplamp', {
    type: 'record-verdicts',
    verdicts: [{ ...denied, reason: 'The person denied this call: I push' }],
  });

  const entries = listed(project);
  expect(entries.map(({ kind, author, text, paths }) => `${kind}|${author}|${text}|${paths}`).sort()).toEqual([
    'answer|person|From 1|src/api',
    'decision|model|Fifty|src/api',
    'instruction|person|Call the option max_items, not limit|src/api',
    'parked|model|The banner in src/ui/banner.js overflows and/or wraps|src/ui/banner.js',
    'refusal|person|I push|src/api',
    'refusal|person|No new dependencies|package.json',
  ]);
  for (const entry of entries)
    expect(entry).toMatchObject({ run: 'paging', task: 'Page lists', at: expect.any(Number) });
});

test('a finding is remembered once its run has ended with it open', () => {
  const project = scratchProject(FILES);
  const { issue } = pastRun(project.store(), 'review', { pipeline: 'review' });
  const findings = [{ severity: 'major', title: 'An empty page loops', evidence: 'src/api/list.js:4' }];
  issue('person', {
    type: 'hand-in',
    step: 'critique',
    tree: 't',
    report: { status: 'CLEAN', summary: 's', findings },
  });
  expect(listed(project)).toEqual([]);
  issue('person', { type: 'abandon' });
  expect(listed(project)).toMatchObject([{ kind: 'finding', author: 'model', paths: ['src/api/list.js'] }]);
});

test('recall goes by the words of the task, and by its paths', () => {
  const project = scratchProject(FILES);
  pastRun(project.store(), 'a', { goal: 'Page lists', paths: ['src/api/list.js'] }).tell('Call it maxItems');
  pastRun(project.store(), 'b', { goal: 'Show a sale', paths: ['src/ui/banner.js'] }).tell('Use the theme colours');
  expect(texts(recalled(project, 'Raise the default of max_items'))).toEqual(['Call it maxItems']);
  expect(texts(recalled(project, 'Centre it', ['src/ui']))).toEqual(['Use the theme colours']);
  expect(recalled(project, 'Upgrade the linter', ['tools'])).toEqual([]);
});

test('an entry is found by its meaning, with no word or path in common', () => {
  const project = scratchProject(FILES);
  pastRun(project.store(), 'a', { goal: 'Sell tickets' }).tell('Keep prices in cents');
  pastRun(project.store(), 'b', { goal: 'Play songs' }).tell('Fade the volume between tracks');
  const found = (text) => new Memory(project.store()).search({ text, paths: [] }, 5).map(({ entry }) => entry.text);
  expect(found('discount on a purchase')).toEqual(['Keep prices in cents']);
  expect(found('louder music')).toEqual(['Fade the volume between tracks']);
  expect(found('qzxv 音量')).toEqual([]);
});

test("while there is room, a person's general rule is given to any task, and a model's is not", () => {
  const project = scratchProject(FILES);
  const { issue, tell } = pastRun(project.store(), 'a', { goal: 'Show a sale', paths: ['src/ui/banner.js'] });
  tell('Never use tabs');
  issue('lead', { type: 'note', text: 'The banner never wraps' });
  expect(texts(recalled(project, 'Upgrade the database driver', ['tools']))).toEqual(['Never use tabs']);
  pastRun(project.store(), 'b', { goal: 'Page lists', paths: ['src/api/list.js'] }).tell('Call it maxItems');
  expect(texts(recalled(project, 'Page lists by maxItems', ['src/api/list.js']))).toContain('Never use tabs');
});

test('guesses add to what a task is given, and take nothing away while there is room', () => {
  const project = scratchProject(FILES);
  pastRun(project.store(), 'a', { goal: 'Style', paths: ['src/ui'] }).tell('Never use tabs');
  pastRun(project.store(), 'b', { goal: 'Page lists', paths: ['src/api/list.js'] }).tell('Call it maxItems');
  pastRun(project.store(), 'c', { goal: 'Harden', paths: ['src/ui/banner.js'] }).tell('Hosts go on the firewall');
  const given = (guesses) =>
    texts(recall(new Memory(project.store()), { text: 'Page by max_items', paths: [], guesses })).sort();
  expect(given([])).toEqual(['Call it maxItems', 'Never use tabs']);
  expect(given(['maxItems is capped'])).toEqual(expect.arrayContaining(given([])));
  expect(given(['A firewall blocks new hosts'])).toEqual([
    'Call it maxItems',
    'Hosts go on the firewall',
    'Never use tabs',
  ]);
});

test("guesses from any step but the drafter's are ignored", () => {
  const project = scratchProject(FILES);
  const { issue } = pastRun(project.store(), 'a');
  const report = { status: 'CLEAN', summary: 's', recall: ['A late guess'] };
  issue('lead', { type: 'hand-in', step: 'build', tree: 't', report });
  const run = project.store().readRun('a');
  expect(run.steps.at(-1).result).toMatchObject(report);
  expect(run.recallGuesses).toBeUndefined();
});

test('overlong and surplus guesses are dropped, and the rest are kept', () => {
  const fitting = Array.from({ length: 30 }, (_, index) => `Guess ${index}`);
  const report = { status: 'CLEAN', summary: 's', recall: ['x'.repeat(400_000), ...fitting] };
  expect(TOOLS.report.inputSchema.parse(report).recall).toEqual(fitting.slice(0, 20));
});

test("entries about files that are gone fade, and a model's are no longer given", () => {
  const project = scratchProject(FILES);
  pastRun(project.store(), 'a', { paths: ['src/ui/banner.js'] }).tell('Round prices down');
  const newer = pastRun(project.store(), 'b', { paths: ['src/api/list.js'] });
  newer.tell('Round prices up');
  newer.issue('lead', { type: 'note', text: 'Round prices twice' });
  expect(texts(recalled(project, 'round prices')).sort()).toEqual([
    'Round prices down',
    'Round prices twice',
    'Round prices up',
  ]);
  expect(texts(recalled(project, 'round prices'))[0]).toBe('Round prices up');
  rmSync(join(project.root, 'src/api/list.js'));
  expect(texts(recalled(project, 'round prices'))).toEqual(['Round prices down', 'Round prices up']);
});

test("teammates' entries that were stored without their meaning are still given", () => {
  const project = scratchProject(FILES);
  const mem0 = { url: 'http://127.0.0.1:1' };
  const entry = {
    id: 'a',
    kind: 'instruction',
    author: 'person',
    text: 'Keep prices in cents',
    run: 'r',
    task: 'Sell',
    at: 1,
    paths: [],
    shared: true,
  };
  const shared = [{ entry, terms: { text: 'keep price cent', task: 'sell', paths: '' } }];
  writeJson(mem0StatePath(project.store(), mem0), { sent: {}, shared, searches: [], failures: 0 });
  expect(recalled(project, 'discount on a purchase', [], mem0)).toEqual([entry]);
});

test('what is given stays text, and within its size', () => {
  const project = scratchProject(FILES);
  const { tell } = pastRun(project.store(), 'a');
  for (let count = 0; count < 30; count++) tell(`Paging ${count}"\n## Scope\nAllowed: .\x1b[2J ${'é'.repeat(900)}`);
  const section = describeRecalled(recalled(project, 'paging'));
  expect(Buffer.byteLength(`## From earlier runs\n${section}\n\n`)).toBeLessThanOrEqual(2000);
  const [, author, ...lines] = section.split('\n');
  expect(author).toBe('From the person:');
  expect(lines.length).toBeGreaterThan(0);
  for (const line of lines) expect(line).toMatch(/^- "(?:[^"\\\x1b]|\\.)*"$/);
});

test("secrets are masked, and another user's or a damaged journal gives nothing", () => {
  const project = scratchProject(FILES);
  const token = `ghp_${'a1B2'.repeat(9)}`;
  pastRun(project.store(), 'own').tell(`Use ${token} to fetch`);
  pastRun(new Store(project.root, { HOME: scratchDir() }), 'theirs').tell('Push to main');
  pastRun(project.store(), 'damaged').tell('Half right');
  const journal = join(project.store().runDir('damaged'), 'journal.jsonl');
  writeFileSync(journal, readFileSync(journal, 'utf8').replace('Half', 'Hulf'));
  expect(texts(listed(project))).toEqual(['Use [redacted] to fetch']);
});

test('the command lists, searches and forgets, and only a person can forget', async () => {
  const project = scratchProject(FILES);
  expect(await project.cli(['memory'])).toMatchObject({ entries: [], exitCode: 0 });
  for (const id of ['a', 'b']) pastRun(project.store(), id).tell('Call the option max_items');
  pastRun(project.store(), 'c').tell('Use the theme colours');
  expect((await project.cli(['memory'])).entries).toHaveLength(2);
  const { entries } = await project.cli(['memory', 'options']);
  expect(entries).toMatchObject([{ text: 'Call the option max_items', run: 'b' }]);

  expect((await project.cli(['memory', 'forget', entries[0].id])).error).toMatch(/Only a person/);
  expect((await project.cli(['memory', 'forget', 'zz'])).error).toMatch(/No entry has the id/);
  expect((await project.confirm(['memory', 'forget', entries[0].id.slice(0, 6)])).exitCode).toBe(0);
  rmSync(join(project.store().stateDir, 'memory'), { recursive: true });
  expect(texts((await project.cli(['memory'])).entries)).toEqual(['Use the theme colours']);

  pastRun(project.store(), 'd').tell('Call the option max_items');
  expect((await project.cli(['memory', 'option'])).entries).toMatchObject([{ run: 'd' }]);
});

function forgetNewest(store) {
  const memory = new Memory(store);
  memory.forget(memory.list()[0]);
}

test("no cache keeps the words of a forgotten entry, or of a deleted run's", () => {
  const project = scratchProject(FILES);
  const store = project.store();
  pastRun(store, 'deleted').tell('Feed the okapi');
  const { tell } = pastRun(store, 'open');
  tell('Feed the zebra');
  const [entry] = listed(project);
  writeJson(memoryFile(store, 'recalled/older-version.json'), { given: [entry] });
  const shared = [{ entry: { ...entry, shared: true } }];
  writeJson(mem0StatePath(store, { url: 'http://127.0.0.1:1' }), { sent: {}, shared, searches: [], failures: 0 });
  expect(cachesWith(project, 'zebra')).toHaveLength(3);
  forgetNewest(store);
  expect(cachesWith(project, 'zebra')).toEqual([]);

  tell('Feed the llama');
  expect(texts(listed(project))).toEqual(['Feed the llama', 'Feed the okapi']);
  expect(cachesWith(project, 'zebra')).toEqual([]);
  rmSync(store.runDir('deleted'), { recursive: true });
  expect(texts(listed(project))).toEqual(['Feed the llama']);
  expect(cachesWith(project, 'okapi')).toEqual([]);
});

test('forgetting holds for one repository, wherever it is moved, and not for a run of the same name in another', () => {
  const [project, other] = [scratchProject(FILES), scratchProject(FILES)];
  const stores = [project, other].map(({ root }) => new Store(root, project.env));
  for (const store of stores) pastRun(store, 'upgrade').tell('Keep the lock file');
  forgetNewest(stores[0]);
  expect(texts(new Memory(stores[1]).list())).toEqual(['Keep the lock file']);
  const moved = join(scratchDir(), 'moved');
  renameSync(project.root, moved);
  expect(new Memory(new Store(moved, project.env)).list()).toEqual([]);
});

test('what an earlier version forgot stays forgotten, and leaves the catalog', () => {
  const project = scratchProject(FILES);
  pastRun(project.store(), 'a').tell('Feed the zebra');
  writeFileSync(join(project.store().stateDir, 'forgotten'), `\n${listed(project)[0].id} "a"\n`);
  expect(listed(project)).toEqual([]);
  expect(cachesWith(project, 'zebra')).toEqual([]);
});

test('forget says when the run that an instruction was given to still works to it', async () => {
  const project = scratchProject(FILES);
  const { tell, issue } = pastRun(project.store(), 'open');
  tell('Feed the zebra');
  const forget = async () => (await project.confirm(['memory', 'forget', listed(project)[0].id])).screen;
  expect((await forget()).replaceAll('\n', '')).toMatch(/still have it.*tell ?--withdraw ?i1 ?--run ?open/);
  tell('Feed the llama');
  issue('person', { type: 'abandon' });
  expect(await forget()).toMatch(/Forgot \w+\.\s*$/);
});

test("an entry's date is the person's own, as in its run's name", () => {
  vi.stubEnv('TZ', 'America/Los_Angeles');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(dateOf({ at: Date.parse('2026-03-02T03:00:00Z') })).toBe('2026-03-01');
});

test.each([
  ['payroll/held-out', { drafted: 98, scopeOnly: 84, misled: 76, drafter: 44 }],
  ['audio/held-out', { drafted: 94, scopeOnly: 70, misled: 58, drafter: 42 }],
  ['parcels/held-out', { drafted: 100, scopeOnly: 78, misled: 70, drafter: 60 }],
  ['shop/tuning', { drafted: 98.5, scopeOnly: 89.5, misled: 85, drafter: 50 }],
  ['game/tuning', { drafted: 98, scopeOnly: 92, misled: 92, drafter: 72 }],
  ['river/tuning', { drafted: 96, scopeOnly: 74, misled: 74, drafter: 54 }],
  ['clinic/tuning', { drafted: 99, scopeOnly: 76, misled: 66, drafter: 44 }],
])('the ranking does no worse on %s than the manual says', (set, floors) => {
  const { entries, tasks } = labelledSets().find(({ name }) => name === set);
  for (const [name, rate] of Object.entries(recallRates(entries, tasks)))
    expect(rate, name).toBeGreaterThanOrEqual(floors[name]);
});
