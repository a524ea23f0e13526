import { resolve } from 'node:path';
import type { AgentEvent, Call, Reply } from '../../agents/agent.ts';
import { mergeLayers, settingAt, settingsLayers } from '../../agents/claude/settings-layers.ts';
import type { Verdict } from '../../engine/evidence.ts';
import { listSome } from '../../engine/text.ts';
import type { Ruling } from '../../judge/ruling.ts';
import { openedPaths, setOpenedPaths } from '../../store/opened-paths.ts';
import {
  type Fence,
  type FencedCommand,
  fenceCommand,
  type Refused,
  whyFenceIsMissing,
} from '../../workspace/fence/fence.ts';
import type { Ticket } from '../../workspace/fence/launcher.ts';
import { gitBackupsDir } from '../../workspace/git-backup/backup.ts';
import type { Checkout } from '../checkout.ts';
import { projectFence, runFence } from '../runs/run-fence.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { Supervision } from '../supervision.ts';
import { askPerson } from './ask-person.ts';

const SHELL_TOOLS = ['Bash', 'Monitor'];
/** These cannot gain their rights inside the fence. */
const GAINS_RIGHTS = /(?:^|[\s;&|(])(?:sudo|doas|pkexec)\s/;
/** Verbs such as `steplamp note` write to the journal. */
const RUNS_STEPLAMP = /(?:^|[\s;&|(/])steplamp(?:\.js)?['"]?[ \t]+[a-z-]/;
const NAMES_HISTORY_FOLDER = /\.(?:git|jj|hg|svn)\b/;
const ELSEWHERE = 'Write in the project or the temporary folder instead.';
const LAUNCHER_UNUSED =
  'Claude Code does not start its commands through it, as when managed settings set CLAUDE_CODE_SHELL';

/** Puts one worker's shell commands inside the fence, explains what it refuses, and asks the person to open it. */
export class ShellFence {
  /**
   * What the fence refused, by command. If the worker runs the same command again, the person is asked to open the
   * path.
   */
  private readonly refused = new Map<string, Refused>();
  private readonly openedOnce = new WeakMap<Call, Refused>();
  private readonly running = new WeakMap<Call, FencedCommand>();
  /** From the latest command. It is kept until the turn ends, since a command may go on in the background. */
  private repair?: () => string | undefined;

  constructor(private readonly shared: Pick<Supervision, 'checkout' | 'isAttended'>) {}

  /** Takes the verdict on a call that may otherwise run, and asks the person if the fence has refused it before. */
  async review(call: Call, verdict: Verdict, signal: () => AbortSignal): Promise<Verdict> {
    const { checkout } = this.shared;
    const command = commandOf(call);
    if (command === undefined) return verdict;
    const missing = whyFenceIsMissing(checkout.setup.fenceSupport);
    if (missing) return { ...verdict, verdict: 'block', by: 'rules', reason: `${missing} Tell the person.` };
    const refused = this.refused.get(command);
    this.refused.delete(command);
    if (!refused) return verdict;
    const { paths, why } = refused;
    const offer =
      paths.length > 0 ? `Allowing it opens ${listSome(paths, 20)}.` : 'Allowing it runs it once with no fence.';
    const question = { tool: call.tool, action: command, reason: `${why}\n${offer}`, opens: paths };
    const { answer, note } = await askPerson(checkout, question, signal());
    if (answer === 'deny') {
      const reason = `The person keeps the fence closed${note ? `: ${note}` : `. ${ELSEWHERE}`}`;
      return { ...verdict, verdict: 'block', by: 'person', reason };
    }
    this.openedOnce.set(call, refused);
    const isLasting = answer === 'run' && paths.length > 0;
    if (isLasting) setOpenedPaths(checkout.store, [...openedPaths(checkout.store), ...paths]);
    return { ...verdict, by: 'person', reason: `You opened the fence ${isLasting ? 'for this project' : 'once'}.` };
  }

  /** The fence for a call that is about to run. */
  around(call: Call, handle: RunHandle | undefined, ruling: Ruling, verdict: Verdict): Reply['fence'] {
    const command = commandOf(call);
    return command === undefined ? undefined : () => this.prepare(call, command, handle, ruling, verdict);
  }

  /** Backs up git's folder and plans the mounts. What a person has allowed the call to write is open to it. */
  private async prepare(
    call: Call,
    command: string,
    handle: RunHandle | undefined,
    ruling: Ruling,
    verdict: Verdict,
  ): Promise<Ticket> {
    const { setup } = this.shared.checkout;
    // Only proofs need to imitate Claude's sandbox. A command that reaches the fence is one that the sandbox leaves out.
    const usual = { ...(handle ? await runFence(handle, call.cwd) : projectFence(setup)), isStrict: false };
    const repair = await usual.guardGit?.();
    // The person may mean to start the repository afresh.
    this.repair = verdict.by === 'person' && NAMES_HISTORY_FOLDER.test(command) ? undefined : repair;
    const once = this.openedOnce.get(call);
    const allowed = verdict.by === 'person' ? ruling.writes.map((path) => resolve(usual.root, path)) : [];
    const opened = [...allowed, ...(once?.paths ?? [])];
    const isFree = once?.paths.length === 0 || (verdict.by === 'person' && GAINS_RIGHTS.test(command));
    const own = { ...usual, opened: [...(usual.opened ?? []), ...opened] };
    const usesState = RUNS_STEPLAMP.test(command);
    const fenced = fenceCommand(usesState ? withStateOpen(own, setup.store.stateDir) : own);
    const usualPrefix = (opened.length > 0 || usesState ? fenceCommand(usual) : fenced)?.prefix ?? [];
    if (fenced && !isFree) this.running.set(call, fenced);
    const yieldsToSandbox = setup.claude.sandbox?.isTrusted ?? true;
    const { prefix = [], closed = [] } = isFree ? {} : (fenced ?? {});
    return { command, prefix, usualPrefix, yieldsToSandbox, closed, hasSandbox: setup.claude.sandbox !== undefined };
  }

  /** Puts git's folder back if a command has destroyed it. Call it before reading the journals, which are kept there. */
  repairGit({ type }: AgentEvent): string | undefined {
    const isTurnOver = type === 'turn-ending' || type === 'turn-cut-short' || type === 'prompt';
    const repaired = isTurnOver || type === 'call-ended' ? this.repair?.() : undefined;
    if (isTurnOver) this.repair = undefined;
    if (repaired)
      this.shared.checkout.problems.set('notice', "A command destroyed a repository's history. It has been put back.");
    return repaired;
  }

  /** What to tell the model once a call has ended. `call` is the one that was allowed. */
  explain(call: Call, ended: Extract<AgentEvent, { type: 'call-ended' }>): string | undefined {
    const { checkout, isAttended } = this.shared;
    const fenced = this.running.get(call);
    if (!fenced) return undefined;
    if (ended.wasUnfenced) {
      noteUnusedLauncher(checkout);
      return undefined;
    }
    const refused = fenced.finish(ended.output, ended.call.cwd);
    if (!refused) return undefined;
    if (isAttended) this.refused.set(commandOf(call) ?? '', refused);
    const otherwise = isAttended
      ? 'If the task needs this, run exactly the same command again, and the person will be asked to open it.'
      : 'Nobody is here to open it, so do without it, or report that you are blocked.';
    return `${refused.why} ${ELSEWHERE} ${otherwise}`;
  }
}

function withStateOpen({ state = [], opened = [], ...fence }: Fence, stateDir: string): Fence {
  return { ...fence, opened: [...opened, ...state], state: [gitBackupsDir(stateDir)] };
}

function commandOf({ tool, input }: Call): string | undefined {
  return SHELL_TOOLS.includes(tool) && typeof input.command === 'string' ? input.command : undefined;
}

/** Inside Claude's own sandbox, which may have been switched on just now, the launcher can leave no sign of itself. */
function noteUnusedLauncher({ setup, store, changes }: Checkout): void {
  const settingsNow = mergeLayers(settingsLayers(store.project.root, store.env));
  if (setup.claude.sandbox || settingAt(settingsNow, 'sandbox', 'enabled') === true) return;
  setup.fenceSupport.status = { state: 'unavailable', detail: LAUNCHER_UNUSED };
  changes.notify();
}
