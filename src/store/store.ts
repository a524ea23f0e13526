import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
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
import type { Run } from '../engine/run.ts';
import type { Actor } from '../engine/stamp.ts';
import { listSome } from '../engine/text.ts';
import { learnSecrets } from '../judge/known-secrets.ts';
import { namesIn } from './files.ts';
import { Journal } from './journal/journal.ts';
import { loadSigningKey, type SigningKey } from './journal/signing-key.ts';
import { findProject, type Project, prepareRunsDir } from './project.ts';
import { userStateDir } from './user-state.ts';

export type RunJournal = Journal<Run | undefined, RunEvent>;

const JOURNAL_NAME = 'journal.jsonl';
export const HOW_TO_START = 'Start one with: steplamp run TASK, or steplamp new';

/** A project's journals: one for each run, and one for what holds across runs. */
export class Store {
  readonly project: Project;
  readonly stateDir: string;
  private readonly key: SigningKey;
  private readonly projectJournal: Journal<ProjectState, ProjectEvent>;
  private readonly runJournals = new Map<string, RunJournal>();

  constructor(
    cwd: string,
    readonly env: NodeJS.ProcessEnv = process.env,
  ) {
    this.project = findProject(cwd, env);
    learnSecrets(env, this.project.root);
    this.stateDir = userStateDir(env);
    this.key = loadSigningKey(this.stateDir);
    const path = join(this.project.runsDir, 'project.jsonl');
    this.projectJournal = new Journal(path, { initial: EMPTY_PROJECT, reduce: reduceProject }, this.key);
  }

  /** Another user's messages and questions are never passed on as this person's. */
  state(): ProjectState {
    const state = this.projectJournal.read();
    return this.projectJournal.isForeign
      ? reduceProject(state, { type: 'adopt' }, { actor: 'steplamp', at: 0 })
      : state;
  }

  issue(actor: Actor, command: ProjectCommand): ProjectState {
    prepareRunsDir(this.project);
    return this.projectJournal.commit(actor, (state, stamp) => {
      const events = decideProject(state, command, stamp);
      return events.length > 0 && this.projectJournal.isForeign ? [{ type: 'adopt' }, ...events] : events;
    });
  }

  issueToRun(id: string, actor: Actor, command: RunCommand): Run {
    if (command.type !== 'create') this.readRun(id);
    this.journalOf(id).commit(actor, (run, stamp) => {
      if (command.type !== 'adopt') this.refuseIfForeign(id);
      return decide(run, command, stamp);
    });
    return this.readRun(id);
  }

  refuseIfForeign(id: string): void {
    const journal = this.journalOf(id);
    journal.read();
    if (!journal.isForeign) return;
    throw new Refusal(
      `The run ${id} was written by someone else, and runs nothing until you have read its commands: steplamp adopt ${id}`,
    );
  }

  runDir(id: string): string {
    return join(this.project.runsDir, basename(id));
  }

  /** The name that the one supervisor who drives a run has claimed. */
  driverClaim(id: string): string {
    return join(this.runDir(id), '.driver');
  }

  journalOf(id: string): RunJournal {
    const known = this.runJournals.get(id);
    if (known) return known;
    const journal: RunJournal = new Journal(
      join(this.runDir(id), JOURNAL_NAME),
      { initial: undefined, reduce },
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
    if (found.length > 1) throw new Refusal(`"${name}" fits several runs: ${listSome(found)}.`);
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
