import { tmpdir } from 'node:os';
import { posix } from 'node:path';
import { parse, type SyntaxNode } from 'unbash';
import { isWithin } from '../../engine/paths.ts';
import { type Effects, LIMITS, nestedTooDeep, PastLimit, withinSize } from '../effects.ts';
import {
  ENVIRONMENT,
  holdsFetchedSecret,
  holdsSecret,
  isKnown,
  replaceMarks,
  reworked,
  SECRET,
  SETTINGS,
  SPLIT,
  UNKNOWN,
  UNREAD,
} from '../marks.ts';
import { entryAt, followLinks, readText } from '../paths/disk.ts';
import { isToolCache } from '../paths/ignored.ts';
import { noteRead, streamSecrets } from '../paths/reads.ts';
import type { WriteKind } from '../paths/write-kind.ts';
import { noteWrite } from '../paths/writes.ts';
import { isSecretName } from '../secrets/variable-names.ts';

/** One program as it would be started. `stdin` is undefined when nothing is fed to it. */
export interface Call {
  /** Without its folder or version: `python` for `.venv/bin/python3.12`. */
  name: string;
  args: string[];
  stdin: string | undefined;
  shell: Shell;
}

/** Notes what a program would do, and returns what it would print if that is known. */
export type Program = ((call: Call) => string | undefined) | ((call: Call) => void);

/**
 * The functions that evaluate syntax. They are passed in, since they use `Shell` and importing them would be a cycle.
 */
interface Evaluator {
  walk(shell: Shell, node: SyntaxNode, stdin: string | undefined): string;
  invoke(shell: Shell, argv: string[], stdin: string | undefined): string;
}

/** Refuses extreme nesting before the parser, which is slow on it. The counts are rough, so the limits are generous. */
function refuseDeepNesting(source: string): void {
  let [depth, count] = [0, 0];
  for (const [token] of source.matchAll(/[$<>]\(|\$\{|<<|[)}]/g)) {
    if (token !== '<<') depth = Math.max(0, depth + (token.length === 2 ? 1 : -1));
    if (depth > LIMITS.nesting * 2) throw nestedTooDeep();
    if ((token === '<<' || token === '$(') && ++count > LIMITS.substitutions) {
      throw new PastLimit(`made of over ${LIMITS.substitutions} substitutions and heredocs`);
    }
  }
}

/** The state of a simulated shell, which analyses commands without running them. */
export class Shell {
  variables = new Map<string, string>();
  functions = new Map<string, SyntaxNode>();
  /** `$0` and the arguments. Undefined where they are not known. */
  parameters: string[] | undefined;
  /** The scripts and functions that are being followed now, so that recursion ends. */
  active: readonly string[] = [];
  /** Inside one of the project's own scripts, where unknown paths and reads of credentials pass. */
  isInScript = false;
  /**
   * Claude added `--fix` or the like to a project script, so the exemption for the project's own formatter does not
   * apply.
   */
  isMadeToRewrite = false;
  /** In a container or on another machine, whose paths are not ours. */
  isElsewhere = false;

  constructor(
    readonly effects: Effects,
    public cwd: string,
    private readonly evaluator: Evaluator,
  ) {}

  fork(changes: Partial<Shell> = {}): Shell {
    this.effects.countText(4 * (this.variables.size + this.functions.size));
    const copies = { variables: new Map(this.variables), functions: new Map(this.functions) };
    return Object.assign(new Shell(this.effects, this.cwd, this.evaluator), this, copies, changes);
  }

  run(argv: string[], stdin?: string): string {
    for (const arg of argv) this.effects.countText(arg.length);
    return this.effects.nested(() => this.evaluator.invoke(this, argv, stdin));
  }

  runNode(node: SyntaxNode, stdin?: string): string {
    return this.effects.nested(() => this.evaluator.walk(this, node, stdin));
  }

  runText(source: string, stdin?: string): string {
    if (source.trimStart().startsWith(UNREAD)) this.noteUnreadCode();
    this.effects.countText(source.length);
    refuseDeepNesting(source);
    return this.runNode(parse(source.replaceAll(SPLIT, ' ')), stdin);
  }

  /** Follows a script, a package script or a make recipe. `id` names it. */
  runScript(id: string, source: string): string {
    if (this.active.includes(id)) return UNKNOWN;
    const { active, isInScript } = this;
    Object.assign(this, { active: [...active, id], isInScript: true });
    const output = this.effects.withinScriptLimits(() => this.runText(source));
    Object.assign(this, { active, isInScript });
    return output ?? UNKNOWN;
  }

  lookUp(name: string): string | undefined {
    const { home, root } = this.effects.context;
    if (/^\d+$/.test(name)) return this.parameters ? (this.parameters[Number(name)] ?? '') : undefined;
    if (name === '@' || name === '*') return this.parameters?.slice(1).join(SPLIT);
    const assigned = this.variables.get(name);
    if (assigned !== undefined) return assigned;
    if (name === 'HOME') return home;
    if (name === 'PWD') return this.cwd;
    if (name === 'TMPDIR') return tmpdir();
    if (name === 'CLAUDE_PROJECT_DIR') return root;
    if (name === 'BASH_SOURCE') return this.parameters?.[0];
    // `kill $PPID` would signal Claude, so it is treated as a signal to steplamp itself.
    if (name === 'PPID') return String(process.pid);
    return isSecretName(name) ? SECRET : undefined;
  }

  /** What `env` would print. */
  environment(): string {
    const assigned = [...this.variables.values()].filter(holdsFetchedSecret).map((value) => `\nKEY=${reworked(value)}`);
    if (!this.isElsewhere) return ENVIRONMENT + assigned.join('');
    const reason =
      "Shows a service's environment, with the credentials in it. Ask for one harmless variable by its full name, or list only the names with cut -d= -f1.";
    return this.effects.fetchSecret({ rule: 'secret.environment', class: 'high_risk', reason }, SETTINGS);
  }

  /** Makes a path absolute. `..` stays in it, since where that leads depends on symlinks. */
  resolve(path: string): string {
    const isRooted = path.startsWith('/') || !isKnown(path.charAt(0));
    const full = isRooted ? `/${path}`.replace('//', '/') : `${this.cwd}/${path}`;
    return isKnown(full) || !full.includes('..') ? full : `/${UNKNOWN}`;
  }

  folderAt(path: string): string {
    return posix.resolve(this.resolve(path));
  }

  write(path: string, kind: WriteKind = 'content'): void {
    if (path === '' || path === '-') return;
    const full = this.resolve(path);
    this.effects.fillsFolders ||= kind === 'into';
    if (this.isElsewhere && kind === 'remove-tree' && /^\/(?!tmp\/)/.test(path) && !isToolCache(path)) {
      this.effects.highRisk(
        'files.elsewhere',
        `Deletes ${replaceMarks(path, '*')} in a container or on another machine.`,
      );
    }
    if (this.isElsewhere || (this.isInScript && !isKnown(full))) this.effects.mayWrite = true;
    else noteWrite(this.effects, full, kind);
  }

  /** Writes a file and remembers the text, in case a later command runs it. */
  save(path: string, text: string, replaces = false): void {
    if (path === '/dev/null') return;
    this.write(path);
    this.noteShown(text);
    const full = this.folderAt(path);
    // A file filled with literal text holds no existing credentials. One filled with a program's output may.
    const isNew = !this.effects.fillsFolders && !entryAt(full);
    if ((replaces || isNew) && isKnown(text.charAt(0))) this.noteReplaced(path);
    this.effects.contents.set(full, withinSize((this.effects.contents.get(full) ?? '') + text));
  }

  noteReplaced(path: string): void {
    if (!this.isElsewhere) this.effects.replacedFiles.add(followLinks(this.resolve(path), this.effects.links));
  }

  /** Notes that an archive or a clone fills a folder, and remembers if it was downloaded. */
  unpack(folder: string, source: string): void {
    this.write(folder, 'into');
    if (source.includes(UNREAD) && !this.isElsewhere) this.effects.unreadFolders.add(this.folderAt(folder));
  }

  /** Notes the read, and returns the text if it is code that may be run next. */
  read(path: string): string {
    if (path === '' || path === '-') return UNKNOWN;
    if (!this.isInScript) noteRead(this.effects, this.resolve(path));
    return this.codeIn(path);
  }

  /** As `read`, for a program that only prints the file: reading credentials does no harm until they are shown. */
  stream(path: string): string {
    if (path === '' || path === '-') return UNKNOWN;
    return (!this.isInScript && streamSecrets(this.effects, this.resolve(path))) || this.codeIn(path);
  }

  private codeIn(path: string): string {
    const isCode =
      /\.(?:sh|bash|sql)$/.test(path) || this.effects.contents.has(this.folderAt(path)) || this.isUnpacked(path);
    return (isCode ? this.textOf(path) : undefined) ?? UNKNOWN;
  }

  textOf(path: string): string | undefined {
    if (this.isElsewhere) return undefined;
    const written = this.effects.contents.get(this.folderAt(path));
    return written ?? (this.isUnpacked(path) ? UNREAD : readText(followLinks(this.resolve(path))));
  }

  /** A file that is not there yet, in a folder that a download fills, is taken to come from it. */
  private isUnpacked(path: string): boolean {
    const { unreadFolders } = this.effects;
    if (unreadFolders.size === 0) return false;
    this.effects.countText(0, unreadFolders.size);
    const full = this.folderAt(path);
    return [...unreadFolders].some((folder) => isWithin(full, folder)) && !entryAt(full);
  }

  /** For text that reaches the model or a file. */
  noteShown(text: string): void {
    if (holdsFetchedSecret(text)) this.effects.exposeSecrets();
    if (this.isInScript || !holdsSecret(text) || holdsFetchedSecret(text)) return;
    const reason = 'Shows credentials from the environment. To see whether one is set, use test -n "$NAME".';
    this.effects.highRisk('secret.environment', reason);
  }

  noteUnreadCode(): void {
    this.effects.mayWrite = true;
    this.effects.highRisk(
      'remote.code',
      'Runs downloaded or hidden code that nobody has read. Save it and read it first.',
    );
  }
}
