import { isDeepStrictEqual } from 'node:util';
import { type Call, NEVER } from '../../agents/agent.ts';
import { STEPLAMP } from '../../engine/run.ts';
import type { JudgeContext, Ruling } from '../../judge/ruling.ts';
import type { Changes } from '../changes.ts';

export interface OpenCall {
  worker: string;
  call: Call;
  wasDenied: boolean;
  /** It has its turn at the shell, or waits for it. */
  wantsShell?: boolean;
  judged?: { ruling: Ruling; context: JudgeContext };
  /** Looks at the disk for what the call wrote. */
  endWriting?(): Promise<void>;
}

export interface Doing {
  action: string;
  at: number;
  /** How many times in a row it has made this very call. */
  repeats: number;
}

interface Use {
  usesShell: boolean;
  paths: string[];
}

/** The calls that workers have announced and not finished, and what each is using. */
export class OpenCalls {
  /** Each worker's latest call. */
  readonly doing = new Map<string, Doing>();
  private readonly lastInputs = new Map<string, Call['input']>();
  private readonly calls = new Map<string, OpenCall>();
  private readonly uses = new Map<object, Use & { user: string }>();

  constructor(private readonly changes: Changes) {}

  get(id: string): OpenCall | undefined {
    return this.calls.get(id);
  }

  /** True while a worker runs a command that may do more than read, or waits to. */
  get isShellWanted(): boolean {
    return [...this.calls.values()].some(
      ({ call, wantsShell, wasDenied, judged }) =>
        (wantsShell && !judged) || (!wasDenied && judged?.ruling.mayWrite && typeof call.input.command === 'string'),
    );
  }

  /** A call counts as denied until it is let through. */
  open(worker: string, call: Call): OpenCall {
    const open = { worker, call, wasDenied: true };
    this.calls.set(call.id, open);
    return open;
  }

  noteAction({ worker, call: { input } }: OpenCall, action: string): void {
    const last = this.doing.get(worker);
    // Several edits of one file have the same action, and are no loop.
    const isRepeat = last?.action === action && isDeepStrictEqual(this.lastInputs.get(worker), input);
    this.lastInputs.set(worker, input);
    this.doing.set(worker, { action, at: Date.now(), repeats: isRepeat ? last.repeats + 1 : 1 });
  }

  /**
   * Calls that may write take turns at the shell and at each file, so that every change has one author and none is
   * lost. Returns nothing when there is no wait.
   */
  takeTurn(open: OpenCall, use: Use, signal: () => AbortSignal): Promise<true> | undefined {
    open.wantsShell = use.usesShell;
    return this.take(open, { ...use, user: `${open.worker} ${open.call.helper}` }, signal);
  }

  /** Takes the turn at the shell for a command of steplamp's own. Resolves to the function that releases it. */
  async takeShell(): Promise<() => void> {
    const holder = {};
    await this.take(holder, { usesShell: true, paths: [], user: STEPLAMP }, NEVER);
    return () => this.release(holder);
  }

  end(id: string): void {
    const open = this.calls.get(id);
    if (!open) return;
    this.calls.delete(id);
    void Promise.resolve(open.endWriting?.()).then(() => this.release(open));
  }

  /** Ends the calls of a worker itself, or those of one of its helpers. */
  endAllOf(worker: string, helper?: string): void {
    for (const [id, open] of this.calls) if (open.worker === worker && open.call.helper === helper) this.end(id);
  }

  /** The worker's process is gone. */
  forget(worker: string): void {
    for (const [id, open] of this.calls) if (open.worker === worker) this.end(id);
    this.doing.delete(worker);
    this.lastInputs.delete(worker);
  }

  private take(holder: object, use: Use & { user: string }, signal: () => AbortSignal): Promise<true> | undefined {
    const clashes = (other: Use & { user: string }): boolean =>
      other.user !== use.user &&
      ((other.usesShell && use.usesShell) || other.paths.some((path) => use.paths.includes(path)));
    return this.changes.waitFor(() => {
      if ([...this.uses.values()].some(clashes)) return false;
      this.uses.set(holder, use);
      return true;
    }, signal);
  }

  private release(holder: object): void {
    if (this.uses.delete(holder)) this.changes.notify();
  }
}
