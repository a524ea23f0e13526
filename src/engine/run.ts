import type {
  CommandResult,
  Comparison,
  Criterion,
  Edit,
  Finding,
  PolicyResult,
  StatusWord,
  TreeId,
  Verdict,
} from './evidence.ts';
import type { Keyword } from './keywords.ts';
import type { Argv, Manifest } from './manifest.ts';
import type { StepSpec, Task } from './pipeline.ts';
import type { Spending } from './spending.ts';
import type { Actor } from './stamp.ts';

export const LEAD = 'lead';
export const STEPLAMP = 'steplamp';

/** The structured fields that an agent sends to end its step. Its free text goes to a Markdown file, the artifact. */
export interface Report {
  status: StatusWord;
  summary: string;
  findings?: Finding[];
  criteria?: Criterion[];
  tasks?: Task[];
  securityAudit?: boolean;
  /** Questions that the code answered, in a refinement. */
  settled?: { question: string; answer: string }[];
  question?: { text: string; recommended: string };
  /** The options that a `choice` puts to the person, one line each. */
  options?: string[];
  /** Why the task is small and clear enough to skip the steps marked `when: not-small`. */
  smallTask?: string;
  /** The drafter's guesses at what earlier runs may have said about the work. Memory is searched with them. */
  recall?: string[];
  /** The fields of the manifest that a planner changed along with its plan. */
  manifestChanges?: string[];
  decision?: 'PROMOTE' | 'BLOCK' | 'REPLAN';
  /** A hash of the artifact as it was written, used to notice a later edit. */
  digest?: string;
  /** The artifact's original text, if a secret is masked in the saved file. Later workers are given this text. */
  unmasked?: string;
}

export type Phase =
  | 'queued'
  | 'working'
  /** The work is handed in, and steplamp's own check is due. */
  | 'checking'
  /** It failed. The run is sent back once the steps that run in parallel with it have finished. */
  | 'rejected'
  | 'gated'
  | 'ended';

/** `omitted` steps did not apply to this run, and are not shown. */
export type Outcome = 'proven' | 'claimed' | 'approved' | 'skipped' | 'failed' | 'omitted';

export interface Step extends StepSpec {
  phase: Phase;
  outcome?: Outcome;
  /** Grows each time that the work starts over, so that a late result for an earlier try is refused. */
  attempt: number;
  /** In a run from format 1: the id of the agent that last had it, to which pauses and messages were addressed. */
  agentId?: string;
  failures: number;
  /** How often later steps have sent the run back to this one. */
  returns: number;
  /** What its worker must hear: failures, findings and a person's notes. */
  feedback: string[];
  result?: Report;
  /** steplamp handed it in when a turn ended, and its worker never said that it was finished. */
  isUnclaimed?: boolean;
  policy?: PolicyResult[];
  commitId?: string;
  /** For a step whose gate allows publishing: the tree that was proven, which is the only one that may be published. */
  releaseTree?: TreeId;
  /** The result of each of its commands, when it was last checked. */
  proofs?: ProofRecord[];
  /** How its work ended, while it waits at its gate. */
  outcomeAtGate?: Outcome;
  /** A person agreed that its commit may hold other people's changes. */
  mayCommitForeign?: boolean;
  startTree?: TreeId;
  endTree?: TreeId;
  /** The tree that its evidence is about. */
  tree?: TreeId;
  startedAt?: number;
  endedAt?: number;
}

export type GateKind =
  | 'step'
  /** The steps of a chain that Claude proposed. */
  | 'chain'
  /** Commands that nobody has approved yet. */
  | 'commands'
  /** A proof that the judge would stop. */
  | 'risk'
  /** A check that cannot run. */
  | 'check'
  /** The only failing tests are those that failed at the start. */
  | 'old-failures'
  | 'manifest-changed'
  | 'takeover'
  | 'drift'
  | 'widen'
  | 'closing'
  | 'commit'
  | 'question'
  | 'budget'
  | 'repository';

export interface GateSpec {
  kind: GateKind;
  question: string;
  /** The steps that wait for the decision. */
  steps: string[];
  details?: string[];
  /** The commands that approval allows to run. */
  commands?: Argv[];
  paths?: string[];
  /** Approval covers the manifest. */
  approvesManifest?: boolean;
  recommended?: string;
  tree?: TreeId;
  /** Digests of the risks that the judge found in `commands`. Approving accepts only these, not risks found later. */
  risks?: string[];
  /** The doubts about the evidence that the person accepts by approving this gate. */
  doubts?: string[];
  /** The check that cannot run. */
  check?: Argv;
}

export interface Gate extends GateSpec {
  id: string;
  hash: string;
  openedAt: number;
}

export interface Decision {
  gate: string;
  kind: GateKind;
  question: string;
  recommended?: string;
  /** The files that the gate asked about. */
  paths?: string[];
  keyword: Keyword;
  note: string;
  by: Actor;
  via: 'key' | 'typed' | 'cli' | 'directive';
  at: number;
  delivered: boolean;
}

/** Something that the person said during the run, word for word. It outranks the manifest and the plan. */
export interface Instruction {
  id: string;
  text: string;
  at: number;
  /** The title of the step whose worker it was typed to. */
  to?: string;
  /** True once a worker that had received it has handed in a step. */
  isHeard?: boolean;
  isWithdrawn?: boolean;
}

/** `value` is absent while the file does not parse. */
export interface ManifestFile {
  text: string;
  value?: Manifest;
  problem?: string;
}

export interface ProofRecord extends CommandResult {
  step: string;
  tree: TreeId;
  /** The log's name, in the run's `proofs/` folder. */
  log: string;
  startedAt?: number;
  /** It ran earlier, on the same files. */
  isReused?: boolean;
  /** Its step was rewound. It is still evidence about its own tree, but no longer the latest word on the work. */
  isRewound?: boolean;
}

export interface PackRules {
  name: string;
  initialize?: string;
  styleRules?: string;
  architectureRules?: string;
  statePath?: string;
}

/** A commit that steplamp made. `step` is absent for one made by `finish`. */
export interface RunCommit {
  id: string;
  branch?: string;
  step?: string;
  message: string;
  paths: string[];
  isMerge?: boolean;
}

/** Changes that came from elsewhere, as in a pull, stop counting as the run's. */
export interface BaselineMove {
  /** Each tree that changes are measured against, and the same tree with those changes in it. */
  trees: Record<TreeId, TreeId>;
  tree: TreeId;
  branch?: string;
  head?: string;
  /** The commit that they came from, if merging it left conflicts for the builder. */
  merging?: string;
}

export interface RunSpec {
  id: string;
  title: string;
  goal: string;
  /** The person's own prompt, where Claude started the run and worded the goal. */
  request?: string;
  pipeline: string;
  /** The drafter may propose another pipeline. */
  openPipeline?: boolean;
  steps: StepSpec[];
  taskSteps: StepSpec[];
  tree: TreeId;
  branch?: string;
  /** The commit that was checked out when the run began, or when its baseline last moved. */
  head?: string;
  /** The branch to make for the first commit, where the run began on the default branch or on none. */
  newBranch?: string;
  budgetUsd?: number;
  /** The project's own policy checks. */
  policyCommands: Argv[];
  packReviewers: string[];
  pack?: PackRules;
  refineRounds: number;
}

export interface Run extends Omit<RunSpec, 'steps'> {
  steps: Step[];
  updatedAt: number;
  /** `tree` is the latest that steplamp has recorded; changes are counted from `baseline`. */
  baseline: TreeId;
  /** The trees whose tests count as approved: the tree at approval, and each one on which tests were seen red. */
  pins: TreeId[];
  manifest?: ManifestFile;
  /** The manifest that a person last approved. `turnedDown` is the artifact that the latest REVISE rejected. */
  approvedManifest?: ManifestFile;
  turnedDown?: { artifact: string; text: string };
  /** The drafter's latest `recall`. It outlasts a change of pipeline, and a later draft that gives none. */
  recallGuesses?: string[];
  /** The file that `--manifest` named, as it was last read. */
  manifestSource?: { path: string; text: string };
  approvedCommands: Argv[];
  /** Paths that a person added to the scope, by keeping a change or by granting a request. */
  amendments: string[];
  /** The amendments that Claude asked for and may write, each with the step that asked. */
  grants: { path: string; step?: string }[];
  /** Tests and scripts that Claude had already changed when a new baseline was taken. They stay in doubt. */
  weakenedEarlier: string[];
  /** The pins that a new baseline replaced. They still have the original versions of those files. */
  earlierPins: TreeId[];
  /** The files and the commit when the run began. They differ by the person's own uncommitted edits. */
  start?: { tree: TreeId; commit?: string };
  /** The commit messages that workers have written and that no commit has used yet. */
  messages: { step: string; text: string }[];
  commits: RunCommit[];
  /** The second parent of the next commit, which concludes a merge that had conflicts. */
  merging?: string;
  pullRequest?: string;
  cost: Spending;
  /** The amount that APPROVE adds at the budget gate, which is the budget that the person first set. */
  budgetStepUsd?: number;
  /** When the usage limit that last stopped a worker resets. */
  limitResetsAt?: number;
  reopenings: { note: string; at: number }[];
  tasks: Task[];
  gates: Gate[];
  gatesOpened: number;
  decisions: Decision[];
  /** The latest result of each command. */
  proofs: (ProofRecord & { at: number })[];
  /** The result of each check before any work began. */
  startResults?: ProofRecord[];
  /** A copy of `startResults` that survives an edit to the checks, so that unchanged checks need not run again. */
  lastStartResults?: ProofRecord[];
  /** When the tests were first pinned, or the baseline last taken. */
  pinnedAt?: number;
  /** When steplamp's own commands ran, as start and end. What changed then is their output. */
  proofTimes: [number, number][];
  comparison?: Comparison;
  acceptedDoubts: string[];
  /** A person accepted that these commands fail, as long as no test fails that passed at the start. */
  acceptedFailures: Argv[];
  flaky: string[];
  /** What Claude added to the manifest before its first approval. */
  draftAdditions: { paths: string[]; reason: string }[];
  /** Files that changed while a proof ran. */
  proofOutputs: string[];
  /** What Claude's calls changed, oldest first. */
  edits: (Edit & {
    step: string /** The paths that its call named. The others only changed while it ran. */;
    known?: string[];
  })[];
  /** Files that a call of Claude's is known to have written. */
  knownWrites: string[];
  /** Changes outside a step's own paths that appeared while its worker's shell command ran. */
  strays: (Edit & { step: string })[];
  undo?: Undo;
  refinement: { rounds: number; selfResolved: number; humanResolved: number };
  promotedAt?: TreeId;
  /** A person accepted this tree at the closing gate. */
  acceptedTree?: TreeId;
  /** The tree that it ended on. */
  finishedTree?: TreeId;
  /** The tree after each consecutive turn that ended with the step still unfinished. */
  stalls: TreeId[];
  notes: string[];
  instructions: Instruction[];
  verdicts: (Verdict & { at: number })[];
  verdictCounts: Record<Verdict['verdict'], number>;
  /** Calls that the model judge blocked or a person denied. */
  refusedCalls: number;
  /** Actions that a person allowed for the whole run, as digests. */
  allowedActions: string[];
  directive?: { path: string; hash: string };
  /** The lead's conversation. */
  session?: { id: string; transcript: string };
  /** A supervised agent has worked on it, so `edits` says who wrote what. */
  isSupervised?: boolean;
  planOnly?: boolean;
  parked?: boolean;
  ended?: 'completed' | 'abandoned';
}

/** What `steplamp undo` needs to reverse the latest rewind or revert. */
interface Undo {
  edit: Edit;
  /** Only for a rewind: the run's state before it. `editsLeft` counts the edits that the rewind kept. */
  before?: Pointer;
  editsLeft?: number;
  /** The undo record of the previous rewind or revert. */
  earlier?: Undo;
}

/** The state that a rewind saves, so that undo can restore it. */
export type Pointer = Ending & Pick<Run, 'steps' | 'tasks' | 'edits' | 'pins'>;

/** What a run concluded from its evidence. */
export type Ending = Pick<
  Run,
  'promotedAt' | 'ended' | 'finishedTree' | 'acceptedTree' | 'comparison' | 'acceptedDoubts'
>;
