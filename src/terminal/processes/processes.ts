import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { endFamily, type Family, membersOf, type ProcessId } from './family.ts';
import { ledgerFile, recordInLedger, removeLedger } from './ledger.ts';
import { scriptsDir, writeShellScript } from './shell-mark.ts';
import { PANE_VARIABLE, type ProcessInfo, type ProcessTable, signal, systemTable } from './table.ts';

export interface Supervision {
  /** The value of `STEPLAMP_SESSION`, new for each supervision. */
  marker: string;
  ledgerDir: string;
  table?: ProcessTable;
  /** Written to standard output if this process is killed outright. */
  restoreSequence?: string;
}

export interface Processes {
  /** Tracks a process and its descendants, whether or not they carry the marker. */
  add(pid: number): void;
  /** `children`, running children of ours that were added, are stopped before any process is looked up. */
  freeze(children?: number[]): void;
  thaw(): void;
  /** Lets one process group go on, and leaves the rest frozen. */
  thawGroup(group: number): void;
  /** Ends the processes of one pane: those with its marker, and `pid` with its descendants. */
  end(paneMarker: string, pid?: number): Promise<void>;
  endAll(): Promise<void>;
  /** The `CLAUDE_ENV_FILE` that marks the shell commands of a pane. It also runs `theirs`. */
  shellScript(paneMarker: string, theirs: string | undefined): string | undefined;
}

const MOST_SWEEPS = 12;

/** Tracks every process of a session, so that a halt pauses them all and no exit or crash leaves one behind. */
export function superviseProcesses({
  marker,
  ledgerDir,
  table = systemTable,
  restoreSequence,
}: Supervision): Processes {
  const { pid: ownPid } = process;
  const owner = table.get(ownPid) ?? { pid: ownPid, startedAt: 0 };
  // Checks run as our children, each leading a group of its own.
  const isOwnChild = ({ pid, parent, group }: ProcessInfo): boolean =>
    parent === ownPid && group === pid && pid !== watchdog.pid;
  const family: Family = { owner, marker, known: new Map(), isOwnChild };
  const scripts = scriptsDir(ledgerDir, marker);
  const ledger = ledgerFile(ledgerDir, marker);
  const preexisting = new Set(table.ids());
  const frozen = new Set<number>();
  let isFrozen = false;
  recordInLedger(ledger, [owner]);
  const watchdog = startWatchdog(ledger, family, restoreSequence);

  function remember(processes: ProcessId[]): void {
    const unrecorded = processes.filter(({ pid, startedAt }) => family.known.get(pid) !== startedAt);
    if (unrecorded.length > 0) recordInLedger(ledger, unrecorded);
    for (const { pid, startedAt } of unrecorded) family.known.set(pid, startedAt);
  }

  /**
   * Stops these processes, and returns true if none was left to stop. One that someone else had stopped is not tracked,
   * so that a release does not resume it.
   */
  function stop(members: ProcessInfo[]): boolean {
    const moving = members.filter(({ state }) => state !== 'T');
    remember(moving);
    // One that is still running may be inside a fork, whose child appears after the signal.
    const unsettled = moving.filter((info) => {
      const wasSignalled = frozen.has(info.pid);
      if (!signal(info.pid, 'SIGSTOP')) return false;
      frozen.add(info.pid);
      return !wasSignalled || info.state === 'R';
    });
    return unsettled.length === 0;
  }

  function freeze(children: number[] = []): void {
    for (const child of children) if (signal(child, 'SIGSTOP')) frozen.add(child);
    isFrozen = true;
    // The likely ones first, so that the size of the process table does not delay the halt.
    stop(membersOf(family, table, { isLikely: (pid) => !preexisting.has(pid), byMarker: !table.isSlow }));
    // /proc is not read atomically, so a fork can slip through one sweep. There, two in a row must find nothing new.
    for (let sweep = 0, quiet = 0; sweep < MOST_SWEEPS && quiet < (table.isSlow ? 1 : 2); sweep++) {
      quiet = stop(membersOf(family, table)) ? quiet + 1 : 0;
    }
  }

  /** Children first, or a shell would see that its job had stopped and take the terminal from it. */
  function release(isChosen: (info: ProcessInfo) => boolean): void {
    isFrozen = false;
    for (const info of membersOf(family, table, { byMarker: false }).reverse()) {
      if (isChosen(info) && frozen.delete(info.pid)) signal(info.pid, 'SIGCONT');
    }
  }

  return {
    add(pid) {
      const added =
        pid === ownPid ? table.list().filter(({ parent }) => parent === pid) : [table.get(pid) ?? []].flat();
      remember(added.filter((info) => info.pid !== watchdog.pid));
      if (isFrozen) freeze();
    },
    freeze,
    thaw() {
      release(() => true);
      frozen.clear();
    },
    thawGroup: (group) => release((info) => info.group === group),
    end(paneMarker, pid) {
      const known = new Map([...family.known].filter(([each]) => each === pid));
      return endFamily({ owner, marker: paneMarker, variable: PANE_VARIABLE, known }, table);
    },
    async endAll() {
      isFrozen = false;
      await endFamily(family, table);
      watchdog.kill('SIGKILL');
      removeLedger(ledger, marker);
    },
    shellScript: (paneMarker, theirs) => writeShellScript(scripts, paneMarker, theirs),
  };
}

/** Starts a shell that waits for our pipe to close, which happens even after `kill -9`, and then cleans up. */
function startWatchdog(ledger: string, { marker, owner }: Family, restoreSequence = ''): ChildProcess {
  const program = join(createRequire(import.meta.url).resolve('steplamp/package.json'), '../dist/watchdog.js');
  // The terminal does not block, so it refuses a write while it is full, or while the shell prints "Killed".
  const restore = 'n=0; until printf %s "$1" >&3 || [ $((n += 1)) -gt 50 ]; do sleep 0.2; done';
  const script = `read -r _; (${restore}) & shift; exec "$@" 3>&-`;
  const args = [restoreSequence, process.execPath, program, ledger, marker, String(owner.pid), String(owner.startedAt)];
  const watchdog = spawn('/bin/sh', ['-c', script, 'steplamp-watchdog', ...args], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore', restoreSequence ? 1 : 'ignore'],
  });
  watchdog.unref();
  return watchdog;
}
