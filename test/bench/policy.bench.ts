import { deepStrictEqual, ok } from 'node:assert';
import { promotionObjections } from '../../src/engine/promotion.ts';
import { runPolicy } from '../../src/workspace/policy/policy.ts';
import { Bench } from '../support/engine.ts';
import { writeFiles } from '../support/scratch.ts';
import { manifestOf } from '../workspace/support.ts';
import { medians, samplePath, withSampleRepo } from './sample-repo.ts';

export default function measure() {
  return withSampleRepo(200, async (root, workspace) => {
    const from = await workspace.snapshot();
    const manifest = manifestOf({ allowed_paths: ['src/**'] });
    const editFive = (round) => {
      for (let file = 0; file < 5; file++)
        writeFiles(root, { [samplePath(file)]: `// Round ${round}\nconst todo = [];\n` });
    };
    const { run } = Bench.pipeline('feature').playTo('promote');
    const check = async () => {
      const results = await runPolicy({ root, workspace, from, to: await workspace.snapshot(), manifest });
      ok(results.every(({ outcome }) => outcome !== 'fail'));
      // The run is played with no real tests, so no comparison of their results ever arrives.
      deepStrictEqual(promotionObjections(run, run.tree), ['tests-passed: still comparing tests']);
    };
    const [, ours] = await medians(31, editFive, check);
    return [
      {
        name: 'Snapshot, policy checks and auto-promote, 5 of 200 files changed',
        unit: 'ms',
        ours,
        target: '< 40 ms',
        met: ours < 40,
      },
    ];
  });
}
