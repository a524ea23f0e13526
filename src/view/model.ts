import type { CommandResult, Finding, StatusWord, TreeId, Verdict } from '../engine/evidence.ts';
import type { FenceStatus } from '../engine/fence-status.ts';
import type { InterruptAction, Keyword } from '../engine/keywords.ts';
import type { Argv } from '../engine/manifest.ts';
import type { Escalation } from '../engine/project-state.ts';
import type { TestSummary } from '../engine/result.ts';
import type { GateKind, Instruction } from '../engine/run.ts';
import type { Cost } from '../engine/spending.ts';
import type { DeliveryPreview, DeliveryRequest } from './finishing.ts';

// Times are epoch milliseconds. Any string may hold control characters, which the screen must escape.

export type RunSource = 'steplamp' | 'agent-pipeline' | 'claude-plugin-pnpm' | 'sherpa';
export type RunState = 'foreground' | 'dormant' | 'done' | 'halted';

export type StepStatus =
  | 'queued'
  | 'active'
  /** steplamp is running its proof, or will once no other worker is writing. */
  | 'checking'
  /** At a gate. */
  | 'waiting'
  | 'proven'
  | 'claimed'
  | 'approved'
  | 'skipped'
  | 'failed'
  /** Finished according to another plugin's files. */
  | 'reported';

export interface StepView {
  id: string;
  title: string;
  status: StepStatus;
  worker: string;
  condition?: string;
  proof: Argv[];
  /** A few words such as `red`, `round 2/3` or `2 blockers`. */
  detail?: string;
  /** It only reads and reports, as research and reviews do, so there is nothing that a command could prove. */
  isReport?: boolean;
  /** The tree has changed since it was proven or reviewed. */
  stale?: boolean;
  startedAt?: number;
  endedAt?: number;
  /** The plan's task that it belongs to. A run may have a thousand such steps. */
  task?: string;
  /** That task's title, which names its row. */
  taskTitle?: string;
  /** Whether `diff` and `rewind` can start from it. */
  hasCheckpoint?: boolean;
  cost?: Cost;
}

export interface ArtifactView {
  name: string;
  /** Absolute. */
  path: string;
  changedAt: number;
  status?: StatusWord;
  /** How many findings a review has. */
  findings?: number;
  /** The person may edit it with `e`. */
  editable?: boolean;
}

export interface ChangeView {
  path: string;
  kind: 'added' | 'modified' | 'deleted' | 'mode';
  added: number;
  removed: number;
  inScope: boolean;
}

export interface ProofView extends CommandResult {
  step: string;
  at: number;
  tree: TreeId;
  stale: boolean;
  /** Absolute. */
  logPath: string;
}

export interface VerdictView extends Verdict {
  at: number;
}

export interface Choice {
  keyword: Keyword;
  /** What it does at this gate, such as `keep them` or `three more rounds`. */
  label: string;
  note: 'required' | 'optional';
}

export interface GateView {
  id: string;
  /** A hash of what the gate shows. A decision must name it, and is refused if the gate has changed since. */
  hash: string;
  kind: GateKind;
  question: string;
  openedAt: number;
  /** The goal of the manifest that is being approved. */
  goal?: string;
  /** Warnings about what is being approved. Like the scope and the commands, they are never truncated. */
  warnings?: string[];
  /** The `details` that say why passing checks may not prove the work. */
  doubts?: string[];
  /** Lines of explanation: a failure, a recommended answer, a plan's tasks. */
  details: string[];
  /** What workers will be told from earlier runs. It is background, and no part of what is approved. */
  memories?: { id: string; author: string; text: string }[];
  scope?: { allowed: string[]; forbidden: string[]; lockfiles: string[]; fileCount?: number };
  /** The commands that approval lets run. */
  commands: Argv[];
  /** When else those commands will run. */
  extraRuns?: string[];
  /** The files that the question is about. */
  paths: string[];
  findings: Finding[];
  /** What VIEW opens. */
  subject?: DocumentRef;
  /** After a REVISE: the diff from the version before. */
  sinceLastVersion?: string;
  choices: Choice[];
}

export type EscalationView = Omit<Escalation, 'supervisor' | 'answer'>;

export interface LaneView {
  /** Names the worker in an interrupt. */
  id: string;
  role: string;
  task: string;
  action?: string;
  status: 'working' | 'asking' | 'paused' | 'silent' | 'looping' | StatusWord;
  startedAt: number;
}

/** A gate decision or an interrupt on its way to Claude. */
export interface MessageView {
  id: string;
  text: string;
  state: 'undelivered' | 'sent' | 'acknowledged';
  at: number;
}

export interface PromotionLamp {
  name: string;
  state: 'on' | 'off' | 'stale';
  why: string;
}

export interface RunSummary {
  id: string;
  source: RunSource;
  title: string;
  pipeline: string;
  state: RunState;
  /** Why it is dormant, if the person stopped it. */
  stopped?: 'parked' | 'abandoned';
  /** Such as `Step 2/3 active: Build — condition: tests green`. */
  lamp: string;
  updatedAt: number;
  /** Absent for another plugin's run. */
  cost?: Cost & { isEstimate: boolean; budgetUsd?: number };
  /** Why it cannot be opened, or runs nothing: damage, or a journal that nobody has adopted. */
  problem?: string;
}

export interface RunView extends RunSummary {
  /** It was open when steplamp started, and its workers wait until the person goes on with it. */
  awaitsResume?: boolean;
  /** It is complete, and none of its changes is committed. */
  awaitsFinish?: boolean;
  costInWords?: string;
  /** Says when a usage limit resets, while the run waits for that. */
  limit?: string;
  goal: string;
  /** Absolute. */
  dir: string;
  steps: StepView[];
  gate?: GateView;
  artifacts: ArtifactView[];
  changes: ChangeView[];
  /** What the person has told the workers and not withdrawn, oldest first. */
  instructions?: Instruction[];
  /** The latest result of each command. */
  proofs: ProofView[];
  /** The proof that is running now. */
  runningProof?: { argv: Argv; logPath: string; startedAt: number; purpose?: string };
  tests?: TestSummary;
  /** Limits on what the evidence shows, as sentences. */
  remarks?: string[];
  lanes: LaneView[];
  promotion: PromotionLamp[];
  notes: string[];
  /** Oldest first; only the latest are kept here. */
  verdicts: VerdictView[];
  verdictCounts: Record<Verdict['verdict'], number>;
}

export interface View {
  /** The checkout that this view is of. */
  root?: string;
  /** When the app has several checkouts open: the view of each, this one included, in the order of opening. */
  checkouts?: View[];
  /** `absent`: this is `steplamp watch`, and no supervisor is running. */
  guard: 'starting' | 'guarded' | 'not-guarded' | 'absent';
  /** Absent where no Claude is supervised. */
  fence?: FenceStatus;
  activity: 'working' | 'idle' | 'blocked' | 'unknown';
  /** `readOnly`: the turn was cancelled, and the person may talk to a Claude that can only read. */
  halt?: { reason: string; by: string; at: number; readOnly: boolean };
  run?: RunView;
  escalation?: EscalationView;
  /** The run's verdicts, or this session's when there is no run. Oldest first. */
  verdicts: VerdictView[];
  verdictCounts: Record<Verdict['verdict'], number>;
  messages: MessageView[];
  /** The lead is paused by an interrupt. */
  paused: boolean;
  usage?: { contextPercent?: number; costUsd: number };
  /** What steplamp itself is busy with, once that has taken a while. */
  progress?: string;
  /** A failure that stays on screen until its cause is gone. */
  problem?: string;
  /** The run is driven by another steplamp, so this one offers `watch`, or a Claude without it. */
  contested?: { runId: string; pid: number };
  /** Something that the supervisor asks the screen to open, as after VIEW typed into Claude's box. */
  reveal?: { serial: number; document: DocumentRef };
  canUndo: boolean;
}

export type DocumentRef =
  /** Rendered by its extension, and followed as it changes. */
  | { kind: 'file'; path: string; title: string }
  /** The whole run, one step of it, or the files that an open gate asks about. */
  | { kind: 'diff'; step?: string; gate?: string }
  | { kind: 'timeline' };

export interface Document {
  title: string;
  format: 'markdown' | 'yaml' | 'diff' | 'log' | 'text';
  text: string;
  /** In a diff: the files that lie outside the scope. */
  outOfScope?: string[];
  /** In a diff: the changes that no test notices, as first and last lines of the new file. */
  unnoticed?: { path: string; start: number; end: number }[];
}

/** Something that an earlier run learned. */
export interface MemoryView {
  id: string;
  kind: string;
  text: string;
  about?: string;
  author: string;
  date: string;
  run: string;
  paths: string[];
}

export type EscalationAnswer = 'once' | 'run' | 'deny';

export type Intent =
  | { kind: 'decide'; gate: string; hash: string; keyword: Keyword; note: string }
  | { kind: 'answer-escalation'; id: string; answer: EscalationAnswer; note: string }
  | { kind: 'halt' | 'release' | 'cancel-turn' | 'quit' }
  /** Without `agent` it goes to the lead. */
  | { kind: 'interrupt'; action: InterruptAction; reason: string; agent?: string }
  | { kind: 'edit'; artifact: string }
  | { kind: 'forget'; id: string }
  | { kind: 'start-run'; task: string; pipeline?: string; inWorktree?: boolean }
  | { kind: 'tell'; text: string }
  | { kind: 'withdraw'; id: string }
  | { kind: 'switch-run'; id: string }
  | { kind: 'stop-run'; id: string; how: 'park' | 'abandon' }
  | { kind: 'rewind'; step: string /** The files in the preview. */; shown: string[] }
  /** Takes back the latest rewind or revert. */
  | { kind: 'undo' }
  /** `shown` are the lines of its preview. */
  | { kind: 'deliver'; request: DeliveryRequest; shown: string[] }
  /** Compares the disk with the run's start again. Sent when the sidebar gets the focus. */
  | { kind: 'refresh' }
  | { kind: 'contested'; choice: 'watch' | 'without-run' };

export const MAY_BE_YOURS = 'changed while a command ran, so it may be yours';

export interface RewindPreview {
  /** `isUnsure`: it changed while a command ran that did not name it, so the change may be the person's. */
  files: { path: string; effect: 'restore' | 'delete' | 'recreate'; isUnsure?: boolean }[];
  conflicts: string[];
  /** Too large to have been copied, so the rewind leaves them as they are. */
  uncopied?: string[];
  steps: string[];
}

/** All that the screen knows of the supervisors. */
export interface Controller extends CheckoutController {
  /** Chooses the checkout that the view is of, and that intents go to. */
  show(root: string): void;
}

/** The supervisor of one checkout. A promise that rejects carries a message for the person. */
export interface CheckoutController {
  view(): View;
  subscribe(listener: () => void): () => void;
  /** Resolves to a few words that acknowledge the action. */
  act(intent: Intent): Promise<string>;
  /** Calls back with the document now, and whenever it changes. Returns the way to stop. */
  follow(ref: DocumentRef, listener: (document: Document | Error) => void): () => void;
  listRuns(): Promise<RunSummary[]>;
  listMemory(): Promise<MemoryView[]>;
  listPipelines(): { name: string; description: string }[];
  previewDelivery(request: DeliveryRequest): Promise<DeliveryPreview>;
  previewRewind(step: string): Promise<RewindPreview>;
}
