import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchProject, scriptModel } from '../support/project.ts';
import { bash, call, HALT_KEY, TRUSTING } from '../support/puppet.ts';
import { git, until } from '../support/scratch.ts';
import { atScreen } from '../support/screen.ts';

const NEXT_KEY = '\x1bOR';
const NAMES = ['alpha', 'bravo', 'charlie'];
/** Primes, so that a request that is charged to the wrong run shows in its total. */
const TOKENS = { alpha: 10_007, bravo: 20_011, charlie: 30_011 };

const nameIn = (body) => /Write (alpha|bravo|charlie)/.exec(JSON.stringify(body.messages))?.[1];

/** Each run writes src/<its name>.txt, and its check passes only where that file is. Two also write src/a.txt. */
function respond({ thread, news, body }) {
  const name = nameIn(body);
  if (thread === 'side' || !name) return undefined;
  if (news.includes('it is written')) return call('step_done');
  if (news.includes('left conflicts')) return bash('echo bravo and charlie > src/a.txt && echo it is written');
  const files = name === 'alpha' ? 'src/alpha.txt' : `src/${name}.txt src/a.txt`;
  if (news.includes('Next: do "build"')) return bash(`echo ${name} | tee ${files} && echo it is written`);
  if (!news.includes('Next: do "manifest"')) return 'Over to you.';
  const manifest = { goal: `Write ${name}`, allowed_paths: ['src/'], checks: [`node check.cjs ${name}`] };
  return call('report', { status: 'CLEAN', summary: 'One file.', manifest });
}

test('three runs share one screen: gates out of order, a halt, kill -9 and resume, two merges and a conflict', async () => {
  const check = "require('fs').readFileSync('src/' + process.argv[2] + '.txt');\n";
  const project = scratchProject({ 'src/a.txt': 'start\n', 'check.cjs': check });
  await scriptModel(project, respond, { settings: TRUSTING, inputTokens: ({ body }) => TOKENS[nameIn(body)] ?? 0 });
  const runOf = (name) => {
    const store = project.store();
    const id = store.runIds().find((each) => each.includes(name));
    return id && { ...store.readRun(id), root: store.storeOfRun(id).project.root };
  };
  const size = { columns: 160, rows: 50 };
  let screen = atScreen(project.open(['run', 'Write alpha', '--pipeline', 'quick'], size));
  const untilRun = (name, holds) => until(() => runOf(name) && holds(runOf(name)), screen.screen);
  const approve = async (name) => {
    await screen.waitFor(new RegExp(`GATE +Write ${name} .*a approve`));
    await screen.decide('a');
    await untilRun(name, ({ ended }) => ended === 'completed');
  };

  await screen.waitFor('◆ Gate');
  for (const name of NAMES.slice(1)) {
    await screen.focusSidebar();
    await screen.press('n', 'Beside it');
    await screen.press('\r', 'which pipeline?');
    await screen.press('/quick\r', 'New quick run');
    await screen.answer(`Write ${name}`);
    await screen.waitFor(new RegExp(`Goal Write ${name}[\\s\\S]*\\^Q sidebar`));
  }
  await screen.waitFor(/Runs ─+ 3 need you/);

  await screen.press(NEXT_KEY, /GATE +Write charlie/);
  await screen.press(NEXT_KEY, /GATE +Write alpha/);
  await screen.press(NEXT_KEY);
  await approve('bravo');
  expect(NAMES.map((name) => runOf(name).gates.length)).toEqual([1, 0, 1]);

  await screen.press(HALT_KEY, 'HALTED');
  await screen.decide('r', /^(?![\s\S]*HALTED)/);
  process.kill(screen.pid, 'SIGKILL');
  await screen.exited;

  screen = atScreen(project.open([], size));
  await screen.waitFor(/✓ guarded[\s\S]*Goal Write alpha/);
  await screen.focusSidebar();
  await screen.press('s', 'Resume all 2 unfinished runs');
  await screen.press('/Resume all\r', /Runs ─+ 2 need you[\s\S]*Goal Write alpha[\s\S]*Resumed 2 runs/);

  await screen.press('J', 'Goal Write charlie');
  await screen.press('P', 'Write charlie: Stop this run');
  await screen.press('\r', /Runs ─+ 1 needs you[\s\S]*○ parked/);
  expect(NAMES.filter((name) => runOf(name).parked)).toEqual(['charlie']);
  await screen.press('s', 'Start a new run');
  await screen.press('/charlie\r', /Runs ─+ 2 need you[\s\S]*Goal Write charlie/);
  await approve('charlie');
  await screen.press(NEXT_KEY);
  await approve('alpha');

  const roots = NAMES.map((name) => runOf(name).root);
  expect(roots[0]).toBe(project.root);
  expect(roots.map((root) => readdirSync(join(root, 'src')))).toEqual(NAMES.map((name) => ['a.txt', `${name}.txt`]));
  for (const name of NAMES) {
    expect(new Set(runOf(name).proofs.map(({ argv }) => argv.at(-1)))).toEqual(new Set([name]));
    expect(runOf(name).decisions).toHaveLength(1);
    const { inputTokens, usd } = runOf(name).cost;
    expect(inputTokens % TOKENS[name]).toBe(0);
    expect(inputTokens / TOKENS[name]).toBeGreaterThanOrEqual(3);
    expect(usd).toBeGreaterThan(0);
  }

  const merge = (name) => project.confirm(['finish', name, '--merge']);
  expect(await merge('bravo')).toMatchObject({ exitCode: 0 });
  const base = git(project.root, 'rev-parse', 'HEAD');
  expect(await merge('charlie')).toMatchObject({ exitCode: 1, screen: expect.stringContaining('conflicts') });
  expect(git(project.root, 'rev-parse', 'HEAD')).toBe(base);
  await untilRun('charlie', ({ ended }) => ended === 'completed');
  expect(await merge('charlie')).toMatchObject({ exitCode: 0 });
  expect(project.read('src/a.txt')).toBe('bravo and charlie\n');
  expect(git(project.root, 'status', '--short')).toBe('?? src/alpha.txt');

  // Leaving one lead closes its checkout alone, and the app ends with the last.
  await screen.waitFor(/Over to you[\s\S]*\^Q sidebar/);
  await screen.press('/exit', /❯\s\/exit/);
  await screen.press('\r', /^(?![\s\S]*Runs ─)[\s\S]*Write charlie/);
  await screen.press('/exit', /❯\s\/exit/);
  screen.write('\r');
  expect((await screen.exited).exitCode).toBe(0);
}, 240_000);
