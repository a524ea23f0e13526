import type { View } from '../view/model.ts';
import type { LendTerminal } from '../workspace/commit/attended.ts';
import type { Observed } from './changes.ts';
import type { Checkout } from './checkout.ts';
import type { Driver } from './driver.ts';
import type { OpenCalls } from './guard/open-calls.ts';
import type { RoutineCalls } from './guard/routine-calls.ts';
import type { VerdictLog } from './guard/verdict-log.ts';
import type { WriteTracker } from './guard/write-tracker.ts';
import type { HaltKeeper } from './halt-keeper.ts';
import type { RunHandle } from './runs/run-handle.ts';

/** What the workers of one checkout share, with or without a run. */
export interface Supervision {
  checkout: Checkout;
  halts: HaltKeeper;
  calls: OpenCalls;
  verdicts: VerdictLog;
  /** A person is there to be asked. */
  isAttended: boolean;
  /** Hands the screen to a program, as for a signing key's passphrase. */
  lendTerminal?: LendTerminal;
  /** Builders start as forks of the lead. */
  forks: boolean;
  /** The environment for every process that steplamp starts. It holds the marker by which a halt finds them. */
  childEnv: Record<string, string>;
  /** The calls that the person allowed "for this run" while no run was under way. */
  allowedActions: Set<string>;
  routines: RoutineCalls;
  /** What the screen is asked to open. */
  screen: Observed<Pick<View, 'reveal'>>;
}

/** The parts of a run's runtime that its workers use. */
export interface DrivenRun {
  handle: RunHandle;
  writes: WriteTracker;
  driver: Driver;
  /** Gates whose answer a held tool call or a typed prompt will carry, so that it is not sent twice. */
  awaitedGates: Set<string>;
  /**
   * Lets workers start. A run that was only reopened on screen, as by plain `steplamp`, starts none until this is
   * called.
   */
  go(): void;
}
