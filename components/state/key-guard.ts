const PAUSE_MS = 425;

/** Keeps a key that was already on its way from deciding something that nobody has seen. */
export class KeyGuard {
  #pending: string | undefined;
  #isSeen = false;
  #tookAnothersPlace = false;
  #quietSince = 0;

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

  /** The person came over on purpose. But what has only just replaced something else is not what they came for. */
  arrive(): void {
    if (this.#tookAnothersPlace && !this.#isQuiet()) return;
    this.#isSeen = true;
    this.#quietSince = -Infinity;
  }

  /** A key that may be part of a stream of typing. However long the stream lasts, it never arms. */
  disturb(): void {
    this.#quietSince = performance.now();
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
