import { appendFileSync, copyFileSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll } from 'vitest';
import { bundle } from '../../scripts/bundle.ts';
import { stoppedAmong } from '../../src/terminal/processes/family.ts';
import { systemTable } from '../../src/terminal/processes/table.ts';
import { REPO, scratchDir, until } from '../support/scratch.ts';
import { openTerminal } from '../support/terminal.ts';

const APP = join(import.meta.dirname, 'app');
let built: string;

beforeAll(async () => {
  built = mkdtempSync(join(tmpdir(), 'steplamp-test-'));
  copyFileSync(join(REPO, 'package.json'), join(built, 'package.json'));
  symlinkSync(join(REPO, 'node_modules'), join(built, 'node_modules'));
  const watchdog = join(REPO, 'src/terminal/processes/watchdog.ts');
  await bundle({ main: join(APP, 'main.ts'), worker: join(APP, 'worker.ts'), watchdog }, join(built, 'dist'));
});
afterAll(() => rmSync(built, { recursive: true }));

/** Runs the rest of a command line in a new session. macOS has no `setsid` program. */
export const SETSID = `perl -MPOSIX -e 'setsid; exec @ARGV'`;
export const isStopped = (pid) => stoppedAmong(systemTable.list()).includes(pid);
export const sizeOf = (file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** The terminal layer in a PTY, around the stand-in program unless `argv` names another. */
export function launchApp({
  argv,
  env,
  cwd,
  columns = 120,
  rows = 30,
  around = (command) => command,
  ...request
} = {}) {
  const dir = scratchDir({ events: '', input: '', output: '', sizes: '' });
  const read = (name, encoding = 'utf8') => readFileSync(join(dir, name), encoding);
  const program = argv === undefined ? [process.execPath, join(APP, 'child.mjs'), dir] : argv;
  const command = [process.execPath, join(built, 'dist/main.js'), JSON.stringify({ dir, argv: program, ...request })];
  const environment = { PATH: process.env.PATH, HOME: dir, LANG: 'C.UTF-8', ...env };
  const terminal = openTerminal(around(command, dir), { cwd: cwd ?? dir, env: environment, columns, rows });
  const logged = (name) =>
    read('events')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => event.name === name);
  const events = (name) => logged(name).map((event) => event.value);
  const input = () => read('input');
  /** Evaluates an expression in the worker, where `host`, `start` and `draw` are in scope. */
  async function call(code) {
    const socket = connect(join(dir, 'socket'));
    socket.write(`${JSON.stringify(code)}\n`);
    return (await json(socket)).value;
  }
  return {
    ...terminal,
    dir,
    command,
    events,
    input,
    children: () => systemTable.list().flatMap(({ pid, parent }) => (parent === terminal.pid ? pid : [])),
    childPid: () => Number(read('pid')),
    sizes: () => read('sizes').split('\n').filter(Boolean),
    print: (text) => appendFileSync(join(dir, 'output'), text),
    call,
    /** The pane that each event of this name came from. */
    panesOf: (name) => logged(name).map((event) => event.pane),
    /** Starts another stand-in program, in a pane of its own. */
    async openPane(id, group) {
      const own = scratchDir({ input: '', output: '', sizes: '', pid: '' });
      const readOwn = (name) => readFileSync(join(own, name), 'utf8');
      const program = [process.execPath, join(APP, 'child.mjs'), own];
      await call(`start(...${JSON.stringify([program, { id, label: id, group }])})`);
      await until(() => readOwn('pid'));
      return {
        pid: () => Number(readOwn('pid')),
        input: () => readOwn('input'),
        print: (text) => appendFileSync(join(own, 'output'), text),
      };
    },
    waitForEvents: (name, count = 1) =>
      until(
        () => events(name).length >= count && events(name),
        () => `${count} ${name} in:\n${read('events')}\n${terminal.screen()}`,
      ),
    /** Everything that the program has been sent, shown by sending one more key after it. */
    async settledInput() {
      const count = input().split('§').length;
      terminal.write('§');
      await until(() => input().split('§').length > count, input);
      return input().replaceAll('§', '');
    },
  };
}

export async function openApp(options) {
  const app = launchApp(options);
  await app.waitFor(/ready.*has focus/s);
  return app;
}
