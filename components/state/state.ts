import type { Focus, Host, Layout, PaneId, TabState } from '../../src/terminal/host.ts';
import type { DeliveryPreview } from '../../src/view/finishing.ts';
import type { DocumentRef, MemoryView, RewindPreview, View } from '../../src/view/model.ts';
import type { Hint } from '../keys/hints.ts';
import type { Line, Paragraph } from '../text/line.ts';
import type { Source } from '../viewer/source.ts';

/** All that the screen is drawn from. */
export interface ScreenState {
  view: View;
  layout: Layout;
  focus: Focus;
  /** Of every run. */
  tabs: TabState[];
  shownPane?: PaneId;
  keyLabels: Host['keyLabels'];
  keyList: KeyList;
  now: number;
  /** The id of the sidebar's selected item. */
  selected?: string;
  /** The tasks whose steps are listed. */
  unfolded: string[];
  viewer?: Viewer;
  dialog?: Prompt | Menu;
  /** For the open gate. They are sent with its decision. */
  comments: Comment[];
  /** By run and path, each file's patch as it was when the person ticked it off. */
  readFiles: ReadonlyMap<string, ReadonlyMap<string, string>>;
  /** Whether diffs are side by side, once the person has chosen. */
  wantsSplit?: boolean;
  /** Acknowledges a key, or says why it did nothing. It goes after a few seconds. */
  notice?: { text: string; tone: 'done' | 'busy' | 'refused' };
  /** An action that failed. It stays until it is dismissed, or the same kind of action succeeds. */
  failure?: { text: string; of: string };
}

/** The key table, as the panels see it. They cannot import it, since the keys' actions depend on the panels. */
export interface KeyList {
  /** The choices on a card. */
  choices(state: ScreenState): Hint[];
  help(state: ScreenState): Paragraph[];
}

export type Page =
  | DocumentRef
  | { kind: 'card' | 'help' | 'run' }
  | { kind: 'verdicts'; filter: number }
  | { kind: 'step'; id: string }
  | { kind: 'memory'; entry: MemoryView }
  | { kind: 'delivery'; title: string; preview: DeliveryPreview }
  | { kind: 'rewind'; step: string; preview: RewindPreview };

/** A row on screen: an entry of the source, and a row of that entry once it is wrapped. */
export interface Position {
  entry: number;
  row: number;
}

export interface Viewer {
  page: Page;
  /** A followed document, once it has arrived. */
  loaded?: Source;
  /** Absent until the person moves. `end` keeps up with a growing document. */
  top?: Position | 'end';
  cursor?: Position;
  search?: string;
  /** The name of the section to open at. */
  startAt?: string;
  /** What closing it goes back to. */
  under?: Viewer;
}

interface Dialog {
  title: string;
  /** Its title is not given the name of the run on screen. */
  isAboutEveryRun?: boolean;
}

export interface Prompt extends Dialog {
  kind: 'prompt';
  /** Shown above the text. */
  about?: string;
  /** What Enter does, in a word. */
  verb: string;
  text: string;
  /** An offset into `text`. */
  caret: number;
  /** Why it cannot be sent empty. */
  required?: string;
  /** Why it was not sent. */
  error?: string;
  send(text: string): void;
}

export interface Option {
  label: Line;
  aside?: Line;
  /** Shown while it is selected. */
  about?: string;
  choose(): void;
  /** What the Delete key does to it. */
  remove?(): void;
}

export interface Menu extends Dialog {
  kind: 'menu';
  options: Option[];
  index: number;
  /** Present while the person is narrowing the list. */
  filter?: string;
}

export interface Comment {
  /** `file:line`. */
  place: string;
  quote: string;
  text: string;
}

/** Whether keys come to our screen rather than to Claude. */
export function hasKeys({ focus, layout, view }: ScreenState): boolean {
  return focus === 'sidebar' || !layout.pane || isFrozen(view);
}

export function isFrozen(view: View): boolean {
  return view.halt !== undefined && !view.halt.readOnly;
}

/** What the decision keys would act on. The most urgent hides the rest. */
export function pendingOf(
  view: View,
): { kind: 'halted' | 'contested' | 'escalation' | 'gate'; id: string } | undefined {
  const { halt, contested, escalation, run, root = '' } = view;
  if (halt) return { kind: 'halted', id: `halt ${halt.readOnly}` };
  if (contested) return { kind: 'contested', id: `contested ${contested.runId}` };
  if (escalation) return { kind: 'escalation', id: `escalation ${root} ${escalation.id}` };
  return run?.gate && { kind: 'gate', id: `gate ${root} ${run.gate.id} ${run.gate.hash}` };
}
