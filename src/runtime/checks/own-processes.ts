import { randomUUID } from 'node:crypto';
import { constants } from 'node:os';
import type { Store } from '../../store/store.ts';
import { type Processes, superviseProcesses } from '../../terminal/processes/processes.ts';

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` with no screen, and ends every process that it started, however it ends. */
export async function withOwnProcesses<Result>(
  store: Store,
  work: (processes: Processes, marker: string) => Promise<Result>,
): Promise<Result> {
  const marker = randomUUID();
  const processes = superviseProcesses({ marker, ledgerDir: store.stateDir });
  // Nothing more runs after a signal, so that a proof which was killed is not recorded as failed.
  const onSignal = (signal: (typeof ENDING_SIGNALS)[number]): void => {
    if (signal === 'SIGINT')
      process.stderr.write('\nsteplamp: Interrupted. What was running counts as neither passed nor failed.\n');
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of ENDING_SIGNALS) process.once(signal, onSignal);
  try {
    return await work(processes, marker);
  } finally {
    await processes.endAll();
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
  }
}
