import type { StepSpec } from '../../engine/pipeline.ts';
import type { Run } from '../../engine/run.ts';
import { writes } from '../../engine/steps.ts';
import { memoryFile, readJson, writeJson } from '../../memory/catalog.ts';
import { distinctEntries, type Entry } from '../../memory/entry.ts';
import { fingerprintOf, Memory } from '../../memory/memory.ts';
import { describeRecalled, GUESS_REQUEST, recall } from '../../memory/recall.ts';
import { sha256 } from '../../store/sha256.ts';
import type { RunHandle } from './run-handle.ts';

/**
 * What was recalled for each scope that the run has had, by a digest of its paths and the drafter's guesses. Some of
 * those were only shown at a gate, so `given` holds what has gone into a brief. Only fingerprints are kept, so that
 * there is no copy of an entry to outlive it.
 */
type Recalled = Partial<Record<string, string[]>>;

export const MEMORY_HEADING = 'From earlier runs';

/** Steps that draft, plan or build are given memory entries. Reviewers get none, so that they stay unbiased. */
export function memoryBrief(handle: RunHandle, step: StepSpec): string | undefined {
  if (step.report !== 'manifest' && !plansOrWrites(step)) return undefined;
  const memory = memoryOf(handle);
  const closing = step.report === 'manifest' && !handle.run.manifest ? GUESS_REQUEST : undefined;
  const entries = entriesFor(handle, memory, closing);
  const { given = [] } = readRecalled(handle);
  const all = [...new Set([...given, ...entries.map(fingerprintOf)])];
  if (all.length > given.length) record(handle, 'given', all);
  return describeRecalled(entries, closing && memory.list().length > entries.length ? closing : undefined);
}

/** For a gate that approves a scope: what later workers will be given, and what earlier ones were. */
export function entriesGiven(handle: RunHandle): Entry[] {
  const memory = memoryOf(handle);
  const toCome = hasBriefToCome(handle.run) ? entriesFor(handle, memory) : [];
  return distinctEntries([...toCome, ...memory.standing(readRecalled(handle).given ?? [])]);
}

function plansOrWrites(step: StepSpec): boolean {
  return step.report === 'plan' || writes(step);
}

function hasBriefToCome({ steps, taskSteps }: Run): boolean {
  return [...steps.filter(({ phase }) => phase !== 'ended'), ...taskSteps].some(plansOrWrites);
}

/** The entries for the run's scope as it is now. They are chosen once, so that workers get what the gate showed. */
function entriesFor(handle: RunHandle, memory: Memory, closing?: string): Entry[] {
  const { goal, manifest, recallGuesses: guesses = [] } = handle.run;
  const paths = manifest?.value?.allowed_paths ?? [];
  const key = sha256(JSON.stringify([...paths, ...guesses])).slice(0, 16);
  const chosen = readRecalled(handle)[key];
  if (chosen) return memory.standing(chosen);
  const entries = recall(memory, { text: goal, paths, guesses }, closing);
  record(handle, key, entries.map(fingerprintOf));
  return entries;
}

function memoryOf({ store, setup, run }: RunHandle): Memory {
  return new Memory(store, setup.config.memory.mem0, run.id);
}

function recalledPath({ store, run }: RunHandle): string {
  return memoryFile(store, `chosen/${sha256(`${run.id} ${run.goal}`).slice(0, 16)}.json`);
}

function readRecalled(handle: RunHandle): Recalled {
  return readJson(recalledPath(handle)) ?? {};
}

function record(handle: RunHandle, key: string, fingerprints: string[]): void {
  writeJson(recalledPath(handle), { ...readRecalled(handle), [key]: fingerprints });
}
