import { checkClaude } from '../../agents/claude/version.ts';
import { describeError } from '../../engine/errors.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import type { HaltKeeper } from '../../runtime/halt-keeper.ts';
import { onProgress, unlessSlow } from '../../runtime/progress.ts';
import type { Host } from '../../terminal/host.ts';
import { type ControllerDeps, createController } from '../screen/controller.ts';
import { type Presence, presenceOf, publisherTo } from '../screen/presence.ts';
import { Presenter } from '../screen/presenter.ts';
import type { OpenCheckout } from '../screen/switchboard.ts';
import type { HeadStart } from './head-start.ts';
import { LeadPane } from './lead-pane.ts';
import { openRequestedRun } from './open-run.ts';
import { SELF } from './prepare-claude.ts';
import type { ClaudeRequest } from './request.ts';
import { supervise } from './supervise.ts';

interface Parts {
  host: Host;
  checkout: Checkout;
  halts: HaltKeeper;
  claude: NonNullable<HeadStart['claude']>;
  /** Receives the message to print at exit, and the exit code once the lead has exited. */
  ending: Pick<Host, 'setFarewell' | 'quit'>;
}

/** Supervises the Claudes of one checkout, and gives the screen's controller for it. */
export async function openCheckout(parts: Parts, request: ClaudeRequest): Promise<OpenCheckout> {
  const { host, checkout, halts, claude, ending } = parts;
  const { dir, adoptLead } = claude;
  await checkClaude(checkout.store.env);
  const isSidebarFolded = (): boolean => !host.layout.sidebarDocked;
  const supervisor = supervise(claude, {
    checkout,
    halts,
    marker: host.marker,
    isAttended: true,
    isSidebarFolded,
    lendTerminal: (argv) => host.lendTerminal(argv),
  });
  process.once('exit', () => supervisor.shared.verdicts.flush());
  let pane: LeadPane | undefined;
  const opened = openRequestedRun(checkout, request).then((opening) => {
    if (opening) supervisor.go(opening);
    pane = new LeadPane(ending, supervisor, request.farewell);
    pane.announce(claude);
    if (adoptLead) supervisor.startLead(adoptLead);
  });
  // A run's first snapshot can take long. The screen then opens without waiting for it, and says what is going on.
  await unlessSlow(opened);
  opened.catch((error: unknown) => {
    ending.setFarewell(describeError(error));
    ending.quit(1);
  });
  const stopFollowing = onProgress(checkout.changes.notify);

  const publish = publisherTo(dir);
  const presence = (): Presence => {
    const now = presenceOf(supervisor, pane?.guard ?? 'starting');
    checkout.problems.attempt('presence', () => publish({ ...now, problem: checkout.problems.get('drive') }));
    return now;
  };
  const presenter = new Presenter(checkout, halts, presence, { offersChoice: !adoptLead });
  presenter.reveal = () => supervisor.shared.screen.now.reveal;
  const onContested: ControllerDeps['onContested'] = (choice) => {
    if (choice === 'watch') void host.lendTerminal([...SELF, 'watch']).then((code) => host.quit(code));
    else supervisor.startLead((listener) => claude.startAgent(claude.leadFor(undefined).spec, listener));
  };
  return {
    checkout,
    controller: createController({ host, checkout, halts, presenter, onContested }),
    async close() {
      stopFollowing();
      // The run stays locked until its workers have ended, so that another steplamp cannot start duplicates of them.
      checkout.changes.close();
      await supervisor.close();
      checkout.close();
      publish();
      claude.close();
    },
  };
}
