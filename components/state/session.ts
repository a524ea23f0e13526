import { messageOf } from '../../src/engine/errors.ts';
import type { Focus, Host, PaneId } from '../../src/terminal/host.ts';
import type { Controller } from '../../src/view/model.ts';
import { KeyGuard } from './key-guard.ts';
import { isFrozen, type KeyList, pendingOf, type ScreenState } from './state.ts';

/** Holds the screen's state outside React, so that each key of a burst sees what the one before it did. */
export class Session {
  readonly host: Host;
  readonly controller: Controller;
  readonly guard = new KeyGuard();
  state: ScreenState;
  /** The person halted from this screen, so they need no notification of it. */
  haltedHere = false;
  /** The id of what is pending, once its decision is on the way. */
  settling: string | undefined;
  /** The id of what is pending, once its full card has been on screen. */
  readInFull: string | undefined;
  readonly #listeners = new Set<() => void>();
  /** The viewer and dialog that were open when a halt began, to be restored afterwards. */
  #putAside: Pick<ScreenState, 'viewer' | 'dialog'> = {};
  /** What the person left in each of the other checkouts. `question` is the gate that the comments were for. */
  readonly #left = new Map<
    string | undefined,
    Pick<ScreenState, 'dialog' | 'comments' | 'unfolded'> & { question?: string }
  >();

  constructor(host: Host, controller: Controller, keyList: KeyList) {
    this.host = host;
    this.controller = controller;
    const { layout, focus, keyLabels, tabs, shown: shownPane } = host;
    const view = controller.view();
    this.state = {
      view,
      layout,
      focus,
      keyLabels,
      keyList,
      tabs,
      shownPane,
      now: Date.now(),
      unfolded: [],
      comments: [],
      readFiles: new Map(),
    };
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  update(change: Partial<ScreenState>): void {
    this.state = { ...this.state, keyLabels: this.host.keyLabels, now: Date.now(), ...change };
    for (const listener of this.#listeners) listener();
  }

  /** This thread also serves Claude's hooks, so a fault here is shown and never thrown on. */
  guarded<Args extends unknown[]>(listener: (...args: Args) => unknown): (...args: Args) => Promise<void> {
    return async (...args) => {
      try {
        await listener(...args);
      } catch (error) {
        this.update({ failure: { of: 'screen', text: messageOf(error) } });
      }
    };
  }

  /** Takes the supervisor's latest view, and drops what no longer applies to it. */
  refresh(): void {
    const { view: before, viewer, dialog } = this.state;
    const view = this.controller.view();
    this.update({ view });
    if (view.root !== before.root) {
      this.#changeCheckout(before.root, view.root);
      return;
    }
    // Line comments are dropped when the run or the gate's question changes. They survive an edit, which reopens the
    // gate.
    const asked = before.run?.gate?.question;
    if (view.run?.id !== before.run?.id || (asked && asked !== view.run?.gate?.question)) this.update({ comments: [] });
    // Clear the selection and notice, since either could hide part of a new card.
    if (pendingOf(view) && pendingOf(view)?.id !== pendingOf(before)?.id)
      this.update({ selected: undefined, notice: undefined });
    if (before.halt && !view.halt) this.haltedHere = false;
    if (isFrozen(view) && !isFrozen(before)) {
      this.#putAside = { viewer, dialog };
      this.update({ viewer: undefined, dialog: undefined, notice: undefined });
    } else if (isFrozen(before) && !isFrozen(view)) {
      this.update(this.#putAside);
    }
  }

  /** A half-written note and comments stay with their run, so they can never be sent to another. */
  #changeCheckout(from: string | undefined, to: string | undefined): void {
    const { view, dialog, comments, unfolded, selected } = this.state;
    const question = view.checkouts?.find(({ root }) => root === from)?.run?.gate?.question;
    this.#left.set(from, { dialog: dialog?.kind === 'prompt' ? dialog : undefined, comments, unfolded, question });
    this.#putAside = {};
    const left = this.#left.get(to);
    this.update({
      dialog: left?.dialog,
      comments: left && (left.question ?? view.run?.gate?.question) === view.run?.gate?.question ? left.comments : [],
      unfolded: left?.unfolded ?? [],
      selected: selected?.startsWith('checkout ') && !pendingOf(view) ? selected : undefined,
      viewer: undefined,
      notice: undefined,
      failure: undefined,
    });
  }

  /** Viewers and menus close when the person goes back to Claude. A half-written note is kept. */
  takeFocus(focus: Focus): void {
    const { dialog } = this.state;
    const kept = dialog?.kind === 'prompt' ? dialog : undefined;
    this.update(focus === 'pane' ? { focus, viewer: undefined, dialog: kept, selected: undefined } : { focus });
  }

  showPane(id: PaneId): void {
    this.update({ shownPane: id });
    this.host.show(id);
  }

  moveFocus(focus: Focus): void {
    if (!this.state.layout.pane) return;
    this.takeFocus(focus);
    this.host.setFocus(focus);
  }
}
