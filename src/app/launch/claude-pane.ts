import { isLive } from '../../engine/steps.ts';
import { listSome } from '../../engine/text.ts';
import type { Session } from '../../runtime/session/session.ts';
import type { Host } from '../../terminal/host.ts';
import type { View } from '../../view/model.ts';

const HANDSHAKE_MS = 10_000;
const NO_HANDSHAKE =
  "Claude has not called steplamp's hooks, so it is not guarded and no run goes on. Managed settings may switch them off; see: steplamp doctor";

/** The real interactive Claude in the pane, tied to its session. */
export class ClaudePane {
  private isOverdue = false;
  private handshakeTimer?: NodeJS.Timeout;

  constructor(
    host: Host,
    private readonly session: Session,
    private readonly ownFarewell?: string,
  ) {
    const { follower } = session;
    host.on('activity', (activity) => {
      session.reportedActivity = activity;
      this.expectHandshake();
      follower.changed();
    });
    host.on('typed', (typed) => {
      session.keystrokes = { ...typed, endedAt: Date.now() };
      follower.problems.delete('notice');
      follower.changed();
    });
    host.on('exit', ({ code, lastLines }) => {
      session.verdicts.flush();
      const lastWords = code === 0 ? [] : [...lastLines, `Claude exited with ${code}.`];
      host.setFarewell([...lastWords, this.farewell()].filter(Boolean).join('\n'));
      host.quit(code === 0 ? 0 : 1);
    });
    let said = '';
    follower.onChange(() =>
      follower.attempt('farewell', () => {
        if (session.isGuarded) follower.problems.delete('handshake');
        if (said === this.farewell()) return;
        said = this.farewell();
        host.setFarewell(said);
      }),
    );
  }

  get guard(): View['guard'] {
    if (this.session.isGuarded) return 'guarded';
    return this.isOverdue ? 'not-guarded' : 'starting';
  }

  /** Tells the person what was left out of this launch. */
  announce({ notice, barredMods }: { notice?: string; barredMods: string[] }): void {
    const { session } = this;
    const notices = [
      notice,
      barredMods.length > 0 &&
        `Kept out, since mods can override hooks: ${listSome(barredMods)}. See allow_mods in the config.`,
      session.setup.untrustedItems.length > 0 &&
        'This project has settings that are off until you read them: steplamp trust',
    ];
    if (notices.some(Boolean)) session.follower.problems.set('notice', notices.filter(Boolean).join(' '));
  }

  private farewell(): string {
    if (this.ownFarewell) return this.ownFarewell;
    const { follower, halts, conversation } = this.session;
    const run = follower.problems.has('state') ? undefined : follower.driven?.run;
    const halted = halts.current ? 'The project is still halted. Go on with: steplamp release\n' : '';
    if (run && !run.ended)
      return `${halted}${isLive(run) ? 'The run is kept' : 'The run is parked'}. Resume it with: steplamp resume ${run.id}`;
    return conversation
      ? `${halted}Resume this conversation with: steplamp -- --resume ${conversation.id}`
      : halted.trim();
  }

  /** No hook fires until first-run dialogs are answered, so the clock runs only while Claude is at its prompt. */
  private expectHandshake(): void {
    const { session } = this;
    clearTimeout(this.handshakeTimer);
    if (session.isGuarded || session.activity === 'blocked' || session.activity === 'unknown') return;
    this.handshakeTimer = setTimeout(
      () => {
        if (session.isGuarded || session.halts.current) return;
        this.isOverdue = true;
        session.follower.problems.set('handshake', NO_HANDSHAKE);
        if (session.activity === 'working') session.halts.halt('steplamp', NO_HANDSHAKE);
        session.follower.changed();
      },
      this.isOverdue ? 0 : HANDSHAKE_MS / (session.activity === 'working' ? 2 : 1),
    ).unref();
  }
}
