export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export type Rgb = [red: number, green: number, blue: number];

export interface Layout {
  columns: number;
  rows: number;
  /** Absent when there is no program to host, as in `steplamp watch`. */
  pane?: Rect;
  /** The row above the pane, present while there are several programs to choose from. */
  tabs?: Rect;
  /** Border included. When `sidebarDocked` is false it lies over the pane, and is drawn only on focus. */
  sidebar: Rect;
  sidebarDocked: boolean;
  /** The last row. It is also the status line when the sidebar is not docked. */
  footer: Rect;
  /** The terminal's own, once it has told us. */
  background?: Rgb;
}

/** Styled rows (text and SGR only) that cover a rectangle. Later layers cover earlier ones, and all cover the pane. */
export interface Layer extends Rect {
  lines: string[];
  /** A click on it is reported, but leaves the focus where it is. */
  keepsFocus?: boolean;
}

export type Focus = 'pane' | 'sidebar';

export type Activity = 'working' | 'idle' | 'blocked' | 'unknown';

/** Input meant for our own screen, already decoded from whichever encoding the terminal uses. */
export type ScreenInput =
  /**
   * `name` is the character itself (`a`, `R`, `?`, `é`), or `enter`, `escape`, `up`, `pagedown`, `space`, `ctrl+u`,
   * `shift+tab`…
   */
  | { kind: 'key'; name: string }
  | { kind: 'paste'; text: string }
  | { kind: 'click' | 'wheel-up' | 'wheel-down'; x: number; y: number };

export interface Program {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export type PaneId = string;

export const LEAD_PANE: PaneId = 'lead';

export interface Tab {
  /** Unique across groups. */
  id: PaneId;
  label: string;
  /** The root of the checkout that it works in. The tabs of one group are shown at a time. */
  group?: string;
}

export interface TabDetails extends Partial<Pick<Tab, 'label'>> {
  /** What only the supervisor knows. An open dialog needs no mark, since the program reports it. */
  mark?: 'done' | 'failed' | 'needs-person';
}

export interface TabState extends Tab, Pick<TabDetails, 'mark'> {
  activity: Activity;
  isRunning: boolean;
}

export interface PaneExit {
  code: number;
  lastLines: string[];
  /** True after `end` or `close`. False means that it crashed, or the person quit it. */
  wasEnded: boolean;
}

export interface Typed {
  text: string;
  /** Epoch milliseconds. */
  startedAt: number;
}

export interface KeyChoice {
  /** Names such as `ctrl+q` and `f2`. */
  halt: string[];
  focus: string[];
  /** Goes to the next thing that needs the person. */
  next: string[];
}

export interface HostEvents {
  layout: [Layout];
  focus: [Focus];
  input: [ScreenInput];
  /** The halt key was pressed. Everything is frozen already. */
  halt: [];
  next: [];
  activity: [Activity, PaneId];
  /** The person pressed Enter in a pane: what they typed or pasted there since the last one. */
  typed: [Typed, PaneId];
  exit: [PaneExit, PaneId];
  tabs: [tabs: TabState[], shown: PaneId | undefined];
}

/**
 * The terminal as the supervisor's thread sees it. The main thread does nothing but serve it, so typing never waits.
 */
export interface Host {
  readonly layout: Layout;
  readonly focus: Focus;
  /** Every pane, oldest first. */
  readonly tabs: TabState[];
  readonly shown: PaneId | undefined;
  /** The keys to advertise, such as `^\` and `F2`: ones that the outer terminal lets through. */
  readonly keyLabels: Record<keyof KeyChoice, string>;
  /** The value of `STEPLAMP_SESSION`. Any process that carries it is frozen by a halt and ended at exit. */
  readonly marker: string;
  on<Name extends keyof HostEvents>(name: Name, listener: (...args: HostEvents[Name]) => void): void;
  /** Applies the user's config. A `--sidebar-width` flag wins over it. */
  configure(settings: { keys?: Partial<KeyChoice>; sidebarWidth?: number }): void;
  /**
   * Starts a program in a pane, by default the lead's. An id that is in use keeps its tab and gets the new program.
   * The pane on screen follows whoever is working, but never changes under the person's typing or draft.
   */
  start(program: Program, tab?: Tab): void;
  describe(id: PaneId, details: TabDetails): void;
  /**
   * Asks a program and all that it started to end, and kills what is left after a few seconds. Its last screen stays in
   * its tab.
   */
  end(id: PaneId): Promise<void>;
  /** As `end`, and then removes the tab. */
  close(id: PaneId): Promise<void>;
  /** Shows a pane because the person asked for it. */
  show(id: PaneId): void;
  /** Goes to the pane of that group that was last on screen. */
  showGroup(group: string | undefined): void;
  draw(layers: Layer[]): void;
  setFocus(focus: Focus): void;
  /** Pauses every process of every pane, and sends all keys to our screen. */
  freeze(): void;
  thaw(): void;
  /** While frozen: ends the turn of the Claude on screen and lets it alone go on, so that the person can talk to it. */
  cancelTurn(): Promise<void>;
  /** Types one message into Claude's box and submits it, keeping any draft. False if that is not safe now. */
  type(message: string, id?: PaneId): Promise<boolean>;
  /** Ends a Claude's turn, as Esc does, and waits briefly for it to come to rest. */
  interrupt(id: PaneId): Promise<void>;
  /** Rings the terminal's notification and takes the title; `undefined` gives the title back. */
  callForAttention(message: string | undefined): void;
  /** Lends the whole terminal to a program such as the person's editor. Resolves to its exit code. */
  lendTerminal(argv: string[]): Promise<number>;
  /** Printed after the terminal is restored, however the app ends. */
  setFarewell(text: string): void;
  quit(code: number): void;
}
