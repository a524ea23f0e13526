import { weaknessesOf } from '../../engine/chain.ts';
import { describeSpent } from '../../engine/cost.ts';
import { Refusal } from '../../engine/errors.ts';
import { vouchingSteps } from '../../engine/proofs.ts';
import { testsOf } from '../../engine/result.ts';
import { oneLine } from '../../engine/text.ts';
import { mayHavePluginRuns } from '../../plugins/folders.ts';
import { HOW_TO_START, Store } from '../../store/store.ts';
import type { RunSummary } from '../../view/model.ts';
import { listOwnRuns, newestFirst, runToRead } from '../../view/summary.ts';
import { describeHalt, describeRun, describeSteps } from '../describe-run.ts';
import type { Invocation, Outcome } from '../verb.ts';

// These verbs are used in shell prompts and scripts, so they import as little as possible to start quickly.

export async function show({ args: [name] }: Invocation): Promise<Outcome> {
  const store = new Store(process.cwd());
  const { halt } = store.state();
  const wanted = name ?? (await runInView(store));
  if (wanted === undefined && halt) {
    return { fields: { state: 'halted', lamp: `Halted: ${halt.reason}`, steps: [], halt }, text: describeHalt(halt) };
  }
  if (wanted === undefined) throw new Refusal(`There is no run here yet. ${HOW_TO_START}`);
  const { fields, text } = await describeAny(store, wanted);
  // A halt holds for the whole project, even where its latest run is over.
  return { fields: halt && name === undefined ? { ...fields, state: 'halted' } : fields, text };
}

export async function list(): Promise<Outcome> {
  const store = new Store(process.cwd());
  const recorded = await allRuns(store);
  const runs = recorded.some(({ state }) => state === 'done' || state === 'halted')
    ? await (await import('../../runtime/runs/current-tree.ts')).withCurrentLamps(store, recorded)
    : recorded;
  const width = Math.max(0, ...runs.map(({ id }) => id.length));
  const costs = runs.map(({ cost }) => (cost?.requests ? `${describeSpent(cost)}  ` : ''));
  const costWidth = Math.max(0, ...costs.map(({ length }) => length));
  const rows = runs.map(
    ({ id, state, lamp, problem }, at) =>
      `${state.padEnd(10)}  ${oneLine(id).padEnd(width)}  ${costs[at]?.padStart(costWidth)}${oneLine(problem ?? lamp)}`,
  );
  return {
    fields: { runs },
    text: rows.join('\n') || `No runs yet. ${HOW_TO_START}`,
  };
}

export function lint({ args: [name] }: Invocation): Outcome {
  const store = new Store(process.cwd());
  const findings = weaknessesOf(store.readRun(runToRead(store, name)));
  const rows = findings.map(({ step, problem }) => oneLine(`"${step}" ${problem}`));
  return { fields: { findings }, text: rows.join('\n') || 'Every step has a condition, and a proof that can fail.' };
}

/**
 * The run that `show` describes by default: the foreground run, unless it has ended and a plugin's run is newer. With
 * no foreground run, the latest of all.
 */
async function runInView(store: Store): Promise<string | undefined> {
  const { foreground } = store.state();
  if (foreground === undefined) return (await allRuns(store))[0]?.id;
  const own = store.readRun(foreground);
  const theirs = own.ended && (await plugins(store))?.livePluginRun(store.project.root, store.env);
  return theirs && theirs.updatedAt > own.updatedAt ? theirs.id : foreground;
}

async function describeAny(store: Store, name: string): Promise<Outcome> {
  const { foreground, halt } = store.state();
  if (name === foreground) return describeOwn(store, name);
  const allowPart = (): boolean => store.findRun(name) === undefined;
  const theirs = (await plugins(store))?.readPluginRun(store.project.root, store.env, name, { allowPart });
  if (!theirs) return describeOwn(store, store.requireRun(name));
  const { fields, text } = describeSteps(withOneForeground(store, theirs), theirs.steps);
  const { goal, gate, artifacts, dir } = theirs;
  const further = [gate && `Waiting for you in Claude: ${gate.question}`, halt && describeHalt(halt)].filter(Boolean);
  return { fields: { ...fields, goal, gate, artifacts, dir, halt }, text: `${text}\n\n${further.join('\n')}` };
}

/** Looks at the disk only if a step is proven or tests were counted, since nothing else can have gone stale. */
async function describeOwn(store: Store, id: string): Promise<Outcome> {
  const run = store.readRun(id);
  const isProven = run.steps.some(({ outcome }) => outcome === 'proven') || vouchingSteps(run).length > 0;
  const canBeStale = isProven || testsOf(run, run.tree) !== undefined;
  if (!canBeStale || store.journalOf(id).isForeign) return describeRun(store, run);
  const { currentTree } = await import('../../runtime/runs/current-tree.ts');
  return describeRun(store, run, { tree: await currentTree(store, id) });
}

async function allRuns(store: Store): Promise<RunSummary[]> {
  const theirs = (await plugins(store))?.listPluginRuns(store.project.root, store.env) ?? [];
  return newestFirst([...listOwnRuns(store), ...theirs.map((run) => withOneForeground(store, run))]);
}

/** Only one run is in the foreground, so a plugin's run shows as dormant while one of steplamp's is unfinished. */
function withOneForeground(store: Store, theirs: RunSummary): RunSummary {
  const { foreground } = store.state();
  const isBehind = theirs.state === 'foreground' && foreground !== undefined && !store.readRun(foreground).ended;
  return isBehind ? { ...theirs, state: 'dormant' } : theirs;
}

async function plugins({ project, env }: Store): Promise<typeof import('../../plugins/runs.ts') | undefined> {
  return mayHavePluginRuns(project.root, env) ? import('../../plugins/runs.ts') : undefined;
}
