import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import { visible } from '../engine/text.ts';
import { describeFailure } from './describe-failure.ts';
import { OuterTerminal, RESTORE_ANYTHING } from './outer-terminal.ts';
import { FdWriter } from './paint/fd-writer.ts';
import { superviseProcesses } from './processes/processes.ts';
import type { Call, Notice, Services, WorkerStart } from './protocol.ts';
import { Session } from './session.ts';

interface Started {
  worker: Worker;
  start: WorkerStart;
  /** The messages that arrived while this module was loading. */
  early: unknown[];
  /** Resolves to the worker's error or exit code. */
  ended: Promise<unknown>;
  ledgerDir: string;
}

const ENDING_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR2', 'SIGALRM', 'SIGXCPU'] as const;
const WORKER_CLEAN_UP_MS = 2000;

/** Runs the main thread from the worker's first message to the end of the process. */
export function serveWorker({ worker, start, early, ended, ledgerDir }: Started): Promise<never> {
  const notify = (notice: Notice): void => worker.postMessage(notice);
  const outer = new OuterTerminal(() => void quit(exitCodeFor('SIGHUP')));
  const processes = superviseProcesses({ marker: start.marker, ledgerDir, restoreSequence: RESTORE_ANYTHING });
  const session = new Session({ start, outer, processes, notify });
  let farewell = '';
  let isQuitting = false;

  async function quit(code: number, complaint?: string): Promise<void> {
    if (isQuitting) return;
    isQuitting = true;
    // Stop the worker thread first, or it would record a proof that is about to be killed as failed.
    notify({ kind: 'stop' });
    const left = outer.close();
    await Promise.race([ended, sleep(WORKER_CLEAN_UP_MS)]);
    processes.add(process.pid);
    await Promise.allSettled([processes.endAll(), left]);
    if (complaint) new FdWriter(2).write(`${complaint}\n`);
    if (farewell) outer.write(`${visible(farewell).trimEnd()}\n`);
    await outer.flush();
    process.exit(code);
  }

  const services: Services = {
    configure: (keys, sidebarWidth) => session.configure(keys, sidebarWidth),
    start: (program, tab) => session.start(program, tab),
    describe: (id, details) => session.panes.describe(id, details),
    end: (id) => session.panes.end(id),
    close: (id) => session.panes.close(id),
    show: (id) => session.show(id),
    showGroup: (group) => session.showGroup(group),
    draw: (layers) => session.draw(layers),
    setFocus: (focus) => session.setFocus(focus),
    freeze: () => session.freeze(),
    thaw: (haltsSeen) => session.thaw(haltsSeen),
    cancelTurn: () => session.cancelTurn(),
    type: async (message, id) => session.type(message, id),
    interrupt: (id) => session.interrupt(id),
    callForAttention: (message) => session.screen.callForAttention(message),
    lendTerminal: (argv) => session.lendTerminal(argv),
    setFarewell(text) {
      farewell = text;
    },
    quit,
  };
  async function serve({ name, args, id }: Call): Promise<void> {
    if (isQuitting && name !== 'setFarewell') return;
    const value = await (services[name] as (...args: unknown[]) => unknown)(...args);
    if (id) notify({ kind: 'result', id, value });
  }

  process.on('uncaughtException', (error) => quit(1, describeFailure(error)));
  process.removeAllListeners('warning');
  for (const name of ENDING_SIGNALS) {
    process.on(name, () => {
      // Ctrl+C and Ctrl+\ in a program that has borrowed the terminal reach us as well.
      if (!session.isLent || (name !== 'SIGINT' && name !== 'SIGQUIT')) void quit(exitCodeFor(name));
    });
  }
  worker.on('message', serve);
  for (const call of early) void serve(call as Call);
  void ended.then((outcome) => (typeof outcome === 'number' ? quit(outcome) : quit(1, describeFailure(outcome))));
  return new Promise(() => {});
}

function exitCodeFor(signal: keyof typeof constants.signals): number {
  return 128 + constants.signals[signal];
}
