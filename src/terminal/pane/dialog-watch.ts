const LOOK_AFTER_MS = 400;

/**
 * Claude reports only some of its dialogs, but each takes the place of its input box. The box must be missing at two
 * looks in a row, since a screen may be half drawn.
 */
export class DialogWatch {
  isOpen = false;
  /** The person opened it, and then left the pane. That is no question to them until it holds up a message. */
  isPersonsOwn = false;
  private wasCovered = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly pane: { isCovered(): boolean; isUnwatched(): boolean },
    private readonly onChange: () => void,
  ) {}

  /** Call it whenever the screen may have changed. */
  lookSoon(): void {
    if (!this.timer && (this.isOpen || this.pane.isUnwatched()))
      this.timer = setTimeout(() => this.look(), LOOK_AFTER_MS).unref();
  }

  private look(): void {
    this.timer = undefined;
    const isCovered = this.pane.isCovered();
    this.isPersonsOwn &&= isCovered;
    const counts = isCovered && (this.isOpen || (this.pane.isUnwatched() && !this.isPersonsOwn));
    const isOpen = counts && this.wasCovered;
    this.wasCovered = counts;
    if (counts && !isOpen) this.lookSoon();
    if (isOpen === this.isOpen) return;
    this.isOpen = isOpen;
    this.onChange();
  }
}
