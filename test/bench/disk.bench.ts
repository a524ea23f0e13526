import { deepStrictEqual } from 'node:assert';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { git, writeFiles } from '../support/scratch.ts';
import { medians, samplePath, withSampleRepo } from './sample-repo.ts';

export default async function measure() {
  return [...(await measureAt(1000, 31)), ...(await measureAt(100_000, 11))];
}

function measureAt(count, rounds) {
  return withSampleRepo(count, async (root, workspace) => {
    const [first] = await medians(1, workspace.snapshot);
    const start = await workspace.snapshot();
    const check = async (expected) =>
      deepStrictEqual((await workspace.changes(start, await workspace.snapshot())).length, expected);
    const checkEdit = (round, changes = 1) => {
      writeFiles(root, { [samplePath(7)]: `edit ${round}` });
      return check(changes);
    };
    const status = () => git(root, 'status', '--porcelain');
    const quiet = await medians(rounds, () => check(0), status);
    const edited = await medians(rounds, checkEdit, status);
    const added = await medians(
      rounds,
      (round) => {
        writeFiles(root, { [`src/new${round}.ts`]: '' });
        return check(round + 2);
      },
      status,
    );
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await medians(rounds, (round) => checkEdit(-round, rounds + 1));
    delay.disable();

    const files = `${count.toLocaleString('en')} files`;
    const row = (name, [ours, value]) => ({
      name: `Disk check, ${name}, ${files}`,
      unit: 'ms',
      ours,
      peer: { name: 'git status', value },
      ...(count > 1000 ? { target: '≤ 1.5×', met: ours <= 1.5 * value } : { target: '< 40 ms', met: ours < 40 }),
    });
    const within = (name, ours, limit) => ({
      name: `${name}, ${files}`,
      unit: 'ms',
      ours,
      target: `< ${limit} ms`,
      met: ours < limit,
    });
    return [
      row('nothing changed', quiet),
      row('one file changed', edited),
      row('one file added', added),
      within('Longest pause of the event loop in a check', delay.max / 1e6, 16),
      within("A project's first snapshot", first, count > 1000 ? 10_000 : 500),
    ];
  });
}
