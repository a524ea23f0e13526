import type { Step } from '../../engine/run.ts';
import { writes } from '../../engine/steps.ts';
import { memoryFile, readForgotten, readJson, writeJson } from '../../memory/catalog.ts';
import type { Entry } from '../../memory/entry.ts';
import { Memory } from '../../memory/memory.ts';
import { describeRecalled, GUESS_REQUEST, recall } from '../../memory/recall.ts';
import { sha256 } from '../../store/sha256.ts';
import type { RunHandle } from './run-handle.ts';

/** What was recalled for each scope that the run has had, by a digest of its paths and the drafter's guesses. */
type Recalled = Record<string, Entry[]>;

/** Steps that draft, plan or build are given memory entries. Reviewers get none, so that they stay unbiased. */
export function memoryBrief(handle: RunHandle, step: Step): string | undefined {
  if (step.report !== 'manifest' && step.report !== 'plan' && !writes(step)) return undefined;
  const isFirstDraft = step.report === 'manifest' && !handle.run.manifest;
  if (!isFirstDraft) return describeRecalled(entriesFor(handle));
  const memory = memoryOf(handle);
  const entries = entriesFor(handle, memory, GUESS_REQUEST);
  return describeRecalled(entries, memory.list().length > entries.length ? GUESS_REQUEST : undefined);
}

/** For the scope gate: what later workers will be given, and what the drafter was. */
export function entriesGiven(handle: RunHandle): Entry[] {
  const all = [...entriesFor(handle), ...stillRemembered(handle, Object.values(readRecalled(handle)).flat())];
  return [...new Map(all.map((entry) => [entry.id, entry])).values()];
}

/** The entries for the run's scope as it is now. They are chosen once, so that workers get what the gate showed. */
function entriesFor(handle: RunHandle, memory?: Memory, closing?: string): Entry[] {
  const { goal, manifest, recallGuesses: guesses = [] } = handle.run;
  const paths = manifest?.value?.allowed_paths ?? [];
  const key = sha256(JSON.stringify([...paths, ...guesses])).slice(0, 16);
  const recalled = readRecalled(handle);
  if (recalled[key]) return stillRemembered(handle, recalled[key]);
  const entries = recall(memory ?? memoryOf(handle), { text: goal, paths, guesses }, closing);
  writeJson(recalledPath(handle), { ...recalled, [key]: entries });
  return entries;
}

function memoryOf({ store, setup, run }: RunHandle): Memory {
  return new Memory(store, setup.config.memory.mem0, run.id);
}

function recalledPath({ store, run }: RunHandle): string {
  return memoryFile(store, `recalled/${sha256(`${run.id} ${run.goal}`).slice(0, 16)}.json`);
}

function readRecalled(handle: RunHandle): Recalled {
  return readJson(recalledPath(handle)) ?? {};
}

function stillRemembered({ store }: RunHandle, entries: Entry[]): Entry[] {
  const isForgotten = readForgotten(store);
  return entries.filter((entry) => !isForgotten(entry));
}
