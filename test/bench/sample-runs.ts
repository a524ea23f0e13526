import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { spawn } from 'node-pty';
import { encodeLine } from '../../src/store/journal/line.ts';
import { loadSigningKey } from '../../src/store/journal/signing-key.ts';
import { Store } from '../../src/store/store.ts';
import { Bench, task } from '../support/engine.ts';
import { STEPLAMP } from '../support/scratch.ts';
import { samplePath } from './sample-repo.ts';

const MANIFEST = 'goal: Measure\nallowed_paths: [src, test]\nforbidden_paths: [src/p0/m0]\n';

/** A user made from nothing, beside a sample repository. */
export function sampleUser(root) {
  const home = join(dirname(root), 'home');
  mkdirSync(home, { recursive: true });
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8' };
  const store = () => new Store(root, env);

  function cli(...args) {
    const { status, stdout } = spawnSync(process.execPath, [STEPLAMP, ...args], {
      cwd: root,
      env,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    if (status !== 0) throw new Error(`steplamp ${args[0]} failed: ${stdout}`);
    return stdout;
  }

  /** A person's verb, on a terminal that answers yes. */
  function confirmed(...args) {
    const child = spawn(process.execPath, [STEPLAMP, ...args], { cwd: root, env });
    let shown = '';
    child.onData((text) => {
      shown += text;
      if (text.includes('[y/N]')) child.write('y');
    });
    return new Promise((resolve, reject) => {
      child.onExit(({ exitCode }) =>
        exitCode === 0 ? resolve(shown) : reject(new Error(`${args[0]} failed: ${shown}`)),
      );
    });
  }

  /** Signs lines as a writer would, without waiting for the disk after each. */
  function append(id, entries) {
    const { path } = store().journalOf(id);
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, '');
    const key = loadSigningKey(store().stateDir);
    let mac = /"mac":"([^"]*)"\}\n$/.exec(readFileSync(path, 'utf8').slice(-200))?.[1] ?? '';
    const lines = entries.map((entry) => {
      const line = encodeLine({ actor: 'steplamp', at: Date.now(), ...entry }, mac, key);
      mac = line.slice(line.lastIndexOf(':"') + 2, -3);
      return line;
    });
    appendFileSync(path, lines.join(''));
  }

  function newChain(steps = 3) {
    writeFileSync(join(home, 'manifest.yaml'), MANIFEST);
    const stepFlags = Array.from({ length: steps }, (_, index) => [
      '--step',
      `Step ${index}|it passes|test -d src`,
    ]).flat();
    return JSON.parse(
      cli('new', 'Measure', '--goal', 'g', ...stepFlags, '--manifest', join(home, 'manifest.yaml'), '--active'),
    ).id;
  }

  /** Four verdicts to each write, as in a long working session. */
  function lengthen(id, count) {
    const { tree } = store().readRun(id);
    const eventAt = (index) => {
      const paths = [samplePath(100 + (index % 900))];
      const verdict = {
        tool: 'Bash',
        action: `npm test -- ${paths[0]}`,
        class: 'reversible_write',
        verdict: 'allow',
        reason: 'Changes only local files.',
        by: 'rules',
        at: index,
      };
      return index % 5
        ? { type: 'judged', verdicts: [verdict] }
        : { type: 'files-written', step: '1', edit: { from: tree, to: tree, paths }, known: paths, strays: [] };
    };
    append(
      id,
      Array.from({ length: count }, (_, index) => ({ events: [eventAt(index)] })),
    );
  }

  function played(id, bench) {
    append(
      id,
      bench.log.map(({ event, stamp }) => ({ actor: stamp.actor, events: [event] })),
    );
  }

  function addFinishedRuns(count) {
    const bench = Bench.pipeline('feature').playTo('the end').close();
    for (let number = 0; number < count; number++) played(`2027-01-01-run-${number}`, bench);
  }

  /** A team run whose plan of that many tasks has just been approved. */
  function newTeam(tasks) {
    const { tree } = store().readRun(newChain());
    const bench = Bench.pipeline('team', { spec: { id: 'team', tree } });
    bench.tree = tree;
    const plan = Array.from({ length: tasks }, (_, index) => task(`T${index}`, { phase: Math.floor(index / 20) }));
    played('team', bench.playTo('plan').finish('plan', { tasks: plan }).playTo('T0.build'));
    writeFileSync(join(store().runDir('team'), 'manifest.yaml'), bench.run.manifest.text);
    cli('switch', 'team');
  }

  return { root, home, env, store, cli, confirmed, newChain, lengthen, addFinishedRuns, newTeam };
}
