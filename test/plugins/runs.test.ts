import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mayHavePluginRuns, pluginFolders } from '../../src/plugins/folders.ts';
import { gateReply } from '../../src/plugins/gate-reply.ts';
import { listPluginRuns, livePluginRun, readPluginRun } from '../../src/plugins/runs.ts';
import { REPO, scratchDir, writeFiles } from '../support/scratch.ts';
import { age, NO_HOME } from './support.ts';

const ids = (root) => listPluginRuns(root, NO_HOME).map(({ id }) => id);

test('a project without the plugins has nothing, and finding that out loads no package', async () => {
  const root = scratchDir();
  expect([mayHavePluginRuns(root, NO_HOME), ids(root), livePluginRun(root, NO_HOME)]).toEqual([false, [], undefined]);
  expect(mayHavePluginRuns(scratchDir({ '.agent-runs/x': '' }), NO_HOME)).toBe(true);
  const entryPoints = [join(REPO, 'src/plugins/folders.ts')];
  const { metafile } = await build({ entryPoints, bundle: true, write: false, metafile: true, platform: 'node' });
  expect(Object.keys(metafile.inputs).filter((file) => /node_modules\/(yaml|zod)/.test(file))).toEqual([]);
});

test('ids are unique across sources', () => {
  const root = scratchDir({
    '.steplamp/runs/a/journal.jsonl': '',
    '.agent-runs/a/plan.md': 'x',
    '.agent-runs/b/plan.md': 'x',
    'team-session/b/prompt.md': 'x',
  });
  expect(ids(root).sort()).toEqual(['agent-pipeline:a', 'b', 'claude-plugin-pnpm:b']);
  for (const id of ids(root)) expect(readPluginRun(root, NO_HOME, id).id).toBe(id);
  expect(readPluginRun(root, NO_HOME, 'agent-pipeline:b').id).toBe('b');
  expect(readPluginRun(root, NO_HOME, '../team-session/b')).toBeUndefined();
});

test('the live run is the unfinished one that changed last, within four hours', () => {
  const logs = { done: 'RUN_COMPLETE', newer: 'RUN_STARTED', older: 'RUN_STARTED' };
  const root = scratchDir(
    Object.fromEntries(Object.entries(logs).map(([id, text]) => [`.agent-runs/${id}/run.log`, text])),
  );
  const ageRun = (id, hours) => age(join(root, '.agent-runs', id, 'run.log'), hours * 3600);
  ageRun('newer', 1);
  ageRun('older', 3.9);
  expect(listPluginRuns(root, NO_HOME).map(({ state }) => state)).toEqual(['done', 'foreground', 'dormant']);
  expect(readPluginRun(root, NO_HOME, 'older').state).toBe('dormant');
  ageRun('newer', 5);
  expect(livePluginRun(root, NO_HOME).id).toBe('older');
  ageRun('older', 4.1);
  expect(livePluginRun(root, NO_HOME)).toBeUndefined();
});

test('stray folders, loops, pipes and huge files do no harm', () => {
  const root = scratchDir({
    '.agent-runs/NOTES.md': 'x',
    '.agent-runs/evidence/deep/output.txt': 'x',
    '.agent-runs/r/manifest.yaml': 'goal: Survive',
    '.agent-runs/r/run.log': '',
    '.agent-runs/r/plan.md': 'x',
    'team-session/meta.json': '{}',
  });
  const at = (name) => join(root, '.agent-runs', name);
  symlinkSync('loop', at('loop'));
  symlinkSync('..', at('r/up'));
  symlinkSync(join(root, 'team-session/meta.json'), at('r/research.md'));
  mkdirSync(at('r/critic-report.md'));
  mkdirSync(at('r/memory'));
  execFileSync('mkfifo', [at('r/policy-report.md'), at('r/memory/turns.jsonl')]);
  for (const name of ['r/run.log', 'r/plan.md']) truncateSync(at(name), 3 * 1024 ** 3);
  expect(ids(root)).toEqual(['r']);
  const view = livePluginRun(root, NO_HOME);
  expect(view.lamp).toContain('waiting: plan');
  expect(view.artifacts.map(({ name }) => name).sort()).toEqual(['manifest.yaml', 'plan.md', 'run.log']);
});

test('whatever the files hold, a run opens and nothing in it is proven', () => {
  const names = [
    ...[
      'manifest.yaml',
      'run.log',
      'judge-log.yaml',
      'judge-decisions/a.yaml',
      'hook-events.jsonl',
      'manager-decision.md',
    ].map((name) => `.agent-runs/r/${name}`),
    ...['prompt.md', 'team-plan.md', 'coder-a/progress.md'].map((name) => `team-session/t/${name}`),
    ...['state/k/SPEC.md', 'state/k/PROGRESS.md', 'log.jsonl'],
  ];
  const piece = fc.constantFrom(
    ...[
      '\n',
      '\n',
      '  ',
      '- ',
      '"',
      '*a',
      '&a ',
      '[',
      '{',
      '}',
      '\0',
      'null',
      '{"build_id":{},"message":[1]}',
      '## Steps',
    ],
    ...[
      'action_id: ',
      'arguments: &b [*b]',
      'disposition: auto_allow',
      'judge_decision:',
      'verdict: allow',
      'type: ',
      'constructor',
    ],
    ...['STAGE_DONE: ', 'manager', '### T1', '| ', 'completed', 'STATUS: CLEAN', 'Decision: PROMOTE', 'goal: '],
  );
  const texts = fc.array(fc.array(piece, { maxLength: 30, size: 'max' }), {
    minLength: names.length,
    maxLength: names.length,
  });
  const root = scratchDir();
  const env = { ...NO_HOME, WORKFLOW_STATE_DIR: 'state', BUILD_LOG_FILE: join(root, 'log.jsonl') };
  fc.assert(
    fc.property(texts, (pieces) => {
      writeFiles(root, Object.fromEntries(names.map((name, index) => [name, pieces[index].join('')])));
      const steps = ['r', 't', 'k'].flatMap((id) => readPluginRun(root, env, id).steps);
      expect(steps.map(({ status }) => status)).not.toContain('proven');
    }),
  );
});

test('a team-session link is followed, but exempts its target only inside the temp folder', () => {
  const [root, target, other] = [scratchDir(), scratchDir({ 'team/prompt.md': 'x' }), scratchDir()];
  symlinkSync(target, join(root, 'team-session'));
  symlinkSync('/usr', join(other, 'team-session'));
  expect(ids(root)).toEqual(['team']);
  expect(pluginFolders(root, NO_HOME)).toEqual(expect.arrayContaining([target, join(root, '.agent-runs')]));
  expect(pluginFolders(other, NO_HOME)).not.toContain('/usr');
});

test("a gate is answered in the plugin's own terms", () => {
  expect(gateReply('agent-pipeline', 'APPROVE', '')).toBe('APPROVE');
  expect(gateReply('agent-pipeline', 'REVISE', ' drop docs/\x1b[201~')).toBe('REVISE drop docs/␛[201~');
  expect(gateReply('sherpa', 'APPROVE', 'Use Redis')).toBe('Approved. Go ahead. Use Redis');
});
