import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Row } from './main.ts';
import { medians, samplePath, withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

const ROUNDS = 9;

export default async function measure(): Promise<Row[]> {
  return [...(await withSampleRepo(1000, small)), ...(await withSampleRepo(100_000, large))];
}

async function small(root) {
  const user = sampleUser(root);
  const id = user.newChain(ROUNDS + 1);
  const rows = await timeVerbs(user, 'small project', everyVerb(user, id), (name, node) =>
    name === 'show' ? 2.5 * node : undefined,
  );
  user.addFinishedRuns(1000);
  user.cli('list');
  return [
    ...rows,
    ...(await timeVerbs(
      user,
      '1,000 finished feature runs',
      { list: ['list'], show: ['show'], validate: ['validate'] },
      (name) => (name === 'validate' ? undefined : 300),
    )),
  ];
}

async function large(root) {
  const user = sampleUser(root);
  const id = user.newChain(ROUNDS + 1);
  user.lengthen(id, 100_000);
  const [replay] = await medians(1, () => user.cli('show'));
  const rows = await timeVerbs(user, '100,000 files and events', everyVerb(user, id), (name) =>
    name === 'show' ? 300 : undefined,
  );
  return [
    ...rows,
    { name: 'The first show of 100,000 events after an upgrade', unit: 'ms', ours: replay, target: '', met: true },
  ];
}

function everyVerb({ root }, id) {
  const edited =
    (...args) =>
    (round) => {
      writeFileSync(join(root, samplePath(500)), `// ${args[0]} ${round}\n`);
      return args;
    };
  return {
    show: ['show'],
    list: ['list'],
    lint: ['lint'],
    note: ['note', 'A side problem'],
    switch: ['switch', id],
    validate: ['validate'],
    explain: ['explain', 'git push --force origin main'],
    diff: edited('diff'),
    report: ['report'],
    check: ['check'],
    'step-done': edited('step-done'),
    new: ['new', 'Another', '--goal', 'g', '--step', 'A|a|test -d src'],
    halt: ['halt', 'Measuring'],
  };
}

async function timeVerbs(user, setting, verbs, limitFor) {
  const rows = [];
  for (const [name, args] of Object.entries(verbs)) {
    const [ours, node] = await medians(
      ROUNDS,
      (round) => user.cli(...(Array.isArray(args) ? args : args(round))),
      () => spawnSync(process.execPath, ['-e', ''], { env: user.env }),
    );
    const limit = limitFor(name, node);
    const target = limit === undefined ? '' : limit === 300 ? 'under 300 ms' : 'within 2.5×';
    rows.push({
      name: `\`${name}\`, ${setting}`,
      unit: 'ms',
      ours,
      peer: { name: 'bare node', value: node },
      target,
      met: !(ours > limit),
    });
  }
  return rows;
}
