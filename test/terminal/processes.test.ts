import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stoppedAmong } from '../../src/terminal/processes/family.ts';
import { findLeftFrozen, ledgerFile, recordInLedger, releaseLeftFrozen } from '../../src/terminal/processes/ledger.ts';
import { superviseProcesses } from '../../src/terminal/processes/processes.ts';
import { ancestorsOf, isAlive, macTable, procTable, systemTable } from '../../src/terminal/processes/table.ts';
import { scratchDir, until } from '../support/scratch.ts';
import { isStopped, SETSID, sizeOf } from './support.ts';

const isLinux = process.platform === 'linux';
const STAND_INS = join(import.meta.dirname, 'macos');

function supervise(table) {
  const dir = scratchDir({ pids: '' });
  const ledgerDir = join(dir, 'ledger');
  const marker = randomUUID();
  const processes = superviseProcesses({ marker, ledgerDir, table });
  onTestFinished(processes.endAll);
  const run = (script, STEPLAMP_SESSION = marker) => {
    // As Claude starts a command.
    const prelude = STEPLAMP_SESSION === marker ? `. '${processes.shellScript(randomUUID())}'\n` : '';
    const child = spawn('sh', ['-c', prelude + script], {
      cwd: dir,
      env: { PATH: process.env.PATH, STEPLAMP_SESSION },
    });
    if (prelude) processes.add(child.pid);
    onTestFinished(() => void child.kill('SIGKILL'));
    return child.pid;
  };
  const pids = () => readFileSync(join(dir, 'pids'), 'utf8').split('\n').filter(Boolean).map(Number);
  return { ...processes, dir, ledgerDir, marker, run, pids };
}

describe.each(
  isLinux
    ? [
        ['/proc', procTable],
        ['a stand-in for macOS', macTable(`${STAND_INS}:/bin:/usr/bin`)],
      ]
    : [['macOS', systemTable]],
)('through %s', (_, table) => {
  test('foreground, background and detached processes are frozen, thawed and ended, and no others', async () => {
    const session = supervise(table);
    const stranger = session.run('exec sleep 600', `${session.marker}-other`);
    const unmarked = session.run('sleep 600 & echo $! >> pids; wait', '');
    session.add(unmarked);
    const root = session.run(`
      (nohup sleep 600 >/dev/null 2>&1 & echo $! >> pids)
      perl -MPOSIX -e 'fork and exit; setsid; print "$$\\n"; exec "sleep", 600' >> pids
      env -i sleep 600 & echo $! >> pids
      (env -i ${SETSID} sleep 600 & echo $! >> pids)
      wait`);
    await until(() => session.pids().length === 5);
    const members = [root, unmarked, ...session.pids()];

    session.freeze();
    await until(() => members.every(isStopped));
    expect(isStopped(stranger)).toBe(false);
    session.thaw();
    await until(() => !members.some(isStopped));
    session.freeze();
    await session.endAll();
    expect([...members, stranger].filter(isAlive)).toEqual([stranger]);
    expect(readdirSync(session.ledgerDir)).toEqual([]);
  });

  test('a check that we started is frozen, though its environment says nothing', async () => {
    const session = supervise(table);
    const { pid } = spawn('/bin/sleep', ['600'], { env: {}, detached: true });
    session.freeze();
    await until(() => isStopped(pid));
  });

  test('a program whose environment shows is found by that alone', async () => {
    const session = supervise(table);
    const node = spawn(process.execPath, ['-e', 'console.log(); setInterval(() => {}, 1e3)'], {
      env: { STEPLAMP_SESSION: session.marker },
    });
    await once(node.stdout, 'data');
    session.freeze();
    await until(() => isStopped(node.pid));
  });

  test('nothing slips out through a fork', async () => {
    const session = supervise(table);
    const written = () => sizeOf(join(session.dir, 'count'));
    session.run(`while :; do (sh -c 'sleep 0.02; echo . >> count' &); done`);
    for (let round = 0, atHalt = 0; round < 8; round++) {
      await until(() => written() > atHalt);
      session.freeze();
      atHalt = written();
      await sleep(100);
      expect(written()).toBe(atHalt);
      session.thaw();
    }
  });

  test('a process that someone else had stopped stays stopped', async () => {
    const session = supervise(table);
    const pid = session.run('kill -STOP $$');
    await until(() => isStopped(pid));
    session.freeze();
    session.thaw();
    expect(isStopped(pid)).toBe(true);
  });

  test('ancestors are listed from the parent up', () => {
    const { run } = supervise(table);
    expect(ancestorsOf(run('exec sleep 600'), table).slice(0, 2)).toEqual([process.pid, process.ppid]);
  });
});

test('what a dead steplamp left frozen is found and released, but not what a living one holds', async () => {
  const session = supervise();
  const held = session.run('exec sleep 600');
  session.freeze();
  const [byId, byMarker, reusedId] = ['', 'crashed', ''].map((marker) =>
    session.run('kill -STOP $$; exec sleep 600', marker),
  );
  await until(() => [held, byId, byMarker, reusedId].every(isStopped));
  const deadOwner = { pid: process.pid, startedAt: 1 };
  recordInLedger(ledgerFile(session.ledgerDir, 'crashed'), [
    deadOwner,
    systemTable.get(byId),
    { pid: reusedId, startedAt: 1 },
  ]);

  expect(new Set(findLeftFrozen(session.ledgerDir))).toEqual(new Set([byId, byMarker]));
  expect(releaseLeftFrozen(session.ledgerDir)).toHaveLength(2);
  expect([held, byId, byMarker, reusedId].filter(isStopped)).toEqual([held, reusedId]);
  expect(findLeftFrozen(session.ledgerDir)).toEqual([]);
  expect(findLeftFrozen(join(session.dir, 'absent'))).toEqual([]);
});

test('a shell that was frozen while it started a program is released with it', async () => {
  const session = supervise();
  const script = 'while :; do /bin/echo . >> count; done';
  const env = { STEPLAMP_SESSION: 'crashed' };
  const { pid } = spawn('/bin/sh', ['-c', script], { cwd: session.dir, env, detached: true });
  onTestFinished(() => void process.kill(-pid, 'SIGKILL'));
  const written = () => sizeOf(join(session.dir, 'count'));
  // About one round in ten stops a dash inside its vfork.
  for (let round = 0; round < 30; round++) {
    process.kill(-pid, 'SIGSTOP');
    await until(() => isStopped(pid));
    const atHalt = written();
    recordInLedger(ledgerFile(session.ledgerDir, 'crashed'), [{ pid: process.pid, startedAt: 1 }]);
    releaseLeftFrozen(session.ledgerDir);
    await until(() => written() > atHalt + 4);
  }
  expect(findLeftFrozen(session.ledgerDir)).toEqual([]);
});

test('a process that waits on a stopped child counts as stopped, and one that waits on the disk does not', () => {
  const states = [
    { pid: 2, parent: 1, state: 'D' },
    { pid: 3, parent: 2, state: 'T' },
    { pid: 4, parent: 1, state: 'D' },
  ];
  expect(stoppedAmong(states)).toEqual([2, 3]);
});

test('a child that was born while the table was being read is frozen too', async () => {
  let born = false;
  let late = 0;
  const table = {
    ...systemTable,
    list(isLikely) {
      const listed = systemTable.list(isLikely).filter(({ pid }) => born || pid !== late);
      born ||= listed.some(({ pid, state }) => pid === parent && state === 'T');
      return listed;
    },
  };
  const session = supervise(table);
  const parent = session.run('exec sleep 600');
  late = session.run('exec sleep 600');
  await until(() => systemTable.get(parent).state === 'S');
  session.freeze();
  await until(() => isStopped(late));
  expect(isStopped(parent)).toBe(true);
});

test('where each look-up is a run of ps, a halt needs one to stop a program’s children, and three in all', () => {
  const steps = [];
  const listed = [];
  const table = {
    ...systemTable,
    isSlow: true,
    list() {
      steps.push('list');
      return listed.map((info) => ({ ...info, state: steps.length > 1 ? 'T' : 'S' }));
    },
    marked() {
      steps.push('marked');
      return [];
    },
  };
  const session = supervise(table);
  const pid = session.run('exec sleep 600');
  listed.push(systemTable.get(pid));
  session.freeze();
  listed.length = 0;
  expect(steps).toEqual(['list', 'list', 'marked']);
  return until(() => isStopped(pid));
});

test('a ledger that cannot be written does not stand in the way of a halt', async () => {
  const processes = superviseProcesses({
    marker: randomUUID(),
    ledgerDir: join(scratchDir({ file: '' }), 'file/ledger'),
  });
  const { pid } = spawn('sleep', ['600']);
  processes.add(pid);
  processes.freeze();
  await until(() => isStopped(pid));
  await processes.endAll();
  expect(isAlive(pid)).toBe(false);
});
