import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../support/scratch.ts';
import type { Row } from './main.ts';
import { medians, samplePath, withSampleRepo } from './sample-repo.ts';
import { sampleUser } from './sample-runs.ts';

const ROUNDS = 7;
const LARGE = Number(process.env.BENCH_FILES ?? 100_000);

export default async function measure(): Promise<Row[]> {
  return [...(await withSampleRepo(1000, small)), ...(await withSampleRepo(LARGE, large))];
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
      { list: ['list'], show: ['show'], validate: ['validate'], memory: ['memory', 'old name'] },
      (name) => (name === 'list' || name === 'show' ? 300 : undefined),
    )),
  ];
}

async function large(root) {
  const user = sampleUser(root);
  const id = user.newChain(ROUNDS + 1);
  user.lengthen(id, 100_000);
  const [replay] = await medians(1, () => user.cli('show'));
  const rows = await timeVerbs(
    user,
    `${LARGE.toLocaleString('en')} files and 100,000 events`,
    everyVerb(user, id),
    (name) => (name === 'show' ? 300 : undefined),
  );
  return [
    ...rows,
    { name: 'The first show of 100,000 events after an upgrade', unit: 'ms', ours: replay, target: '', met: true },
  ];
}

/** In an order in which each can run. `before` sets the state that a verb needs, and is not timed. */
function everyVerb({ root, cli, confirmed }, id) {
  let edits = 0;
  const edit = (path = samplePath(500)) => writeFileSync(join(root, path), `// ${edits++}\n`);
  const commit = () => {
    edit('pulled.md');
    git(root, 'add', 'pulled.md');
    git(root, 'commit', '-qm', 'Pulled');
  };
  const editAndCheck = () => {
    edit();
    cli('check');
  };
  const [lastStep, another] = [String(ROUNDS + 1), ['new', 'Another', '--goal', 'g', '--step', 'A|a|test -d src']];
  const person = (args, before) => ({ args, before, run: confirmed });
  return {
    show: ['show'],
    list: ['list'],
    lint: ['lint'],
    note: ['note', 'A side problem'],
    switch: ['switch', id],
    validate: ['validate'],
    explain: ['explain', 'git push --force origin main'],
    fence: ['fence'],
    tell: person(['tell', 'Keep the old name']),
    memory: ['memory', 'old name'],
    diff: { args: ['diff'], before: () => edit() },
    report: ['report'],
    check: ['check'],
    'step-done': { args: ['step-done'], before: () => edit() },
    rewind: person(['rewind', lastStep], editAndCheck),
    undo: person(['undo'], () => {
      editAndCheck();
      return confirmed('rewind', lastStep);
    }),
    baseline: person(['baseline'], commit),
    reopen: person(['reopen', 'Once more'], () => cli('step-done')),
    prune: person(['prune']),
    'restore-git': person(['restore-git'], () => {
      git(root, 'branch', `lost-${edits}`, git(root, 'commit-tree', 'HEAD^{tree}', '-m', `${edits}`).trim());
      cli('check');
      git(root, 'branch', '-D', `lost-${edits++}`);
    }),
    new: another,
    halt: ['halt', 'Measuring'],
    release: person(['release'], () => cli('halt', 'Measuring')),
  };
}

async function timeVerbs(user, setting, verbs, limitFor) {
  const rows = [];
  for (const [name, verb] of Object.entries(verbs)) {
    const { args = verb, before = () => {}, run = user.cli } = verb;
    const [, ours, node] = await medians(
      ROUNDS,
      before,
      () => run(...args),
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
