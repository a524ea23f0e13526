import type { Focus, Layout } from '../host.ts';
import { contains } from '../layout.ts';
import type { Screen } from '../paint/screen.ts';
import type { Pane } from '../pane/pane.ts';
import type { Panes } from '../pane/panes.ts';
import type { Emit } from '../protocol.ts';
import { copyOnDesktop, copySequence } from './clipboard.ts';
import { type MouseToken, type Token, textOfBytes } from './decoder.ts';
import { DEFAULT_KEYS } from './key-choice.ts';
import { gestureOf, mouseInPane } from './pane-mouse.ts';
import type { TypedLine } from './typed-line.ts';

/** What input depends on and acts on. */
interface InputTarget {
  readonly screen: Screen;
  readonly panes: Panes;
  readonly pane: Pane | undefined;
  readonly layout: Layout;
  readonly focus: Focus;
  readonly isFrozen: boolean;
  setFocus(focus: Focus): void;
  handleReport(bytes: string): void;
  halt(): void;
  suspend(): Promise<void>;
}

const PAGE_KEYS: Record<string, number> = { 'shift+pageup': -1, 'shift+pagedown': 1 };

/** Sends each key, paste and click to the pane, to our own screen, or to one of the few actions that are ours. */
export class InputRouter {
  keys = DEFAULT_KEYS;
  /**
   * The keys of one read go to the pane in one write, since Claude tells a paste from typing by the size of a write.
   */
  private run: (Token & { kind: 'key' })[] = [];
  private isDraggingInPane = false;

  constructor(
    private readonly session: InputTarget,
    private readonly emit: Emit,
  ) {}

  route(tokens: Token[]): void {
    for (const token of tokens) {
      if (token.kind === 'key' && this.isForPane(token.name)) {
        this.run.push(token);
        continue;
      }
      this.sendRun();
      if (token.kind === 'key') this.pressOurs(token.name);
      else if (token.kind === 'paste') this.paste(token.bytes);
      else if (token.kind === 'mouse') this.mouse(token);
      else this.session.handleReport(token.bytes);
    }
    this.sendRun();
  }

  private get isPaneListening(): boolean {
    return this.session.focus === 'pane' && !this.session.isFrozen;
  }

  private isForPane(name = ''): boolean {
    if (!this.isPaneListening || name === 'ctrl+z') return false;
    const { halt, focus, next } = this.keys;
    if (halt.includes(name) || focus.includes(name) || next.includes(name)) return false;
    return !(PAGE_KEYS[name] && this.session.pane?.emulator.term.buffer.active.baseY);
  }

  private pressOurs(name: string | undefined): void {
    const { session } = this;
    const emulator = session.pane?.emulator;
    if (!name) return;
    if (name === 'ctrl+z') void session.suspend();
    else if (session.isFrozen) this.emit('input', { kind: 'key', name });
    else if (this.keys.halt.includes(name)) session.halt();
    else if (this.keys.focus.includes(name)) session.setFocus(session.focus === 'pane' ? 'sidebar' : 'pane');
    else if (this.keys.next.includes(name)) this.emit('next');
    else if (session.focus === 'sidebar') this.emit('input', { kind: 'key', name });
    else if (emulator) {
      emulator.scroll((PAGE_KEYS[name] ?? 0) * (emulator.term.rows - 1));
      session.panes.touch();
      session.screen.paint();
    }
  }

  /** Keys typed before the first program has started wait for it. */
  sendRun(): void {
    const { run } = this;
    const { pane, isFrozen } = this.session;
    if (run.length === 0 || !pane) return;
    this.run = [];
    if (isFrozen) return;
    let bytes = '';
    for (const key of run) bytes += key.bytes;
    pane.send(bytes);
    const line = this.noteTyping();
    for (const { name } of run) if (name) line?.press(name);
  }

  private paste(bytes: string): void {
    const text = textOfBytes(bytes).replace(/\r\n?/g, '\n');
    if (!this.isPaneListening) {
      this.emit('input', { kind: 'paste', text });
      return;
    }
    this.session.pane?.paste(bytes);
    this.noteTyping()?.insert(text);
  }

  /** Returns the line that the keys edit, unless they went to a dialog or to no program. */
  private noteTyping(): TypedLine | undefined {
    const { pane, panes, screen } = this.session;
    if (!pane) return undefined;
    pane.typedAt = performance.now();
    panes.touch();
    screen.expectEcho();
    if (pane.emulator.scrolledBy) {
      pane.emulator.scroll(pane.emulator.scrolledBy);
      screen.paint();
    }
    return pane.isRunning && pane.activity !== 'blocked' ? pane.typedLine : undefined;
  }

  private mouse(token: MouseToken): void {
    const { session } = this;
    const { layout, pane, screen } = session;
    const { x, y } = token;
    const gesture = gestureOf(token);
    const layer = screen.layers.findLast((each) => contains(each, x, y));
    const isOurs = !layout.pane || !contains(layout.pane, x, y) || layer !== undefined;
    const isPress = gesture === 'click' || gesture === 'press';
    if (isPress) this.isDraggingInPane = !isOurs;
    const isForPane = !isOurs || (this.isDraggingInPane && (gesture === 'move' || gesture === 'release'));
    if (gesture === 'release') this.isDraggingInPane = false;
    if (gesture === 'click' && !layer?.keepsFocus) session.setFocus(isOurs ? 'sidebar' : 'pane');

    if (!isForPane) {
      if (gesture === 'click' || gesture === 'wheel-up' || gesture === 'wheel-down') {
        this.emit('input', { kind: gesture, x, y });
      }
    } else if (pane) {
      if (gesture !== 'move' || this.isDraggingInPane) session.panes.touch();
      const selected = mouseInPane(
        pane,
        { ...token, y: y - (layout.pane?.y ?? 0) },
        session.isFrozen || !pane.isRunning,
      );
      if (selected) {
        screen.relay(copySequence(selected));
        copyOnDesktop(selected);
      }
      screen.expectEcho();
      screen.paint();
    }
  }
}
