import type { CommandResult, Comparison, Edit, PolicyResult, TreeId, Verdict } from './evidence.ts';
import type { Argv } from './manifest.ts';
import type { Pipeline } from './pipeline.ts';
import type {
  BaselineMove,
  Decision,
  GateSpec,
  ManifestFile,
  ProofRecord,
  Report,
  Run,
  RunCommit,
  RunSpec,
} from './run.ts';
import type { Charge } from './spending.ts';

/** Out-of-scope changes. `own` are known to be Claude's, and anyone may have made the `unattributed`. */
export interface Drift {
  own: string[];
  unattributed: string[];
  /** Why many files may have changed at once, such as a switch of branch. */
  hint?: string;
}

export interface ProofRun {
  proofs: ProofRecord[];
  /** Files that changed while the proofs ran. */
  outputs: string[];
}

/** What steplamp saw when it checked a step. */
export type Check = { tree: TreeId } & (
  | ({ kind: 'drift' } & Drift)
  | ({
      kind: 'ran';
      policy?: PolicyResult[];
      commitId?: string;
      /** For a step that promotes the work, or whose gate accepts or publishes it. */
      comparison?: Comparison;
      releaseTree?: TreeId;
      /** A failure other than a command's, such as a commit that a hook rejected. */
      failure?: string;
      /** Why a directive does not let the run be promoted. */
      objections?: string[];
    } & ProofRun)
  /** The check could not be done. That is not the worker's fault, so it spends no round. */
  | { kind: 'obstacle'; details: string[] }
  | { kind: 'foreign-hunks'; paths: string[] }
  /** Commands that the judge considers risky, and whose risk no person has accepted. */
  | { kind: 'risky'; commands: Argv[] }
);

export interface Closing extends ProofRun {
  tree: TreeId;
  drift?: Drift;
  risky: Argv[];
  /** The tree that the stale proofs were run again on. */
  rerunOn: TreeId;
  /** Absent if drift, a risk or a failure cut the closing short. */
  comparison?: Comparison;
  changedSinceReview: string[];
}

/** Commands that belong to no step: cost, commits, moving the baseline after a pull, and reopening a finished run. */
export type DeliveryCommand =
  | { type: 'propose-message'; step: string; text: string }
  | { type: 'record-commit'; commit: RunCommit }
  | { type: 'record-pull-request'; url: string }
  | ({ type: 'record-cost' } & Charge)
  | { type: 'set-budget'; usd: number }
  | { type: 'record-limit'; resetsAt: number }
  | { type: 'ask-about-repository'; gate: Omit<GateSpec, 'kind'> }
  | ({ type: 'move-baseline' } & BaselineMove)
  | { type: 'reopen'; note: string; tree: TreeId }
  /** Reopens the run because `finish` hit a problem: a git hook refused the commit, or a merge conflicted. */
  | { type: 'return-to-builder'; problem: string; tree: TreeId }
  /** Repeats a completed run's final checks, on the files as they are now. */
  | { type: 'prove-again'; tree: TreeId };

export type RunCommand =
  | DeliveryCommand
  | { type: 'create'; spec: RunSpec; manifest?: ManifestFile; source?: Run['manifestSource']; planOnly?: boolean }
  | {
      type: 'hand-in';
      step: string;
      tree: TreeId;
      report?: Report;
      manifest?: ManifestFile;
      pipeline?: Pipeline;
    }
  /** `spendsRound` is false when a person asked for the check. */
  | { type: 'record-check'; step: string; attempt: number; check: Check; spendsRound: boolean }
  | { type: 'record-proofs'; run: ProofRun }
  /** `unusable` are the checks that could not run. */
  | { type: 'record-start'; run: ProofRun; unusable: CommandResult[] }
  | { type: 'record-comparison'; comparison: Comparison }
  /** What the judge now says about the commands of an open gate. */
  | { type: 'see-risks'; gate: string; risks: string[] }
  | { type: 'close'; closing: Closing }
  | { type: 'advance'; step: string; tree: TreeId }
  | ({
      type: 'decide';
      hash: string;
      tree: TreeId;
      turnedDown?: Run['turnedDown'];
      /** What REVERT changed on disk. */
      reverted?: Edit;
      /** The manifest, with a check that cannot run dropped or replaced. */
      manifest?: ManifestFile;
    } & Pick<Decision, 'gate' | 'keyword' | 'note' | 'via'>)
  | { type: 'acknowledge'; gate: string }
  | { type: 'see-manifest'; manifest: ManifestFile; tree: TreeId; pipeline?: Pipeline }
  | { type: 'see-manifest-source'; path: string; text: string }
  | { type: 'see-settings'; path: string }
  | { type: 'see-plan'; step: string; report: Report }
  | { type: 'ask'; step?: string; question: string; recommended?: string }
  | { type: 'ask-to-widen'; step?: string; paths: string[]; reason: string }
  | { type: 'start-worker'; step: string }
  /** The worker could not finish. That spends a round only if it was its own fault; otherwise a person is asked. */
  | { type: 'fail-worker'; step: string; reason: string; isItsFault: boolean }
  | { type: 'abort-step'; step: string; reason: string }
  | { type: 'tell'; text: string; to?: string }
  | { type: 'withdraw'; id: string }
  /** Withdraws the gates that depend on the state of the disk, so that the disk is checked again. */
  | { type: 'recheck' }
  | { type: 'stall'; tree: TreeId }
  | { type: 'record-writes'; step: string; edit: Edit; known: string[]; strays: string[] }
  | { type: 'record-verdicts'; verdicts: (Verdict & { at: number })[] }
  | { type: 'allow-action'; digest: string }
  | { type: 'record-session'; id: string; transcript: string }
  | { type: 'bind-directive'; path: string; hash: string }
  | { type: 'note'; text: string }
  | { type: 'widen-draft'; paths: string[]; reason: string }
  /** Changes in a sibling repository count from the moment that a manifest first names it. */
  | { type: 'cover-siblings'; baseline: TreeId; tree: TreeId }
  | { type: 'take-baseline'; tree: TreeId; branch?: string; weakened?: string[] }
  | { type: 'rewind'; step: string; edit: Edit }
  | { type: 'undo'; tree: TreeId }
  | { type: 'park' }
  | { type: 'resume' }
  | { type: 'adopt'; tree: TreeId }
  | { type: 'abandon' };

export type CommandOf<Type extends RunCommand['type']> = Extract<RunCommand, { type: Type }>;
