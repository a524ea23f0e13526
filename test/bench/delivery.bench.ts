import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { git, writeFiles } from '../support/scratch.ts';
import { medians, withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

const CHECK = ['node', '--test', 'test/'];

export default async function measure() {
  const large = Number(process.env.BENCH_FILES ?? 100_000);
  return [...(await measureAt(100, 5)), ...(await measureAt(large, 5))];
}

/** Each figure is the verb's time less that of the commands it has to run: `git commit`, or the checks. */
function measureAt(count, rounds) {
  return withSampleRepo(count, async (root) => {
    const { env, cli, confirmed } = sampleUser(root);
    const options = { cwd: root, env };
    const steplamp = (...args) => JSON.parse(cli(...args));
    const commitByHand = (round) => {
      writeFiles(root, { 'by-hand': `${round}` });
      git(root, 'add', 'by-hand');
      git(root, 'commit', '-qm', 'By hand');
    };
    writeFiles(root, {
      'scope.yaml': `goal: Count\nallowed_paths: [lib, test]\nchecks: [${CHECK.join(' ')}]\n`,
      'lib/count.js': 'module.exports = 0;\n',
      'test/count.test.js': testOf('>= 0'),
    });
    git(root, 'add', '-A');
    git(root, 'commit', '-qm', 'Set up');
    git(root, 'switch', '-qc', 'work');

    const isSmall = count <= 100;
    const times = { finish: [], verify: [], verifyFixed: [] };
    const check = () => execFileSync(CHECK[0], CHECK.slice(1), options);
    const [status, checking, committing] = await medians(
      5,
      () => git(root, 'status', '--porcelain'),
      check,
      commitByHand,
    );
    // With a fixed test, verify runs the checks twice more: on the old source, and on the new in the same setting.
    for (const fixes of [false, true]) {
      for (let round = 1; round <= rounds; round++) {
        const value = round + (fixes ? 100 : 0);
        const { dir } = steplamp(
          'new',
          'Count',
          '--goal',
          'g',
          '--step',
          'Build|c',
          '--manifest',
          'scope.yaml',
          '--active',
        );
        writeFiles(root, {
          'lib/count.js': `module.exports = ${value};\n`,
          ...(fixes && { 'test/count.test.js': testOf(`>= ${value}`) }),
        });
        steplamp('step-done');
        times.finish.push((await medians(1, () => confirmed('finish')))[0] - committing);
        const verify = () =>
          deepStrictEqual(steplamp('verify', join(dir, 'receipt.md'), '--trust-commands').verified, true);
        times[fixes ? 'verifyFixed' : 'verify'].push((await medians(1, verify))[0] - checking * (fixes ? 3 : 1));
      }
    }
    const names = { finish: 'finish', verify: 'verify', verifyFixed: 'verify with a fixed test' };
    return Object.entries(times).map(([key, list]) => {
      const ours = list.sort((a, b) => a - b)[Math.floor((list.length - 1) / 2)];
      const target = isSmall
        ? { target: '< 500 ms', met: ours < 500 }
        : { peer: { name: 'git status', value: status }, target: '≤ 3×', met: ours <= 3 * status };
      return { name: `${names[key]} adds, ${count.toLocaleString('en')} files`, unit: 'ms', ours, ...target };
    });
  });
}

function testOf(condition) {
  return `require('node:test')('counts', () => require('node:assert').ok(require('../lib/count.js') ${condition}));\n`;
}
