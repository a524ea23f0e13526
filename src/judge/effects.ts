import type { Concern, JudgeContext } from './ruling.ts';

export const LIMITS = {
  characters: 250_000,
  substitutions: 2000,
  nesting: 64,
  commands: 10_000,
  paths: 10_000,
  expanded: 4_000_000,
};
/** What handling one word costs, in characters. */
const WORD_COST = 60;

export class PastLimit extends Error {}

/** What one call would do, gathered while it is read. */
export class Effects {
  readonly concerns: Concern[] = [];
  readonly writes = new Set<string>();
  readonly newIgnoredFiles = new Set<string>();
  /** Text and symlinks that the call puts on disk, for its later commands to find. By absolute path. */
  readonly contents = new Map<string, string>();
  readonly links = new Map<string, string>();
  /** Folders that the call fills with what it has downloaded. */
  readonly unreadFolders = new Set<string>();
  mayWrite = false;
  /** Counts writes to temp files and ignored output. */
  harmlessWrites = 0;
  private commands = 0;
  private expanded = 0;
  /** How much more of the disk this call's patterns may look through. */
  entriesLeft = 3000;
  /** What `pgrep`, or `grep` after `ps`, has looked for: the likely targets of a later `kill`. */
  soughtProcesses: string[] | undefined;
  private hasMetHugeScript = false;
  private paths = 0;
  private nesting = 0;
  /** While a project rule speaks for a command, the built-in classes stay out of it. */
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

  /** The agent cannot shorten a script of the project, so one that is past the limits counts as an unknown program. */
  onOwnBudget<T>(inspect: () => T): T | undefined {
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

  /** Loops and variables multiply a command, so its own length does not bound the work. */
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
