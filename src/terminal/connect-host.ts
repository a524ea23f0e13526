import { EventEmitter } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { redact } from '../judge/redact.ts';
import { describeFailure } from './describe-failure.ts';
import { type Focus, type Host, type HostEvents, LEAD_PANE } from './host.ts';
import { chooseKeys, labelKeys } from './input/key-choice.ts';
import { type LayoutInput, layoutFor } from './layout.ts';
import type { Call, Notice, Services, WorkerStart } from './protocol.ts';

/** The worker's end of `runTerminal`. Call it first, so that a later error is reported as a person should see it. */
export function connectHost(): { host: Host; request: unknown } {
  const port = parentPort;
  if (!port) throw new Error('connectHost() works only in the worker that runTerminal() starts.');
  const { request, marker, takenKeys, screen: initial } = workerData as WorkerStart;
  const events = new EventEmitter().setMaxListeners(0);
  const waiting = new Map<number, (value: never) => void>();
  let screen = initial;
  let layout = layoutFor(screen);
  let focus: Focus = screen.hasPane ? 'pane' : 'sidebar';
  let keyLabels = labelKeys(chooseKeys(), takenKeys);
  let [tabs, shown]: HostEvents['tabs'] = [[], undefined];
  let haltsSeen = 0;
  let lastId = 0;

  const tell = <Name extends keyof Services>(name: Name, ...args: Parameters<Services[Name]>): void => {
    port.postMessage({ name, args } satisfies Call);
  };
  const ask = <Name extends keyof Services>(
    name: Name,
    ...args: Parameters<Services[Name]>
  ): Promise<Awaited<ReturnType<Services[Name]>>> =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      port.postMessage({ name, args, id: lastId } satisfies Call);
    });

  function rearrange(change: Partial<LayoutInput>): void {
    screen = { ...screen, ...change };
    const next = layoutFor(screen);
    if (JSON.stringify(next) === JSON.stringify(layout)) return;
    layout = next;
    events.emit('layout', layout);
  }

  port.on('message', (notice: Notice) => {
    switch (notice.kind) {
      case 'event':
        if (notice.name === 'halt') haltsSeen++;
        if (notice.name === 'focus') focus = notice.args[0] as Focus;
        if (notice.name === 'tabs') [tabs, shown] = notice.args as HostEvents['tabs'];
        return events.emit(notice.name, ...notice.args);
      case 'result':
        waiting.get(notice.id)?.(notice.value as never);
        return waiting.delete(notice.id);
      case 'rearrange':
        return rearrange(notice.change);
      case 'stop':
        return process.exit();
    }
  });
  // An error loses its class on its way to the main thread, so it is described here.
  process.on('uncaughtException', (error) => {
    tell('quit', 1, redact(describeFailure(error)));
    process.exit();
  });

  const host: Host = {
    marker,
    get layout() {
      return layout;
    },
    get focus() {
      return focus;
    },
    get tabs() {
      return tabs;
    },
    get shown() {
      return shown;
    },
    get keyLabels() {
      return keyLabels;
    },
    on: (name, listener) => void events.on(name, listener as (...args: unknown[]) => void),
    configure(settings) {
      const keys = chooseKeys(settings.keys);
      const sidebarWidth = initial.sidebarWidth ?? settings.sidebarWidth;
      keyLabels = labelKeys(keys, takenKeys);
      tell('configure', keys, sidebarWidth);
      rearrange({ sidebarWidth });
    },
    start: (program, tab = { id: LEAD_PANE, label: 'lead' }) => tell('start', program, tab),
    describe: (id, details) => tell('describe', id, details),
    end: (id) => ask('end', id),
    close: (id) => ask('close', id),
    show: (id) => tell('show', id),
    showGroup: (group) => tell('showGroup', group),
    draw: (layers) => tell('draw', layers),
    setFocus(wanted) {
      if (screen.hasPane) focus = wanted;
      tell('setFocus', wanted);
    },
    freeze: () => tell('freeze'),
    thaw: () => tell('thaw', haltsSeen),
    cancelTurn: () => ask('cancelTurn'),
    type: (message, id = LEAD_PANE) => ask('type', message, id),
    interrupt: (id) => ask('interrupt', id),
    callForAttention: (message) => tell('callForAttention', message),
    lendTerminal: (argv) => ask('lendTerminal', argv),
    setFarewell: (text) => tell('setFarewell', redact(text)),
    quit: (code) => tell('quit', code),
  };
  return { host, request };
}
