import { EventEmitter } from 'node:events';
import type { Focus, Host, Layer, Layout, TabState } from '../../../src/terminal/host.ts';
import { layoutFor } from '../../../src/terminal/layout.ts';
import type { Controller, Document, DocumentRef, Intent, View } from '../../../src/view/model.ts';
import { documentFor, PIPELINES, REWIND, RUNS } from './documents.ts';

export type Size = [columns: number, rows: number];

export function layoutOf([columns, rows]: Size, isWatch = false): Layout {
  return layoutFor({ columns, rows, hasPane: !isWatch });
}

export class FakeHost extends EventEmitter {
  focus: Focus = 'pane';
  keyLabels = { halt: '^\\', focus: '^Q', next: 'F3' };
  layers: Layer[] = [];
  tabs: TabState[] = [];
  shown: string | undefined;
  group: string | undefined;
  draws = 0;
  calls: (string | undefined)[] = [];
  layout: Layout;

  constructor(layout: Layout) {
    super();
    this.layout = layout;
  }

  get asHost() {
    return this as unknown as Host;
  }

  draw(layers: Layer[]) {
    this.layers = layers;
    this.draws++;
  }

  setFocus(focus: Focus) {
    this.focus = focus;
    this.emit('focus', focus);
  }

  setTabs(tabs: TabState[], shown = tabs[0]?.id) {
    [this.tabs, this.shown] = [tabs, shown];
    this.layout = layoutFor({ ...this.layout, hasPane: true, hasTabs: tabs.length > 1 });
    this.emit('layout', this.layout);
    this.emit('tabs', tabs, shown);
  }

  show(id: string) {
    this.setTabs(this.tabs, id);
  }

  showGroup(group: string | undefined) {
    this.group = group;
  }

  callForAttention(message: string | undefined) {
    this.calls.push(message);
  }
}

export class FakeController implements Controller {
  current: View;
  /** Every intent but `refresh`. */
  intents: Intent[] = [];
  refreshes = 0;
  answer = async (_intent: Intent) => 'Done';
  documentFor: (ref: DocumentRef) => Document | Error = documentFor;
  followers = new Map<(document: Document | Error) => void, DocumentRef>();
  listeners = new Set<() => void>();
  runs = RUNS;
  rewind = REWIND;

  constructor(view: View) {
    this.current = view;
  }

  publish(view: View) {
    this.current = view;
    for (const listener of this.listeners) listener();
  }

  show(root: string) {
    const { checkouts } = this.current;
    this.publish({ ...checkouts?.find((view) => view.root === root), checkouts } as View);
  }

  view = () => this.current;
  listRuns = async () => this.runs;
  listMemory = async () => [];
  listPipelines = () => PIPELINES;
  previewDelivery = async (request) => ({ lines: [JSON.stringify(request)], request });
  previewRewind = async () => this.rewind;

  subscribe(listener: () => void) {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  async act(intent: Intent) {
    if (intent.kind === 'refresh') return String(++this.refreshes);
    this.intents.push(intent);
    return this.answer(intent);
  }

  follow(ref: DocumentRef, listener: (document: Document | Error) => void) {
    this.followers.set(listener, ref);
    listener(this.documentFor(ref));
    return () => this.followers.delete(listener);
  }
}
