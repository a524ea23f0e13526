import { isatty } from 'node:tty';
import { Worker } from 'node:worker_threads';
import { Refusal } from '../engine/errors.ts';
import { keysTakenByHost } from './input/key-choice.ts';
import type { WorkerStart } from './protocol.ts';

export interface TerminalOptions {
  /** A module that calls `connectHost()`. */
  worker: URL;
  request: unknown;
  hasPane: boolean;
  sidebarWidth?: number;
  /** Where the ids of frozen processes are written down. */
  ledgerDir: string;
  /** Replaces the worker's environment. */
  env?: Record<string, string>;
}

/** Gives the main thread over to the terminal, and runs everything else in a worker. Ends the process when done. */
export async function runTerminal(options: TerminalOptions): Promise<never> {
  const { request, hasPane, sidebarWidth, ledgerDir, env } = options;
  if (!process.stdout.isTTY || !isatty(0)) {
    throw new Refusal('This needs a terminal for both input and output. Run it without a pipe or a redirection.');
  }
  const start: WorkerStart = {
    request,
    marker: `${process.pid}-${Date.now().toString(36)}${Math.random().toString(36).slice(2)}`,
    screen: { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24, hasPane, sidebarWidth },
    takenKeys: keysTakenByHost(process.env),
  };
  const worker = new Worker(options.worker, { workerData: start, env, stdout: true, stderr: true });
  worker.stdout.resume();
  worker.stderr.resume();
  // Node drops the unread messages of a worker that exits, so they are collected from the start.
  const early: unknown[] = [];
  const keep = (message: unknown): number => early.push(message);
  worker.on('message', keep);
  const ended = new Promise<unknown>((resolve) => worker.on('error', resolve).on('exit', resolve));

  const { serveWorker } = await import('./serve-worker.ts');
  worker.off('message', keep);
  return serveWorker({ worker, start, early, ended, ledgerDir });
}
