import { describeObstacles } from '../../agents/claude/obstacles.ts';
import { isLive } from '../../engine/steps.ts';
import { listSome } from '../../engine/text.ts';
import { whyNotGuarded } from '../../runtime/runs/why-not-guarded.ts';
import type { Supervisor } from '../../runtime/supervisor.ts';
import type { Host } from '../../terminal/host.ts';
import type { View } from '../../view/model.ts';

const HANDSHAKE_MS = 10_000;
const TOOLS_MS = 15_000;

/** Watches the lead's pane: whether its hooks work, and what to say when it exits, which ends the app. */
export class LeadPane {
  private handshakeTimer?: NodeJS.Timeout;
  private timedActivity?: string;
  private toolsTimer?: NodeJS.Timeout;
  private promptTimer?: NodeJS.Timeout;
  private hasOpenedMenu = false;

  constructor(
    host: Pick<Host, 'setFarewell' | 'quit'>,
    private readonly supervisor: Supervisor,
    private readonly ownFarewell?: string,
  ) {
    const { checkout, verdicts } = supervisor.shared;
    let said = '';
    const stop = checkout.changes.subscribe(() => {
      this.expectHandshake();
      this.expectTools();
      this.expectPrompt();
      const { exit } = supervisor.lead.state.now;
      const crash =
        exit && exit.code !== 0
          ? [...exit.lastLines, `Claude exited with ${exit.code}.`, describeObstacles(checkout.setup.claude.obstacles)]
          : [];
      let farewell = '';
      checkout.problems.attempt('farewell', () => {
        farewell = this.farewell();
      });
      const text = [...crash, farewell].filter(Boolean).join('\n');
      if (text !== said) host.setFarewell(text);
      said = text;
      if (!exit) return;
      stop();
      verdicts.flush();
      host.quit(exit.code === 0 ? 0 : 1);
    });
  }

  get guard(): View['guard'] {
    const { lead, shared } = this.supervisor;
    const { isGuarded, hasTools } = lead.state.now;
    if (['handshake', 'tools', 'prompt', 'obstacle'].some((name) => shared.checkout.problems.get(name)))
      return 'not-guarded';
    return isGuarded && hasTools ? 'guarded' : 'starting';
  }

  /** Tells the person what this launch lacks: a lost conversation, mods that were disabled, or untrusted settings. */
  announce({ notice, barredMods }: { notice?: string; barredMods: string[] }): void {
    const { setup, problems } = this.supervisor.shared.checkout;
    const notices = [
      notice,
      barredMods.length > 0 &&
        `These mods were disabled, since mods can override hooks: ${listSome(barredMods)}. To keep one, add it to allow_mods in the config.`,
      setup.untrustedItems.length > 0 &&
        'This project has settings that stay off until you review them with: steplamp trust',
    ];
    if (notices.some(Boolean)) problems.set('notice', notices.filter(Boolean).join(' '));
  }

  private farewell(): string {
    if (this.ownFarewell) return this.ownFarewell;
    const { checkout, halts } = this.supervisor.shared;
    const { conversation } = this.supervisor.lead.state.now;
    const run = checkout.problems.get('state') ? undefined : checkout.driven?.run;
    const halted = halts.current ? 'The project is still halted. Go on with: steplamp release\n' : '';
    if (run && !run.ended)
      return `${halted}${isLive(run) ? 'The run is kept' : 'The run is parked'}. Resume it with: steplamp resume ${run.id}`;
    return conversation
      ? `${halted}Resume this conversation with: steplamp -- --resume ${conversation.id}`
      : halted.trim();
  }

  /**
   * Reports "not guarded" if Claude does not ask for steplamp's tools in time. A permission rule that denies them gives
   * no such sign, so it is found in the settings.
   */
  private expectTools(): void {
    const { lead, shared } = this.supervisor;
    const { problems, setup } = shared.checkout;
    if (!lead.state.now.isGuarded || this.toolsTimer) return;
    const { obstacles } = setup.claude;
    const isExpected = obstacles.some(({ blocks }) => blocks === 'tools');
    if (obstacles.some(({ isUnseen }) => isUnseen)) problems.set('obstacle', whyNotGuarded(setup, 'tools'));
    this.toolsTimer = setTimeout(
      () => {
        if (shared.halts.current) this.toolsTimer = undefined;
        else if (!lead.state.now.hasTools) problems.set('tools', whyNotGuarded(setup, 'tools'));
      },
      isExpected ? 0 : TOOLS_MS,
    ).unref();
  }

  /**
   * Reports "not guarded" if the first typed prompt raises no hook. The SessionStart handshake is relayed by a command,
   * so it does not show that the http hooks work.
   */
  private expectPrompt(): void {
    const { lead, shared } = this.supervisor;
    const { problems, setup } = shared.checkout;
    const { hasAnswered, isGuarded } = lead.state.now;
    const typed = lead.witness.latest;
    if (hasAnswered) problems.set('prompt', undefined);
    // What is typed after a slash command may go to one of Claude's own menus.
    this.hasOpenedMenu ||= /^\s*[/!]/.test(typed?.text ?? '');
    if (!isGuarded || !typed?.text.trim() || this.hasOpenedMenu || this.promptTimer) return;
    this.promptTimer = setTimeout(() => {
      const isUnheard = !lead.state.now.hasAnswered && !lead.turn.isWorking && !shared.halts.current;
      if (isUnheard) problems.set('prompt', whyNotGuarded(setup, 'hooks'));
    }, TOOLS_MS + HANDSHAKE_MS).unref();
  }

  /**
   * Reports "not guarded" if the SessionStart hook never comes. The timer waits for first-run dialogs, which delay it.
   */
  private expectHandshake(): void {
    const { lead, shared } = this.supervisor;
    const { halts, checkout } = shared;
    const { isGuarded, activity } = lead.state.now;
    if (isGuarded) checkout.problems.set('handshake', undefined);
    if (!isGuarded && activity === this.timedActivity) return;
    this.timedActivity = activity;
    clearTimeout(this.handshakeTimer);
    if (isGuarded || activity === 'blocked' || activity === 'unknown') return;
    const isOverdue = checkout.problems.get('handshake') !== undefined;
    this.handshakeTimer = setTimeout(
      () => {
        if (halts.current) return;
        const why = whyNotGuarded(checkout.setup, 'hooks');
        checkout.problems.set('handshake', why);
        if (activity === 'working') halts.halt('steplamp', why);
      },
      isOverdue ? 0 : HANDSHAKE_MS / (activity === 'working' ? 2 : 1),
    ).unref();
  }
}
