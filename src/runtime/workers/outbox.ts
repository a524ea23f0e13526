import type { Changes } from '../changes.ts';

export interface Message {
  key: string;
  /** What is typed into the worker's box. */
  text: string;
  /** What goes with it through the hook, being too long to type. */
  context?: string;
  /** It is only there to print something in the pane, and never reaches the model. */
  isForPerson?: boolean;
  /** It is about the conversation, not the run, unless a run is under way. */
  standsAlone?: boolean;
  onDelivered?(): void;
}

const RETRY_MS = 300;
/** A typed prompt counts as lost if no hook has reported it by then. Even a queued prompt is reported at once. */
const LOST_AFTER_MS = 5000;

/** Carries prompts to one worker. Each is typed once, and counts as delivered when the worker's hook shows it. */
export class Outbox {
  private waiting: Message[] = [];
  private readonly sent = new Map<string, Message & { isLost?: boolean }>();
  private isSending = false;

  constructor(
    private readonly changes: Changes,
    /** True for a pane, where typed text can be lost, as with custom key bindings. Text sent on a pipe cannot. */
    private readonly canLose: boolean,
  ) {}

  /** A message may still start a turn. */
  get hasMail(): boolean {
    return this.waiting.length > 0 || [...this.sent.values()].some(({ isLost }) => !isLost);
  }

  /** A message was typed and never arrived, so nothing will happen until the person types. */
  get hasLost(): boolean {
    return [...this.sent.values()].some(({ isLost }) => isLost);
  }

  /** `due` is all that the worker should be sent now. One that is no longer due is dropped, unless it has gone out. */
  update(due: Message[], send: ((text: string) => Promise<boolean>) | undefined): void {
    this.waiting = due.filter(({ key }) => !this.sent.has(key));
    const [message] = this.waiting;
    if (!message || !send || this.isSending) return;
    this.isSending = true;
    // The hook can arrive before the terminal's thread has answered.
    this.expect(message);
    void send(message.text).then((wasSent) => {
      if (!wasSent) {
        this.sent.delete(message.key);
        this.waiting.unshift(message);
      } else if (this.canLose) this.after(LOST_AFTER_MS, () => this.markLost(message));
      this.after(wasSent ? 0 : RETRY_MS, () => {
        this.isSending = false;
      });
    });
  }

  /** Notes a prompt that is on its way by other means, as a role's first one is. */
  expect(message: Message): void {
    this.waiting = this.waiting.filter((each) => each !== message);
    this.sent.set(message.key, message);
  }

  /** The message that a prompt is, if it is one of ours. */
  receive(prompt: string): Message | undefined {
    const message = [...this.sent.values()].find(({ text }) => normalize(prompt) === normalize(text));
    if (message) this.deliver(message);
    return message;
  }

  /** A message that was typed and never arrived is not typed again. It goes with the next prompt. */
  takeLost(): string | undefined {
    const lost = [...this.sent.values()].filter(({ isLost }) => isLost);
    for (const message of lost) this.deliver(message);
    const lines = lost.flatMap(({ text, context, isForPerson }) => (isForPerson ? [] : [text, context]));
    return lines.length > 0 ? ['Sent to you earlier:', ...lines.filter(Boolean)].join('\n') : undefined;
  }

  private deliver({ key, onDelivered }: Message): void {
    this.sent.delete(key);
    onDelivered?.();
    this.changes.notify();
  }

  private markLost(message: Message): void {
    if (this.sent.get(message.key) === message) this.sent.set(message.key, { ...message, isLost: true });
  }

  private after(delayMs: number, change: () => void): void {
    setTimeout(() => {
      change();
      this.changes.notify();
    }, delayMs).unref();
  }
}

/** Keeps only letters and digits, to match a prompt with what was typed: typing alters spaces and signs such as `@`. */
export function normalize(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, '');
}
