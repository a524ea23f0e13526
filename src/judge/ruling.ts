import type { ActionClass, VerdictWord } from '../engine/evidence.ts';
import type { Scope } from '../engine/scope.ts';

export interface ToolCall {
  tool: string;
  input: Record<string, unknown>;
  cwd: string;
}

export interface JudgeContext {
  root: string;
  /** The user's home folder. */
  home: string;
  /** steplamp's state. None of it may be written, and only the project's own part may be read. */
  protectedDirs: string[];
  /** Further folders that the person gave Claude to work in. A manifest has to name them as `target_repos`. */
  addedDirs?: string[];
  /** Where Claude Code's settings put its plans and memory. `*` stands for one name. */
  notesDirs?: string[];
  /** Present under an approved manifest. */
  scope?: Scope;
  /** The checked-out branch, used if git's HEAD file cannot be read. */
  branch?: string;
  /** The ignored files that Claude's own commands made. Only `recordMadeFiles` adds to it. */
  madeFiles?: Set<string>;
  /** The step's own limit on writes, by project-relative path. `.git` stands for git's index and history. */
  limit?: { mayWrite(path: string): boolean; why: string };
  rules?: ProjectRules;
}

export interface ProjectRules {
  /** `fromRoot` turns a path that is relative to the command's folder into one from the project's root. */
  forCommand(argv: readonly string[], fromRoot: (path: string) => string): Concern | undefined;
  forTool(tool: string): Concern | undefined;
  /** Tries the patterns of action-classification.yaml. `atStart` counts only a match that begins the text. */
  classify?(tool: string, text: string, atStart: boolean): Concern | undefined;
}

export interface Ruling {
  class: ActionClass;
  /** `review` sends the call to the model judge. */
  verdict: VerdictWord | 'review';
  /** A denial says what to do instead. */
  reason: string;
  rule?: string;
  /** The whole command, path or URL, not redacted. */
  action: string;
  /** Known writes, relative to the root, with symlinks followed. Temp files and ignored output are left out. */
  writes: string[];
  /** Git-ignored files that the call would create, relative to the root. */
  newIgnoredFiles: string[];
  /** The call could change the tree, as any unknown program can. */
  mayWrite: boolean;
  /**
   * Set if the call needs a review only because of ordinary pushes or comments: the branch or pull request of each.
   * Once the model judge has allowed a target, it is not asked about it again.
   */
  routineTargets?: string[];
  /** A file tool whose target the approved scope covers. */
  withinScope: boolean;
}

/** One objection to a call. */
export interface Concern {
  rule: string;
  class: ActionClass;
  reason: string;
  /** The branch or pull request that a routine action is aimed at. */
  target?: string;
  /** A fixed verdict, which applies whatever the class. Project rules cannot relax it. */
  verdict?: 'block' | 'revise' | 'escalate';
  /** True for an untrusted project rule, which applies in addition to the built-in rules instead of replacing them. */
  onlyTightens?: boolean;
}
