import type { Agent, AgentListener, StartAgent } from '../agents/agent.ts';
import { TO_RUN } from '../engine/project-state.ts';
import { LEAD } from '../engine/run.ts';
import { MARKER_VARIABLE } from '../terminal/processes/table.ts';
import { Observed } from './changes.ts';
import type { Checkout } from './checkout.ts';
import { OpenCalls } from './guard/open-calls.ts';
import { RoutineCalls } from './guard/routine-calls.ts';
import { VerdictLog } from './guard/verdict-log.ts';
import type { HaltKeeper } from './halt-keeper.ts';
import { RunRuntime } from './run-runtime.ts';
import type { Supervision } from './supervision.ts';
import { listenerFor } from './workers/events.ts';
import { mailForLead } from './workers/lead-mail.ts';
import { Worker } from './workers/worker.ts';

export interface SupervisorOptions extends Pick<Supervision, 'isAttended' | 'forks' | 'lendTerminal'> {
  checkout: Checkout;
  halts: HaltKeeper;
  startAgent: StartAgent;
  /** The value that marks every process of this app, so that a halt finds it. */
  marker: string;
  isSidebarFolded?(): boolean;
}

const CONTINUE = 'CONTINUE the run.';

/** Supervises one checkout: its lead, which outlasts runs, and the runtime of whichever run is in its foreground. */
export class Supervisor {
  readonly shared: Supervision;
  readonly lead: Worker;
  runtime?: RunRuntime;
  private wakeText = CONTINUE;

  constructor(private readonly options: SupervisorOptions) {
    const { checkout, halts, isAttended, forks, marker, lendTerminal } = options;
    const { changes, problems, store } = checkout;
    this.shared = {
      checkout,
      halts,
      isAttended,
      forks,
      lendTerminal,
      calls: new OpenCalls(changes),
      verdicts: new VerdictLog(checkout),
      childEnv: { ...(store.env as Record<string, string>), [MARKER_VARIABLE]: marker },
      allowedActions: new Set(),
      routines: new RoutineCalls(),
      screen: new Observed(changes, {}),
    };
    this.lead = new Worker(LEAD, this.shared, () => this.runtime);
    checkout.onDriven = () => this.switchRuntime();
    problems.attempt('due', () => this.switchRuntime());
    changes.subscribe(() => problems.attempt('due', () => this.update()));
  }

  get workers(): Worker[] {
    return [this.lead, ...(this.runtime?.roles.all ?? [])];
  }

  /** `start` is given the listener for the lead's events. */
  startLead(start: (listener: AgentListener) => Agent): void {
    this.lead.agent = start(listenerFor(this.lead));
  }

  /** Lets the foreground run start its workers. `words` is the prompt that the lead gets once it has a step. */
  go(words: string): void {
    this.wakeText = words;
    this.runtime?.go();
    this.lead.advance({ type: 'awaits', awaitsMove: true });
  }

  /** Starts whatever is due. It runs after every change; call it to be sure that nothing is about to start. */
  update(): void {
    const { lead, shared } = this;
    const { store, lockHolder } = shared.checkout;
    for (const { id, to, text, state } of lockHolder === undefined ? store.state().messages : []) {
      if (to !== TO_RUN || state !== 'undelivered') continue;
      store.issue('steplamp', { type: 'mark', id, state: 'acknowledged' });
      this.go(text);
    }
    // The lead's handshake also shows that first-run dialogs, such as trusting the folder, have been answered.
    this.runtime?.update(!shared.isAttended || lead.state.now.isGuarded);
    if (lead.turn.isWorking) this.wakeText = CONTINUE;
    const showsTerms = this.options.isSidebarFolded?.() ?? false;
    const mail = mailForLead(lead, { wakeText: this.wakeText, showsTerms });
    lead.outbox.update(mail, lead.canBeSentTo ? lead.agent?.send : undefined);
  }

  async close(): Promise<void> {
    this.shared.verdicts.flush();
    await Promise.all([this.runtime?.close(), this.lead.agent?.close()]);
  }

  private switchRuntime(): void {
    const { driven } = this.shared.checkout;
    void this.runtime?.close();
    this.runtime = undefined;
    this.lead.advance({ type: 'awaits', awaitsMove: false });
    if (driven) this.runtime = new RunRuntime(driven, this.shared, this.options.startAgent);
  }
}
