import { describeError, Refusal } from '../../engine/errors.ts';
import { redact } from '../../judge/redact.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { Store } from '../../store/store.ts';
import type { CheckoutController, Controller, Intent, View } from '../../view/model.ts';
import { maskedError, maskRuns, rethrowMasked } from './mask-view.ts';

/** One checkout that the app has open. */
export interface OpenCheckout {
  checkout: Checkout;
  controller: CheckoutController;
  close(): Promise<void>;
}

/** Shows one of the open checkouts, each with its own run, and passes the person's intents to that one. */
export class Switchboard implements Controller {
  shown: OpenCheckout;
  private readonly checkouts = new Map<string, OpenCheckout>();
  private readonly opening = new Map<string, Promise<OpenCheckout>>();
  private readonly listeners = new Set<() => void>();
  private current: View | undefined;
  private worktreesInMaking = 0;

  /** `open` starts the Claude of another checkout. */
  constructor(
    first: OpenCheckout,
    private readonly open: (store: Store) => Promise<OpenCheckout>,
    /** Marks this app's processes, for the halt. */
    private readonly marker: string,
  ) {
    this.shown = this.add(first);
  }

  get all(): OpenCheckout[] {
    return [...this.checkouts.values()];
  }

  view(): View {
    const viewOf = (checkout: OpenCheckout): View => ({ ...checkout.controller.view(), root: rootOf(checkout) });
    if (this.current) return this.current;
    const checkouts = this.checkouts.size > 1 ? this.all.map(viewOf) : undefined;
    const shown = viewOf(this.shown);
    // A worktree is made from the first checkout, and its progress is reported there.
    const progress = shown.progress ?? (this.worktreesInMaking > 0 ? checkouts?.[0]?.progress : undefined);
    this.current = { ...shown, checkouts, progress };
    return this.current;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  show(root: string): void {
    this.shown = this.checkouts.get(root) ?? this.shown;
    this.changed();
  }

  act: Controller['act'] = (intent) => this.route(intent).then(redact, rethrowMasked);

  private async route(intent: Intent): Promise<string> {
    try {
      if (intent.kind === 'start-run' && intent.inWorktree) return await this.startInWorktree(intent);
      if (intent.kind === 'switch-run') return await this.switchTo(intent);
      if (intent.kind === 'deliver' && intent.request.action === 'finish' && intent.request.choices.merge)
        return await this.merge(intent);
    } catch (error) {
      throw new Refusal(describeError(error));
    }
    return this.shown.controller.act(intent);
  }

  follow: Controller['follow'] = (ref, listener) =>
    // A viewer masks the lines that it shows, since a document may be long.
    this.shown.controller.follow(ref, (document) =>
      listener(document instanceof Error ? maskedError(document) : { ...document, title: redact(document.title) }),
    );
  listRuns: Controller['listRuns'] = () => this.shown.controller.listRuns().then(maskRuns, rethrowMasked);
  listMemory: Controller['listMemory'] = () => this.shown.controller.listMemory();
  listPipelines: Controller['listPipelines'] = () => this.shown.controller.listPipelines();
  previewDelivery: Controller['previewDelivery'] = (request) =>
    this.shown.controller.previewDelivery(request).catch(rethrowMasked);
  previewRewind: Controller['previewRewind'] = (step) => this.shown.controller.previewRewind(step).catch(rethrowMasked);

  /** Closes a checkout. The last one stays, since the app ends with it. */
  async remove(root: string): Promise<void> {
    const checkout = this.checkouts.get(root);
    if (!checkout || this.checkouts.size === 1) return;
    this.checkouts.delete(root);
    if (this.shown === checkout) this.shown = this.all[0] as OpenCheckout;
    this.changed();
    await checkout.close();
  }

  /** Starts a run in a new worktree without switching to it, since set-up is slow and the person may have moved on. */
  private async startInWorktree(intent: Extract<Intent, { kind: 'start-run' }>): Promise<string> {
    const { createWorktree } = await import('../../runtime/worktrees/create.ts');
    // From the checkout that steplamp was opened in, so that a run does not build on another run's branch.
    const { setup } = (this.all[0] as OpenCheckout).checkout;
    this.worktreesInMaking++;
    const made = createWorktree(setup, intent.task, { marker: this.marker }).finally(() => this.worktreesInMaking--);
    const { root, branch, discardIfUnused } = await made;
    try {
      const store = new Store(root, setup.store.env);
      await (await this.checkoutOf(store)).controller.act(intent);
      return `Run started on ${branch}`;
    } catch (error) {
      await this.remove(root);
      discardIfUnused();
      throw error;
    }
  }

  /**
   * Merges a run, then closes its Claude and removes its worktree. If no other checkout is open, it opens the main one.
   */
  private async merge(intent: Intent): Promise<string> {
    const merged = this.shown;
    const acknowledgement = await merged.controller.act(intent);
    const { ownWorktreeOf, tidyWorktree, unsavedWork } = await import('../../runtime/worktrees/remove.ts');
    const { store, driven } = merged.checkout;
    const worktree = ownWorktreeOf(store);
    if (!worktree) return acknowledgement;
    const kept = `${acknowledgement}. Remove its worktree later with: steplamp prune`;
    // A worker thread cannot change its directory, so the worktree that steplamp was started in must stay.
    const isNeeded = process.cwd().startsWith(worktree.top) || (worktree.isInUse && !driven);
    if (isNeeded || (await unsavedWork(worktree)).length > 0) return kept;
    if (this.checkouts.size === 1) {
      const main = await this.checkoutOf(new Store(store.project.mainRoot, store.env)).catch(() => undefined);
      if (!main) return kept;
    }
    await this.remove(rootOf(merged));
    return `${acknowledgement}. ${await tidyWorktree(store)}`;
  }

  /** A run is always driven from the checkout that it works in. */
  private async switchTo(intent: Extract<Intent, { kind: 'switch-run' }>): Promise<string> {
    const { store } = this.shown.checkout;
    const before = this.all;
    const checkout = store.runIds().includes(intent.id)
      ? await this.checkoutOf(store.storeOfRun(intent.id))
      : this.shown;
    const { run, problem } = checkout.controller.view();
    const isOpen = before.includes(checkout) && run?.id === intent.id && run.state === 'foreground';
    const isGoing = isOpen && !run.awaitsResume && !problem;
    const acknowledgement = isGoing ? 'Showing that run' : await checkout.controller.act(intent);
    this.show(rootOf(checkout));
    return acknowledgement;
  }

  private async checkoutOf(store: Store): Promise<OpenCheckout> {
    const { root } = store.project;
    const known = this.checkouts.get(root) ?? this.opening.get(root);
    if (known) return known;
    store.refuseIfCheckoutGone();
    const opened = this.open(store).then((checkout) => this.add(checkout));
    this.opening.set(root, opened);
    return opened.finally(() => this.opening.delete(root));
  }

  private add(checkout: OpenCheckout): OpenCheckout {
    this.checkouts.set(rootOf(checkout), checkout);
    checkout.controller.subscribe(() => this.changed());
    this.changed();
    return checkout;
  }

  private changed(): void {
    this.current = undefined;
    for (const listener of this.listeners) listener();
  }
}

function rootOf({ checkout }: OpenCheckout): string {
  return checkout.store.project.root;
}
