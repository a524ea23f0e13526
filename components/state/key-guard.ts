const PAUSE_MS = 425;

/** Stops a stray key from deciding something: a card must have been on screen, and typing must have paused. */
export class KeyGuard {
  #pending: string | undefined;
  #isSeen = false;
  #tookAnothersPlace = false;
  #quietSince = 0;
  #letterAt = -Infinity;

  /** Called as the screen is drawn, with what waits for a decision. */
  show(pending: string | undefined, isVisible: boolean): void {
    if (pending !== this.#pending) {
      this.#tookAnothersPlace = this.#pending !== undefined;
      this.#pending = pending;
      this.#isSeen = false;
      this.disturb();
    }
    if (isVisible && !this.#isSeen) {
      this.#isSeen = true;
      this.disturb();
    }
  }

  /** The person moved the focus here, so no pause is needed, unless the card has only just replaced another. */
  arrive(): void {
    if (this.#tookAnothersPlace && !this.#isQuiet()) return;
    this.#isSeen = true;
    this.#quietSince = -Infinity;
    this.#letterAt = -Infinity;
  }

  /** Restarts the pause, so that a stream of typing never decides anything, however long it lasts. */
  disturb(): void {
    this.#quietSince = performance.now();
  }

  /**
   * Records a key, and says whether it came right after a letter. That keeps the "a" in a typed "data" from approving.
   */
  followsLetter(isLetter: boolean): boolean {
    const follows = performance.now() - this.#letterAt < PAUSE_MS;
    this.#letterAt = isLetter ? performance.now() : -Infinity;
    return follows;
  }

  stateFor(pending: string): 'armed' | 'typing' | 'unseen' {
    if (pending !== this.#pending) return 'typing';
    if (!this.#isSeen) return 'unseen';
    return this.#isQuiet() ? 'armed' : 'typing';
  }

  #isQuiet(): boolean {
    return performance.now() - this.#quietSince >= PAUSE_MS;
  }
}
