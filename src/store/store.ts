import { existsSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import type { RunCommand } from '../engine/commands.ts';
import { decide } from '../engine/decide.ts';
import { Refusal } from '../engine/errors.ts';
import type { RunEvent } from '../engine/events.ts';
import {
  decideProject,
  EMPTY_PROJECT,
  type ProjectCommand,
  type ProjectEvent,
  type ProjectState,
  reduceProject,
} from '../engine/project-state.ts';
import { reduce } from '../engine/reduce.ts';
import { reducerForReplay } from '../engine/replay.ts';
import type { Run } from '../engine/run.ts';
import type { Actor } from '../engine/stamp.ts';
import { listSome } from '../engine/text.ts';
import { searchForSecrets } from '../judge/known-secrets.ts';
import { checkoutAt, mainTopOf, worktreeTopOf } from './checkout.ts';
import { learnProjectSecrets } from './env-notes.ts';
import { namesIn } from './files.ts';
import { gatherRuns } from './gather-runs.ts';
import { Journal } from './journal/journal.ts';
import { loadSigningKey, type SigningKey } from './journal/signing-key.ts';
import { findProject, type Project, prepareRunsDir, projectAt, projectJournalName } from './project.ts';
import { worktreeOfRun } from './run-worktree.ts';
import { userStateDir } from './user-state.ts';

export type RunJournal = Journal<Run | undefined, RunEvent>;

type ProjectJournal = Journal<ProjectState, ProjectEvent>;

const JOURNAL_NAME = 'journal.jsonl';
export const HOW_TO_START = 'Start one with: steplamp run TASK, or steplamp new';

/**
 * A project's journals, as one checkout sees them. All checkouts of a repository share the runs and the halt. Each has
 * its own foreground run, messages and held calls.
 */
export class Store {
  readonly project: Project;
  readonly stateDir: string;
  /** The journals behind `state()`, as names in `project.runsDir`. */
  readonly stateFiles: string[];
  private readonly key: SigningKey;
  private readonly ownJournal: ProjectJournal;
  private readonly mainJournal: ProjectJournal;
  private readonly runJournals = new Map<string, RunJournal>();
  private readonly writeListeners: (() => void)[] = [];
  private readonly others = new Map<string, Store>();
  private readonly maskedRoots = new Set<string>();

  constructor(
    place: string | Project,
    readonly env: NodeJS.ProcessEnv = process.env,
  ) {
    this.project = typeof place === 'string' ? gatherRuns(findProject(place, env)) : place;
    // A worktree has few of the ignored files, but a person may well paste a value from the main checkout's.
    this.maskSecretsIn([this.project.root, this.project.mainRoot]);
    this.stateDir = userStateDir(env);
    this.key = loadSigningKey(this.stateDir);
    const [main, own] = [projectJournalName(), projectJournalName(this.worktree)];
    const open = (name: string): ProjectJournal =>
      new Journal(join(this.project.runsDir, name), { initial: EMPTY_PROJECT, reduce: reduceProject }, this.key);
    this.stateFiles = [...new Set([main, own])];
    this.mainJournal = open(main);
    this.ownJournal = own === main ? this.mainJournal : open(own);
  }

  /** Git's name for this checkout, if it is a linked worktree. */
  get worktree(): string | undefined {
    return this.project.checkout?.worktree;
  }

  /** Has the values in the `.env` files of these folders masked. Paths are absolute, or from the root. */
  maskSecretsIn(folders: string[]): void {
    for (const root of folders.map((folder) => resolve(this.project.root, folder))) {
      if (!this.maskedRoots.has(root)) learnProjectSecrets(this.project, this.env, root);
      this.maskedRoots.add(root);
    }
  }

  /** After `maskInHurry`, await this before taking in text from a person or a model. */
  async searchForSecrets(): Promise<void> {
    for (const root of this.maskedRoots) await searchForSecrets(root);
  }

  /** The project's state, without the messages and escalations of a journal that another user signed. */
  state(): ProjectState {
    const { ownJournal, mainJournal } = this;
    const read = ownJournal.read();
    const state = ownJournal.isForeign ? reduceProject(read, { type: 'adopt' }, { actor: 'steplamp', at: 0 }) : read;
    const halt = mainJournal === ownJournal ? undefined : mainJournal.read().halt;
    return halt ? { ...state, halt } : state;
  }

  /** Calls back whenever this store adds to a journal. Other processes' writes show only on disk. */
  onWrite(listener: () => void): void {
    this.writeListeners.push(listener);
  }

  issue(actor: Actor, command: ProjectCommand): ProjectState {
    prepareRunsDir(this.project);
    const journal = this.journalFor(command);
    journal.commit(actor, (state, stamp) => {
      const events = this.announced(decideProject(state, command, stamp));
      return events.length > 0 && journal.isForeign ? [{ type: 'adopt' }, ...events] : events;
    });
    return this.state();
  }

  /** Called before the events are written. That is safe because listeners read only in a later tick. */
  private announced<Event>(events: Event[]): Event[] {
    if (events.length > 0) for (const listener of this.writeListeners) listener();
    return events;
  }

  private journalFor(command: ProjectCommand): ProjectJournal {
    if (command.type === 'foreground' && command.run !== undefined) return this.storeOfRun(command.run).ownJournal;
    // Halts go in the shared journal. A worktree's own journal has one only from before its runs were moved to the
    // shared folder, and it must be released there.
    const isShared = command.type === 'halt' || (command.type === 'release' && !this.ownJournal.read().halt);
    return isShared ? this.mainJournal : this.ownJournal;
  }

  /** The store of the checkout that a run works in. That may be gone: see `refuseIfCheckoutGone`. */
  storeOfRun(id: string): Store {
    const { name, root } = worktreeOfRun(this.runDir(id)) ?? {};
    return this.storeOfCheckout(name, root);
  }

  /** The store of every checkout that git knows and in which steplamp has been used, the main one first. */
  allStores(): Store[] {
    const names = namesIn(this.project.runsDir).flatMap((name) => /^project\.(.+)\.jsonl$/.exec(name)?.[1] ?? []);
    const known = this.project.checkout ? namesIn(join(this.project.checkout.commonDir, 'worktrees')) : [];
    return [undefined, ...names.filter((name) => known.includes(name))].map((name) => this.storeOfCheckout(name));
  }

  private storeOfCheckout(worktree: string | undefined, lastRoot?: string): Store {
    const { checkout, root } = this.project;
    if (!checkout || worktree === this.worktree) return this;
    const { commonDir } = checkout;
    const inTop = relative(checkout.top, root);
    const lastTop = lastRoot && join(lastRoot, relative(root, checkout.top));
    const top =
      worktree === undefined
        ? mainTopOf(commonDir)
        : (worktreeTopOf(commonDir, worktree) ?? lastTop ?? join(commonDir, 'worktrees', worktree));
    const known = this.others.get(top);
    if (known && known.worktree === worktree) return known;
    const store = new Store(projectAt(join(top, inTop), { ...checkout, top, worktree }, this.env), this.env);
    this.others.set(top, store);
    return store;
  }

  /** False once the worktree has been deleted or moved by hand. */
  get hasCheckout(): boolean {
    const { checkout } = this.project;
    if (checkout?.worktree === undefined) return existsSync(this.project.root);
    const now = checkoutAt(checkout.top);
    return now?.worktree === checkout.worktree && now.commonDir === checkout.commonDir;
  }

  refuseIfCheckoutGone(): void {
    if (this.hasCheckout) return;
    throw new Refusal(
      `This run works in ${this.project.root}, which was deleted or moved. If you moved it, run "git worktree repair" in its new place. If it is gone for good, end the run with: steplamp abandon RUN`,
    );
  }

  issueToRun(id: string, actor: Actor, command: RunCommand): Run {
    if (command.type !== 'create') this.readRun(id);
    this.journalOf(id).commit(actor, (run, stamp) => {
      if (command.type !== 'adopt') this.refuseIfForeign(id);
      return this.announced(decide(run, command, stamp));
    });
    return this.readRun(id);
  }

  refuseIfForeign(id: string): void {
    const journal = this.journalOf(id);
    journal.read();
    if (!journal.isForeign) return;
    throw new Refusal(
      `The run ${id} was written by someone else, or with a key that you no longer have, so it cannot run. Review its commands and take it over with: steplamp adopt ${id}`,
    );
  }

  runDir(id: string): string {
    return join(this.project.runsDir, basename(id));
  }

  /** The claim that a supervisor holds while it drives this run, so that no second one does. */
  driverClaim(id: string): string {
    return join(this.runDir(id), '.driver');
  }

  journalOf(id: string): RunJournal {
    const known = this.runJournals.get(id);
    if (known) return known;
    const journal: RunJournal = new Journal(
      join(this.runDir(id), JOURNAL_NAME),
      { initial: undefined, reduce, reducerForReplay },
      this.key,
    );
    this.runJournals.set(id, journal);
    return journal;
  }

  /** The folder's name is the id, whatever the journal says, so that a renamed or copied run stays apart. */
  readRun(id: string): Run {
    const run = this.journalOf(id).read();
    if (!run)
      throw new Refusal(
        `The run ${id} has no journal in ${this.runDir(id)}. Restore it, or leave the run with: steplamp rest`,
      );
    const siblings = run.manifest?.value?.target_repos;
    if (siblings?.length && !run.ended && !this.journalOf(id).isForeign)
      this.maskSecretsIn(siblings.map(({ path }) => path));
    return run.id === id ? run : { ...run, id };
  }

  runIds(): string[] {
    return namesIn(this.project.runsDir).filter((name) => !name.startsWith('.') && this.hasRun(name));
  }

  /** Takes an id, a path to a run, or a part of an id that fits only one. */
  findRun(name: string): string | undefined {
    const wanted = basename(name.replace(`/${JOURNAL_NAME}`, ''));
    if (!wanted) return undefined;
    if (this.hasRun(wanted)) return wanted;
    if (!/[\p{L}\p{N}]/u.test(wanted)) return undefined;
    const fitting = this.runIds().filter((id) => id.includes(slugOf(wanted)));
    const exact = fitting.filter((id) => id.slice('YYYY-MM-DD-'.length) === slugOf(wanted));
    const found = exact.length === 1 ? exact : fitting;
    if (found.length > 1) throw new Refusal(`"${name}" matches several runs: ${listSome(found)}.`);
    return found[0];
  }

  /** The named run, or the foreground one. */
  requireRun(name?: string): string {
    const id = name === undefined ? this.state().foreground : this.findRun(name);
    if (id !== undefined) return id;
    if (name !== undefined) throw new Refusal(`There is no run "${name}" of steplamp's own. See: steplamp list`);
    const ids = this.runIds();
    if (ids.length === 0) throw new Refusal(`There is no run here yet. ${HOW_TO_START}`);
    throw new Refusal(
      `No run is in the foreground. Pick one with: steplamp switch ${ids.length === 1 ? ids[0] : 'RUN'}`,
    );
  }

  private hasRun(id: string): boolean {
    return existsSync(join(this.runDir(id), JOURNAL_NAME));
  }
}

export function slugOf(title: string): string {
  const plain = title.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (
    plain
      .replace(/[^\p{L}\p{N}]+/gu, '-')
      .replace(/^(?=.{49})(?:(.{16,48})-.*|(.{48}).*)$/u, '$1$2')
      .replace(/^-+|-+$/g, '') || 'run'
  );
}
