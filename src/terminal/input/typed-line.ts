import type { Typed } from '../host.ts';
import { type Bindings, startsChord } from './claude-keys.ts';
import { textOfKey } from './key-names.ts';

const SUBMITTING = ['chat:submit', 'chat:queueSubmit', 'chat:sendNow'];

/** What the person has typed into a pane since their last Enter, with the usual editing keys applied. */
export class TypedLine {
  /** The last thing sent was a slash command, which may have opened a menu. */
  wasCommand = false;
  private before = '';
  private after = '';
  private startedAt = 0;
  private previousKey = '';
  /** The keys so far of a chord that is not complete. */
  private chord = '';
  private stash: Typed | undefined;

  constructor(
    private readonly onSubmit: (typed: Typed) => void,
    private readonly bindings: () => Bindings,
  ) {}

  get text(): string {
    return this.before + this.after;
  }

  insert(text: string): void {
    if (!this.before && !this.after) this.startedAt = Date.now();
    this.before += text;
  }

  press(name: string): void {
    const text = this.chord ? undefined : textOfKey(name);
    if (text) this.insert(text);
    else this.act(this.chord + name);
    this.previousKey = name;
  }

  private act(keys: string): void {
    const bindings = this.bindings();
    const action = bindings.get(keys);
    this.chord = startsChord(bindings, keys) ? `${keys} ` : '';
    if (this.chord) return;
    if (keys === 'enter' && action === 'chat:submit' && this.before.endsWith('\\')) {
      this.before = `${this.before.slice(0, -1)}\n`;
    } else if (SUBMITTING.includes(action ?? '')) this.submit();
    else if (action === 'chat:newline') this.insert('\n');
    else if (action === 'chat:stash') this.swapStash();
    else this.edit(keys === 'escape' && this.previousKey === 'escape' ? 'ctrl+c' : keys);
  }

  /** Mirrors Claude's stash key: it stashes a draft, or restores the stashed one if the box is empty. */
  private swapStash(): void {
    const { text, startedAt, stash } = this;
    this.stash = text ? { text, startedAt } : undefined;
    this.before = text ? '' : (stash?.text ?? '');
    this.after = '';
    if (!text && stash) this.startedAt = stash.startedAt;
  }

  private edit(name: string): void {
    const { before, after } = this;
    const lineStart = before.lastIndexOf('\n') + 1;
    const lineEnd = `${after}\n`.indexOf('\n');
    switch (name) {
      case 'backspace':
      case 'shift+backspace':
        this.before = before.slice(0, before.length - lastCharacter(before).length);
        break;
      case 'delete':
      case 'ctrl+d':
        this.after = after.slice(firstCharacter(after).length);
        break;
      case 'ctrl+w':
      case 'alt+backspace':
      case 'ctrl+backspace':
        this.before = before.slice(0, before.trimEnd().search(/(?<!\S)\S*$/));
        break;
      case 'ctrl+u':
        this.before = before.slice(0, lineStart);
        break;
      case 'ctrl+k':
        this.after = after.slice(lineEnd);
        break;
      case 'ctrl+c':
        this.before = this.after = '';
        break;
      case 'left':
        this.moveTo(before.length - lastCharacter(before).length);
        break;
      case 'right':
        this.moveTo(before.length + firstCharacter(after).length);
        break;
      case 'alt+b':
      case 'alt+left':
      case 'ctrl+left':
        this.moveTo(before.trimEnd().search(/(?<!\S)\S*$/));
        break;
      case 'home':
      case 'ctrl+a':
        this.moveTo(lineStart);
        break;
      case 'end':
      case 'ctrl+e':
        this.moveTo(before.length + lineEnd);
    }
  }

  private moveTo(index: number): void {
    const text = this.before + this.after;
    this.before = text.slice(0, index);
    this.after = text.slice(index);
  }

  private submit(): void {
    const text = this.before + this.after;
    this.before = this.after = '';
    if (text) this.wasCommand = text.startsWith('/');
    this.onSubmit({ text, startedAt: text ? this.startedAt : Date.now() });
    if (text) this.swapStash();
  }
}

let segmenter: Intl.Segmenter | undefined;

function charactersOf(text: string): string[] {
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

// Loading the segmenter takes milliseconds, which a backspace over plain text should not pay.
function lastCharacter(text: string): string {
  return text.slice(-1) < '\x80' ? text.slice(-1) : (charactersOf(text.slice(-32)).at(-1) ?? '');
}

function firstCharacter(text: string): string {
  return charactersOf(text.slice(0, 32))[0] ?? '';
}
