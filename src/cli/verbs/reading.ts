import { weaknessesOf } from '../../engine/chain.ts';
import { Refusal } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text.ts';
import { mayHavePluginRuns } from '../../plugins/folders.ts';
import { Store } from '../../store/store.ts';
import type { RunSummary } from '../../view/model.ts';
import { listOwnRuns, newestFirst } from '../../view/summary.ts';
import { describeRun, describeSteps } from '../describe-run.ts';
import type { Invocation, Outcome } from '../verb.ts';

// These run in prompts and scripts, so they load the journal and little else.

export async function show({ args: [name] }: Invocation): Promise<Outcome> {
  const store = new Store(process.cwd());
  const { foreground, halt } = store.state();
  const wanted = name ?? foreground ?? (await allRuns(store))[0]?.id;
  const theirs =
    wanted !== undefined && wanted !== foreground
      ? (await plugins(store))?.readPluginRun(store.project.root, store.env, wanted)
      : undefined;
  if (theirs && store.findRun(theirs.id) !== wanted) {
    const { fields, text } = describeSteps(theirs, theirs.steps);
    const { goal, gate, artifacts, dir } = theirs;
    return { fields: { ...fields, goal, gate, artifacts, dir }, text };
  }
  if (wanted !== undefined)
    return describeRun(store, store.readRun(wanted === foreground ? wanted : store.requireRun(wanted)));
  if (!halt) throw new Refusal('There is no run here yet. Start one with "steplamp run TASK" or "steplamp new".');
  const lamp = `Halted: ${halt.reason}`;
  return { fields: { state: 'halted', lamp, steps: [], halt }, text: `${lamp}. Go on with: steplamp release` };
}

export async function list(): Promise<Outcome> {
  const runs = await allRuns(new Store(process.cwd()));
  const width = Math.max(0, ...runs.map(({ id }) => id.length));
  const rows = runs.map(
    ({ id, source, state, lamp, problem }) =>
      `${state.padEnd(10)}  ${oneLine(id).padEnd(width)}  ${oneLine(problem ?? lamp)}${source === 'steplamp' ? '' : ` (reported by ${source})`}`,
  );
  return {
    fields: { runs },
    text: rows.join('\n') || 'No runs yet. Start one with "steplamp run TASK" or "steplamp new".',
  };
}

export function lint({ args: [name] }: Invocation): Outcome {
  const store = new Store(process.cwd());
  const findings = weaknessesOf(store.readRun(store.requireRun(name)));
  const rows = findings.map(({ step, problem }) => oneLine(`"${step}" ${problem}`));
  return { fields: { findings }, text: rows.join('\n') || 'Every step has a condition, and a proof that can fail.' };
}

async function allRuns(store: Store): Promise<RunSummary[]> {
  const theirs = (await plugins(store))?.listPluginRuns(store.project.root, store.env) ?? [];
  return newestFirst([...listOwnRuns(store), ...theirs]);
}

async function plugins({ project, env }: Store): Promise<typeof import('../../plugins/runs.ts') | undefined> {
  return mayHavePluginRuns(project.root, env) ? import('../../plugins/runs.ts') : undefined;
}
