import { isDeepStrictEqual } from 'node:util';
import type { JudgeContext, Ruling } from '../../judge/ruling.ts';
import type { Follower } from '../follower.ts';
import type { WriteTracker, WritingCall } from './write-tracker.ts';

export interface OpenCall {
  /** `lead`, or an agent's id. */
  caller: string;
  input: Record<string, unknown>;
  wasDenied: boolean;
  judged?: { ruling: Ruling; context: JudgeContext };
  writing?: WritingCall;
}

export interface Doing {
  action: string;
  at: number;
  /** How many times in a row it has made this very call. */
  repeats: number;
}

/** The calls that Claude has announced and not finished, and whose turn it is at the shell. */
export class OpenCalls {
  readonly doing = new Map<string, Doing>();
  private readonly lastInputs = new Map<string, OpenCall['input']>();
  private readonly calls = new Map<string, OpenCall>();
  private readonly atShell = new Set<OpenCall>();

  constructor(
    private readonly follower: Follower,
    private readonly writes: WriteTracker,
  ) {}

  get(id: string | undefined): OpenCall | undefined {
    return this.calls.get(id ?? '');
  }

  open(id: string, call: OpenCall): void {
    this.calls.set(id, call);
  }

  noteAction({ caller, input }: OpenCall, action: string): void {
    const last = this.doing.get(caller);
    // Several edits of one file have the same action, and are no loop.
    const isRepeat = last?.action === action && isDeepStrictEqual(this.lastInputs.get(caller), input);
    this.lastInputs.set(caller, input);
    this.doing.set(caller, { action, at: Date.now(), repeats: isRepeat ? last.repeats + 1 : 1 });
  }

  /** Shell calls that may write take turns, so that each change has one owner. Returns nothing when there is no wait. */
  takeShell(call: OpenCall, signal: () => AbortSignal): Promise<true> | undefined {
    const take = (): true | undefined => {
      if ([...this.atShell].some(({ caller }) => caller !== call.caller)) return undefined;
      this.atShell.add(call);
      return true;
    };
    return take() ? undefined : this.follower.until(take, signal());
  }

  end(id: string | undefined): void {
    const call = this.get(id);
    if (!call) return;
    this.calls.delete(id ?? '');
    const looked = call.writing ? this.writes.end(call.writing) : Promise.resolve();
    void looked.then(() => this.atShell.delete(call) && this.follower.changed());
  }

  endAllOf(caller: string): void {
    for (const [id, call] of this.calls) if (call.caller === caller) this.end(id);
  }
}
