import type { HostEvents, KeyChoice, Layer, PaneId, Program, Tab, TabDetails } from './host.ts';
import type { LayoutInput } from './layout.ts';

export interface WorkerStart {
  request: unknown;
  marker: string;
  screen: LayoutInput;
  takenKeys: string[];
}

/** What the worker may ask of the main thread. */
export interface Services {
  configure(keys: KeyChoice, sidebarWidth: number | undefined): void;
  start(program: Program, tab: Tab): void;
  describe(id: PaneId, details: TabDetails): void;
  end(id: PaneId): Promise<void>;
  close(id: PaneId): Promise<void>;
  show(id: PaneId): void;
  showGroup(group: string | undefined): void;
  draw(layers: Layer[]): void;
  setFocus(...focus: HostEvents['focus']): void;
  freeze(): void;
  /** `haltsSeen` counts the halts that the caller knew of. If there has been another since, the release is ignored. */
  thaw(haltsSeen: number): void;
  cancelTurn(): Promise<void>;
  type(message: string, id: PaneId): Promise<boolean>;
  interrupt(id: PaneId): Promise<void>;
  callForAttention(message: string | undefined): void;
  lendTerminal(argv: string[]): Promise<number>;
  setFarewell(text: string): void;
  quit(code: number, complaint?: string): void;
}

export interface Call {
  name: keyof Services;
  args: unknown[];
  /** Present when the caller waits for the result. */
  id?: number;
}

export type Notice =
  | { kind: 'event'; name: keyof HostEvents; args: unknown[] }
  | { kind: 'result'; id: number; value: unknown }
  | { kind: 'rearrange'; change: Partial<LayoutInput> }
  | { kind: 'stop' };

export type Emit = <Name extends keyof HostEvents>(name: Name, ...args: HostEvents[Name]) => void;
