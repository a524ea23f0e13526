import { quoted } from '../../agents/claude/brief.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import type { Message } from '../../engine/project-state.ts';
import { type Decision, LEAD } from '../../engine/run.ts';
import { oneLine } from '../../engine/text.ts';
import type { Session } from './session.ts';

interface Letter {
  key: string;
  /** What is typed into Claude's box. */
  text: string;
  /** What goes with it through the hook, being too long to type. */
  enclosure?: string;
  acknowledge(): void;
}

const LONGEST_TYPED_NOTE = 500;
const RETRY_MS = 300;
/** Claude's hook shows a prompt within moments, even one that is queued. */
const LOST_AFTER_MS = 5000;

const INTERRUPT_ADVICE: Record<string, string> = {
  pause: `Call ${toolName('acknowledge')} with where you stand. Your writes are held until the person continues.`,
  abort: `Call ${toolName('acknowledge')} with where you stand, then end. Your work so far is kept.`,
  report_status: `Call ${toolName('acknowledge')} with where you stand, then carry on.`,
};

/** Carries decisions and interrupts to Claude. Each is typed once, and counts as delivered when Claude's hook shows it. */
export class Outbox {
  /** Gates whose answer a held tool call will carry instead. */
  readonly awaited = new Set<string>();
  private readonly typed = new Map<string, Letter & { typedAt: number }>();
  private nudge?: Letter;
  private isTyping = false;
  private timer?: NodeJS.Timeout;
  private nudges = 0;

  constructor(private readonly session: Session) {
    session.follower.onChange(() => session.follower.attempt('outbox', () => this.send()));
  }

  get isEmpty(): boolean {
    return this.letters().length === 0;
  }

  /** A letter may still start a turn. */
  get hasMail(): boolean {
    return this.letters().some((letter) => !this.isLost(letter));
  }

  /** Starts a turn, with nothing to say but the next move. */
  wake(text: string): void {
    const acknowledge = (): void => {
      this.nudge = undefined;
    };
    this.nudge = { key: `nudge-${++this.nudges}`, text, acknowledge };
    this.session.follower.changed();
  }

  /** With no box to type into, the letters become the prompt. */
  takeAll(): string[] {
    return this.letters().map(handOver);
  }

  /** A letter that was typed and never arrived is not typed again. It goes with the next prompt. */
  takeLost(): string | undefined {
    const lost = this.letters().filter((letter) => this.isLost(letter));
    for (const { key } of lost) this.typed.delete(key);
    return lost.length > 0 ? ['Sent to you earlier:', ...lost.map(handOver)].join('\n') : undefined;
  }

  /** Whether a prompt is one of ours, and what goes with it. */
  receive(prompt: string): { enclosure?: string } | undefined {
    const letter = [...this.typed.values()].find(({ text }) => essence(prompt) === essence(text));
    if (!letter) return undefined;
    letter.acknowledge();
    this.typed.delete(letter.key);
    return letter;
  }

  /** An agent has no box, so its next call is refused with the message. */
  takeFor(agent: string): string | undefined {
    const { store } = this.session;
    const message = store.state().messages.find(({ to, state }) => to === agent && state === 'undelivered');
    if (!message) return undefined;
    const advice = INTERRUPT_ADVICE[message.interrupt ?? ''];
    store.issue('steplamp', { type: 'mark', id: message.id, state: advice ? 'sent' : 'acknowledged' });
    return advice && `this call did not run.\n${message.text}\n${advice}`;
  }

  acknowledgeFor(caller: string): void {
    const { store } = this.session;
    for (const { id, to, state } of store.state().messages) {
      if (to === caller && state === 'sent') store.issue('steplamp', { type: 'mark', id, state: 'acknowledged' });
    }
  }

  private isLost({ key }: Letter): boolean {
    return Date.now() - (this.typed.get(key)?.typedAt ?? Infinity) > LOST_AFTER_MS;
  }

  private send(): void {
    const { session } = this;
    if (this.isTyping || this.timer || !session.canBeTypedInto) return;
    const letter = this.letters().find(({ key }) => !this.typed.has(key));
    if (!letter) return;
    this.isTyping = true;
    // Claude's hook can arrive before the terminal's thread has answered.
    this.typed.set(letter.key, { ...letter, typedAt: Date.now() });
    void session.pane.type(letter.text).then((wasTyped) => {
      this.isTyping = false;
      if (wasTyped) return session.follower.changed();
      this.typed.delete(letter.key);
      this.timer = setTimeout(() => {
        this.timer = undefined;
        session.follower.changed();
      }, RETRY_MS);
    });
  }

  private letters(): Letter[] {
    const { store, follower } = this.session;
    const handle = follower.driven;
    const decisions =
      handle?.run.decisions.filter(
        ({ delivered, by, gate }) => !delivered && by === 'person' && !this.awaited.has(gate),
      ) ?? [];
    const messages =
      follower.rival === undefined
        ? store.state().messages.filter(({ to, state }) => to === LEAD && state === 'undelivered')
        : [];
    const letters = [
      ...decisions.map((decision) => ({
        ...worded(decision),
        key: `${handle?.id}/${decision.gate}`,
        acknowledge: () => void handle?.issue('steplamp', { type: 'acknowledge', gate: decision.gate }),
      })),
      ...messages.map((message) => this.letterOf(message)),
    ];
    return this.nudge ? [this.nudge, ...letters] : letters;
  }

  private letterOf({ id, text, interrupt }: Message): Letter {
    const enclosure =
      interrupt === 'report_status'
        ? 'Say briefly where you stand, ending with a STATUS line, then carry on.'
        : undefined;
    return {
      key: id,
      text,
      enclosure,
      acknowledge: () => void this.session.store.issue('steplamp', { type: 'mark', id, state: 'acknowledged' }),
    };
  }
}

function handOver({ text, enclosure, acknowledge }: Letter): string {
  acknowledge();
  return [text, enclosure].filter(Boolean).join('\n');
}

function worded({ keyword, note, question }: Decision): Pick<Letter, 'text' | 'enclosure'> {
  const about = `That is the person's answer to: "${oneLine(question)}"`;
  if (!note) return { text: keyword, enclosure: about };
  if (note.length <= LONGEST_TYPED_NOTE && !note.includes('\n'))
    return { text: `${keyword}: ${oneLine(note)}`, enclosure: about };
  return {
    text: `${keyword}: see my note`,
    enclosure: `${about} Their note (${toolName('brief')} has all of it):\n${quoted(note.slice(0, 5000))}`,
  };
}

/** Typing may change spaces and disarm signs such as `@`; the letters and digits stay. */
function essence(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, '');
}
