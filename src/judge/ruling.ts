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
  /** The branch that is checked out, for where git's HEAD file cannot be read. */
  branch?: string;
  /** The ignored files that Claude's own commands made. Only `recordMadeFiles` adds to it. */
  madeFiles?: Set<string>;
  /** A further limit on writes, by project-relative path. Git's index and history are asked about as `.git`. */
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
   * Set where all that needs a review is an ordinary push or a comment: the branch or pull request of each. One that
   * was allowed need not be reviewed again.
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
  /** Set where the class does not decide. Project rules cannot relax such a concern. */
  verdict?: 'block' | 'revise' | 'escalate';
  /** A project's rule that is not trusted counts beside the built-in rules, not in their place. */
  onlyTightens?: boolean;
}
