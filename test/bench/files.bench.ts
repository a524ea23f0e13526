import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listPluginRuns, livePluginRun } from '../../src/plugins/runs.ts';
import { parseManifest } from '../../src/store/formats/manifest-file.ts';
import { loadPipelines } from '../../src/store/formats/pipeline-file.ts';
import { loadRoles } from '../../src/store/formats/role-file.ts';
import { writeFiles } from '../support/scratch.ts';
import type { Row } from './main.ts';

const STAGES = Object.entries({
  preflight: 'preflight-report',
  research: 'research',
  plan: 'plan',
  'test-write': 'failing-tests-report',
  execute: 'implementation-report',
  policy: 'policy-report',
  verify: 'verifier-report',
  'drift-detect': 'drift-report',
  critique: 'critic-report',
  manager: 'manager-decision',
});

export default async function measure(): Promise<Row[]> {
  const root = mkdtempSync(join(tmpdir(), 'steplamp-bench-'));
  const env = { HOME: root };
  try {
    const rows = [
      timed('Load the roles', 5, () => loadRoles({ home: root })),
      timed('Load the pipelines', 100, () => loadPipelines({ home: root })),
      timed('Read a manifest of 5,000 paths', 250, () => parseManifest(manifestOf(5000), root, 'manifest')),
    ];
    for (let run = 0; run < 1000; run++) writeFiles(join(root, `.agent-runs/2026-01-01-run-${run}`), runFiles(run));
    return [
      ...rows,
      timed('List 1,000 plugin runs', 300, () => listPluginRuns(root, env)),
      timed('Find and read the live run among them', 50, () => livePluginRun(root, env)),
    ];
  } finally {
    rmSync(root, { recursive: true });
  }
}

/** Times the first call, which is the one that a command pays for. */
function timed(name, limit, work): Row {
  const start = performance.now();
  work();
  const ours = performance.now() - start;
  return { name, unit: 'ms', ours, target: `under ${limit} ms`, met: ours < limit };
}

function manifestOf(paths) {
  const list = Array.from({ length: paths }, (_, index) => `    - "src/module-${index}/"\n`).join('');
  return `pipeline_run:\n  type: feature\n  goal: "Close the race on save"\n  allowed_paths:\n${list}`;
}

/** Most runs are finished, and every fourth stopped somewhere on the way. */
function runFiles(run) {
  const stages = STAGES.slice(0, run % 4 === 0 ? run % STAGES.length : undefined);
  return {
    'manifest.yaml': manifestOf(100),
    'run.log': stages.map(([stage]) => `2026-01-01T10:00:00Z STAGE_DONE: ${stage}\n`).join(''),
    ...Object.fromEntries(
      stages.map(([, file]) => [`${file}.md`, `**Decision: PROMOTE**\n${'Some text.\n'.repeat(500)}`]),
    ),
  };
}
