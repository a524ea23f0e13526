import { UNKNOWN } from './marks.ts';
import type { Concern, JudgeContext } from './ruling.ts';

export const LIMITS = {
  characters: 250_000,
  substitutions: 2000,
  nesting: 64,
  commands: 10_000,
  paths: 10_000,
  expanded: 4_000_000,
};
/** How many characters each word counts as against `LIMITS.expanded`. */
const WORD_COST = 60;

export class PastLimit extends Error {}

export interface TracedCommand {
  /** `program` is as it was typed. `name` is the same without its folder or version. */
  program: string;
  name: string;
  args: string[];
  cwd: string;
}

/** What one tool call would do, collected while the judge analyses it. */
export class Effects {
  readonly concerns: Concern[] = [];
  readonly writes = new Set<string>();
  readonly newIgnoredFiles = new Set<string>();
  /** Text and symlinks that the call puts on disk, for its later commands to find. By absolute path. */
  readonly contents = new Map<string, string>();
  readonly links = new Map<string, string>();
  /** Folders that the call fills with what it has downloaded. */
  readonly unreadFolders = new Set<string>();
  /** Files whose whole content the call writes, so that reading them shows nothing new. */
  readonly replacedFiles = new Set<string>();
  /** What the call's git commands have changed so far. `remotes` is keyed by folder and name. */
  readonly git = {
    checkedOut: new Map<string, string>(),
    newBranches: new Set<string>(),
    renamedTo: new Set<string>(),
    remotes: new Map<string, string>(),
    worktrees: new Set<string>(),
  };
  /** One objection for each secret that the call reads. They apply only if a secret is then shown, saved or sent. */
  readonly secretSources: Concern[] = [];
  /** The advice to put in the denial if the current command writes outside the scope. */
  advice: string | undefined;
  /** After `set -x`, the shell prints every value that it handles. */
  isTracing = false;
  /** If set, every command that the analysis reaches is appended to it. */
  traced: TracedCommand[] | undefined;
  /** The call copies or unpacks a folder, so a file that is absent now may exist later in the call. */
  fillsFolders = false;
  mayWrite = false;
  /** Counts writes to temp files and ignored output. */
  harmlessWrites = 0;
  private commands = 0;
  private expanded = 0;
  /** How many more folder entries may be read to expand this call's glob patterns. */
  entriesLeft = 3000;
  /** What `pgrep`, or `grep` after `ps`, has looked for: the likely targets of a later `kill`. */
  searchedProcesses: string[] | undefined;
  private hasMetHugeScript = false;
  private paths = 0;
  private nesting = 0;
  /** True while a project's rule covers the command that is being read. The built-in classes are then not noted. */
  private isOverruled = false;

  constructor(readonly context: JudgeContext) {}

  note(concern: Concern): void {
    if (concern.verdict || !this.isOverruled) this.concerns.push(concern);
  }

  highRisk(rule: string, reason: string): void {
    this.note({ rule, class: 'high_risk', reason });
  }

  external(rule: string, reason: string): void {
    this.note({ rule, class: 'external_facing', reason });
  }

  /**
   * Records a secret that the call reads, without objecting yet. Returns the mark (see marks.ts) that stands for it.
   */
  fetchSecret(source: Concern, mark: string): string {
    if (this.isOverruled) return UNKNOWN;
    this.secretSources.push(source);
    return mark;
  }

  exposeSecrets(): void {
    // Newest first: the latest secret is most likely the exposed one, and the first objection gives the verdict's
    // reason.
    for (const source of new Set(this.secretSources.slice(-10).reverse())) this.note(source);
  }

  /** Marks the external action that was just recorded as routine (a push or a comment), with its branch or thread. */
  markRoutine(target: string): void {
    const last = this.concerns.at(-1);
    if (last?.class === 'external_facing' && /^(?:git\.push$|forge\.|mcp\.changes)/.test(last.rule))
      last.target ??= target;
  }

  withAdvice(advice: string, inspect: () => void): void {
    const before = this.advice;
    this.advice = advice;
    inspect();
    this.advice = before;
  }

  overruledBy<T>(concern: Concern | undefined, inspect: () => T): T {
    if (!concern) return inspect();
    const before = this.isOverruled;
    this.concerns.push(concern);
    this.isOverruled ||= !concern.onlyTightens;
    try {
      return inspect();
    } finally {
      this.isOverruled = before;
    }
  }

  /**
   * Analyses a project's script. One that exceeds the size limits counts as an unknown program and is not refused,
   * since Claude could do nothing about its size.
   */
  withinScriptLimits<T>(inspect: () => T): T | undefined {
    const { commands, paths, expanded } = this;
    try {
      return this.hasMetHugeScript ? undefined : inspect();
    } catch (error) {
      if (!(error instanceof PastLimit)) throw error;
      Object.assign(this, { commands, paths, expanded, hasMetHugeScript: true });
      return undefined;
    }
  }

  countCommand(): void {
    if (++this.commands > LIMITS.commands) throw new PastLimit(`over ${LIMITS.commands} commands long`);
  }

  /** Counts expanded text against the limit. Loops and variables can make it far longer than the command itself. */
  countText(characters: number, words = 1): void {
    this.expanded += characters + words * WORD_COST;
    if (this.expanded > LIMITS.expanded) throw new PastLimit('too long once its loops and variables are expanded');
  }

  countPath(path: string): void {
    this.countText(path.length * 4);
    if (++this.paths > LIMITS.paths) throw new PastLimit(`over ${LIMITS.paths} paths long`);
  }

  nested<T>(inspect: () => T): T {
    if (this.nesting >= LIMITS.nesting) throw nestedTooDeep();
    this.nesting++;
    try {
      return inspect();
    } finally {
      this.nesting--;
    }
  }
}

export function nestedTooDeep(): PastLimit {
  return new PastLimit(`nested over ${LIMITS.nesting} deep`);
}

export function withinSize(text: string): string {
  if (text.length > LIMITS.characters) throw new PastLimit(`over ${LIMITS.characters} characters long`);
  return text;
}
