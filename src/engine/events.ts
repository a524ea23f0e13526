import type { Comparison, Edit, PolicyResult, TreeId, Verdict } from './evidence.ts';
import type { Argv } from './manifest.ts';
import type { StepSpec, Task } from './pipeline.ts';
import type {
  BaselineMove,
  Decision,
  GateSpec,
  ManifestFile,
  Outcome,
  ProofRecord,
  Report,
  Run,
  RunCommit,
  RunSpec,
} from './run.ts';
import type { Charge } from './spending.ts';

// These are the stored format: add to them, but never change what an existing one means.

export type StepEvent = { step: string } & (
  | { type: 'step-started' }
  | { type: 'worker-started' }
  /** No longer written. They occur in older journals, from when the lead started each role. */
  | { type: 'agent-bound'; agent: string }
  | { type: 'agent-released' }
  | { type: 'work-handed-in'; report?: Report; tree?: TreeId }
  | { type: 'report-edited'; report: Report }
  | {
      type: 'step-checked';
      tree: TreeId;
      policy?: PolicyResult[];
      commitId?: string;
      releaseTree?: TreeId;
    }
  | { type: 'step-reopened'; feedback?: string; counts: boolean }
  | { type: 'step-rejected'; feedback: string }
  /** The run goes back to `step`; `later` are queued again. */
  | { type: 'sent-back'; later: string[]; feedback: string[]; counts: boolean }
  | { type: 'rounds-renewed' }
  | { type: 'foreign-commit-allowed' }
  | { type: 'step-gated'; outcome?: Outcome }
  | { type: 'step-ended'; outcome: Outcome }
);

export type ScopeEvent =
  | { type: 'manifest-drafted'; manifest: ManifestFile }
  | { type: 'manifest-source-read'; path: string; text: string }
  | { type: 'manifest-approved'; tree: TreeId }
  | { type: 'commands-approved'; commands: Argv[] }
  | { type: 'scope-amended'; paths: string[]; granted?: { step?: string } }
  | { type: 'draft-widened'; paths: string[]; reason: string }
  | { type: 'siblings-covered'; baseline: TreeId; tree: TreeId }
  | { type: 'baseline-taken'; tree: TreeId; branch?: string; weakened?: string[] }
  | { type: 'directive-bound'; path: string; hash: string }
  | { type: 'action-allowed'; digest: string };

export type EvidenceEvent =
  | { type: 'proofs-ran'; proofs: ProofRecord[]; outputs: string[] }
  /** Earlier versions wrote this after a preflight's `proofs-ran`. */
  | { type: 'start-measured'; passed: Argv[] }
  | { type: 'start-ran'; proofs: ProofRecord[]; outputs: string[] }
  | { type: 'start-forgotten' }
  | { type: 'tests-compared'; comparison: Comparison }
  | { type: 'doubts-accepted'; doubts: string[] }
  | { type: 'old-failures-accepted'; commands: Argv[] }
  | { type: 'tests-pinned'; tree: TreeId }
  | { type: 'tree-seen'; tree: TreeId }
  | { type: 'files-written'; step: string; edit: Edit; known: string[]; strays: string[] }
  | { type: 'strays-settled'; paths: string[] }
  | { type: 'judged'; verdicts: (Verdict & { at: number })[] }
  | { type: 'refined'; selfResolved: number; asked: boolean }
  | { type: 'promoted'; tree: TreeId }
  | { type: 'tree-accepted'; tree: TreeId }
  | { type: 'reverted'; edit: Edit };

export type CourseEvent =
  | { type: 'pipeline-chosen'; pipeline: string; steps: StepSpec[]; taskSteps: StepSpec[] }
  /** `steps` are inserted after the step `after`. The steps that needed `after` then also need `last`. */
  | { type: 'tasks-planned'; tasks: Task[]; after: string; steps: StepSpec[]; last: string[] }
  | { type: 'tasks-dropped' }
  | { type: 'gate-opened'; gate: GateSpec & { id: string; hash: string } }
  | { type: 'gate-withdrawn'; gate: string }
  | ({ type: 'gate-decided'; hash: string; turnedDown?: Run['turnedDown'] } & Pick<
      Decision,
      'gate' | 'keyword' | 'note' | 'via'
    >)
  | { type: 'decision-delivered'; gate: string }
  | { type: 'stalled'; tree: TreeId }
  | { type: 'noted'; text: string }
  | { type: 'instruction-given'; id: string; text: string; to?: string }
  | { type: 'instruction-withdrawn'; id: string }
  | { type: 'session-started'; id: string; transcript: string }
  /** Saves the run's state for undo. The events that follow it reset the steps. */
  | { type: 'rewound'; step: string; edit: Edit; dropped: string[] }
  | { type: 'undone'; tree: TreeId }
  /** `planned` clears `--plan-only`, so that the next resume builds the plan. */
  | { type: 'parked'; planned?: true }
  | { type: 'resumed'; planOnly: boolean }
  | { type: 'adopted'; tree: TreeId }
  | { type: 'ended'; how: 'completed' | 'abandoned'; tree: TreeId };

export type DeliveryEvent =
  | { type: 'message-proposed'; step: string; text: string }
  | { type: 'committed'; commit: RunCommit }
  | { type: 'pull-request-opened'; url: string }
  | ({ type: 'charged' } & Charge)
  | { type: 'budget-set'; usd: number; stepUsd: number }
  | { type: 'limit-reached'; resetsAt: number }
  | ({ type: 'baseline-moved' } & BaselineMove)
  /** Without a note, the run is only being proven again. */
  | { type: 'reopened'; tree: TreeId; note?: string };

export type RunEvent =
  ({ type: 'created' } & RunSpec) | StepEvent | ScopeEvent | DeliveryEvent | EvidenceEvent | CourseEvent;

/** One function for each type of a union, so that a missing handler is a type error. */
export type Handlers<Union extends { type: string }, Before extends unknown[], After extends unknown[], Result> = {
  [Type in Union['type']]: (...args: [...Before, Extract<Union, { type: Type }>, ...After]) => Result;
};
