import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHAIN_FILES, chainProject, ESCAPES, onTerminal, RAW_ESCAPE, statuses } from '../support/chain.ts';
import { scratchProject, scriptModel } from '../support/project.ts';
import { until, writeFiles } from '../support/scratch.ts';
import { atScreen, timesTold } from '../support/screen.ts';

const RUN = '.agent-runs/race';
const MANIFEST = 'pipeline_run:\n  type: feature\n  goal: Close the race\n  allowed_paths: [src/]\n';
const TEAM = { 'team-session/20260424-cache/prompt.md': '# Original Request\n\n> Build a cache\n' };
const SHERPA = { '.local/state/claude-workflow/main/SPEC.md': '# Spec\n## Goal\nRate limits\n' };

test('list and show take in every plugin’s runs, as reported and never proven', async () => {
  const project = await chainProject(undefined, {
    files: {
      ...TEAM,
      [`${RUN}/manifest.yaml`]: MANIFEST.replace('race', `race ${ESCAPES}`),
      [`${RUN}/run.log`]: 'STAGE_DONE: manifest\n',
    },
  });
  writeFiles(project.home, SHERPA);
  const { runs } = await project.cli(['list']);
  expect(runs.map(({ source }) => source).toSorted()).toEqual([
    'agent-pipeline',
    'claude-plugin-pnpm',
    'sherpa',
    'steplamp',
  ]);
  for (const { id, source } of runs) expect(await project.cli(['show', id])).toMatchObject({ ok: true, id, source });
  expect(runs.filter(({ state }) => state === 'foreground')).toMatchObject([{ source: 'steplamp' }]);
  expect((await project.cli(['show', 'cache'])).source).toBe('claude-plugin-pnpm');
  expect(statuses(await project.cli(['show', 'race']))).toMatch(/^reported active queued/);
  expect((await project.cli(['show'])).source).toBe('steplamp');
  const { screen, raw } = await onTerminal(project, ['show', 'race']);
  expect(screen).toContain('not proven');
  expect(raw).not.toMatch(RAW_ESCAPE);
});

test('a plugin’s run appears, changes live, takes gate keys once, and is never written to', async () => {
  const project = scratchProject(CHAIN_FILES);
  const requests = await scriptModel(project, () => 'Noted.');
  const app = atScreen(project.open([], { rows: 50 }));
  await app.waitFor('✓ guarded');
  project.write({ [`${RUN}/manifest.yaml`]: MANIFEST });
  await app.waitFor(/Close the race[\s\S]*reported by agent-pipeline[\s\S]*APPROVE/);

  await app.focusSidebar();
  await app.decide('r', 'REVISE:');
  app.write(`\x1b[200~Narrower ${ESCAPES}\x1b[201~`);
  await app.answer('please');
  await until(() => timesTold(requests, 'REVISE Narrower'), app.screen);
  expect(requests.map(({ news }) => news).join()).not.toMatch(/\x1b|\x9b/);
  await app.waitFor('^Q');
  await app.focusSidebar();
  await app.decide('a');
  await until(() => timesTold(requests, 'APPROVE'), app.screen);
  await app.waitFor('^Q');
  await app.focusSidebar();
  await app.decide('a', /sent\s+already/);
  await app.press('d', /own/);
  expect(readdirSync(join(project.root, '.agent-runs'), { recursive: true })).toEqual(['race', 'race/manifest.yaml']);
  expect(readFileSync(join(project.root, RUN, 'manifest.yaml'), 'utf8')).toBe(MANIFEST);

  project.write({ [`${RUN}/run.log`]: 'STAGE_DONE: manifest\n', [`${RUN}/preflight-report.md`]: 'text' });
  await app.waitFor(/manifest +reported[\s\S]*preflight-report.md/i);
  appendFileSync(join(project.root, RUN, 'run.log'), 'STAGE_DONE: preflight\nSTAGE_DONE: research\n');
  await app.waitFor(/research +reported/i);
  expect(timesTold(requests, 'APPROVE')).toBe(1);
  expect(app.raw()).not.toMatch(RAW_ESCAPE);
});

test('watch notices runs whose folders did not exist when it opened, and keeps one that ends', async () => {
  const project = scratchProject(CHAIN_FILES);
  const watch = atScreen(project.open(['watch'], { columns: 70 }));
  await watch.waitFor('steplamp');
  writeFiles(project.home, SHERPA);
  await watch.waitFor(/Rate limits[\s\S]*reported by sherpa/);
  writeFiles(join(project.home, '.local/state/claude-workflow/main'), {
    'DECISIONS.md': '## Bucket',
    'PROGRESS.md': '1. Bucket — completed\n## Test results\n12 passed',
  });
  await watch.waitFor(/Rate limits\n.*done/);
  project.write(TEAM);
  await watch.waitFor(/Build a cache[\s\S]*reported by claude-plugin-pnpm/);
  project.write({ [`${RUN}/manifest.yaml`]: MANIFEST });
  await watch.waitFor('APPROVE');
  await watch.decide('a', 'not supervising a Claude');
  expect(project.store().state().messages).toEqual([]);
});
