export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  columns: number;
  rows: number;
  /** Absent when there is no program to host, as in `steplamp watch`. */
  pane?: Rect;
  /** Border included. When `sidebarDocked` is false it lies over the pane, and is drawn only on focus. */
  sidebar: Rect;
  sidebarDocked: boolean;
  /** The last row. It is also the status line when the sidebar is not docked. */
  footer: Rect;
}

/** Styled rows (text and SGR only) that cover a rectangle. Later layers cover earlier ones, and all cover the pane. */
export interface Layer extends Rect {
  lines: string[];
}

export type Focus = 'pane' | 'sidebar';

export type Activity = 'working' | 'idle' | 'blocked' | 'unknown';

/** Input meant for our own screen, already decoded from whichever encoding the terminal uses. */
export type ScreenInput =
  /** `name` is the character itself (`a`, `R`, `?`, `é`), or `enter`, `escape`, `up`, `pagedown`, `space`, `ctrl+u`, `shift+tab`… */
  | { kind: 'key'; name: string }
  | { kind: 'paste'; text: string }
  | { kind: 'click' | 'wheel-up' | 'wheel-down'; x: number; y: number };

export interface Program {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface KeyChoice {
  /** Names such as `ctrl+q` and `f2`. */
  halt: string[];
  focus: string[];
}

export interface HostEvents {
  layout: [Layout];
  focus: [Focus];
  input: [ScreenInput];
  /** The halt key was pressed. Everything is frozen already. */
  halt: [];
  activity: [Activity];
  /** The person pressed Enter in the pane: what they typed or pasted since the last one, and when they began (epoch ms). */
  typed: [{ text: string; startedAt: number }];
  exit: [{ code: number; lastLines: string[] }];
}

/** The terminal as the supervisor's thread sees it. The main thread does nothing but serve it, so typing never waits. */
export interface Host {
  readonly layout: Layout;
  readonly focus: Focus;
  /** The halt and focus keys to advertise, such as `^\` and `F2`: ones that the outer terminal lets through. */
  readonly keyLabels: { halt: string; focus: string };
  /** The value of `STEPLAMP_SESSION`. Any process that carries it is frozen by a halt and ended at exit. */
  readonly marker: string;
  on<Name extends keyof HostEvents>(name: Name, listener: (...args: HostEvents[Name]) => void): void;
  /** Applies the user's config. A `--sidebar-width` flag wins over it. */
  configure(settings: { keys?: Partial<KeyChoice>; sidebarWidth?: number }): void;
  /** Starts the pane's program, or the next one after it has exited. */
  start(program: Program): void;
  draw(layers: Layer[]): void;
  setFocus(focus: Focus): void;
  /** Stills every process, and sends all keys to our screen. */
  freeze(): void;
  thaw(): void;
  /** While frozen: ends Claude's turn and lets Claude alone go on, so that the person can talk to it. */
  cancelTurn(): Promise<void>;
  /** Types one message into Claude's box and submits it, keeping any draft. False if that is not safe now. */
  type(message: string): Promise<boolean>;
  /** Rings the terminal's notification and takes the title; `undefined` gives the title back. */
  callForAttention(message: string | undefined): void;
  /** Lends the whole terminal to a program such as the person's editor. Resolves to its exit code. */
  lendTerminal(argv: string[]): Promise<number>;
  /** Printed after the terminal is restored, however the app ends. */
  setFarewell(text: string): void;
  quit(code: number): void;
}
