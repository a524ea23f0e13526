import { cleanPath } from '../../engine/paths.ts';
import type { Pipeline, StepSpec } from '../../engine/pipeline.ts';
import { oneLine } from '../../engine/text.ts';
import { defined } from './fields.ts';
import type { StepFault } from './pipeline-faults.ts';
import type { PipelineEntry, StepEntry } from './pipeline-schema.ts';
import { suggest } from './spelling.ts';

/** A pipeline with its `extends` and `use` followed, and no defaults filled in yet. */
export interface Outline {
  description?: string;
  steps: StepEntry[];
  task_steps: StepEntry[];
  faults: StepFault[];
}

/** The built-in pipelines, each read when it is first needed. */
type Library = ReadonlyMap<string, () => Outline>;

const DEFAULT_ROUNDS = 3;

export function composePipeline(entry: PipelineEntry, library: Library): Outline {
  const faults: StepFault[] = [];
  const base = entry.extends ? library.get(entry.extends)?.() : undefined;
  if (entry.extends && !base) {
    faults.push({
      message: `There is no built-in pipeline ${entry.extends}. ${suggest(entry.extends, library.keys())}`,
    });
  }
  const inheritedIds = base ? idsOf(base) : [];
  // If `extends` is misspelt, that is the only error worth showing, so `without` is not checked.
  const unknown = entry.extends && !base ? [] : entry.without.filter((dropped) => !inheritedIds.includes(dropped));
  for (const id of unknown) {
    const advice = base ? suggest(id, inheritedIds) : 'Name a pipeline under extends.';
    faults.push({ message: `There is no step ${id} for "without" to drop. ${advice}` });
  }

  function composeList(key: 'steps' | 'task_steps'): StepEntry[] {
    const steps = (base?.[key] ?? []).filter(({ id }) => !entry.without.includes(id));
    const inherited = new Set(steps);
    for (const { use, after, ...own } of entry[key]) {
      const step = { ...(use && copyOf(use, own.id, library, faults)), ...own };
      const overridden = steps.findIndex((other) => other.id === step.id && inherited.has(other));
      const [original] = overridden < 0 ? [] : steps.splice(overridden, 1);
      const ids = steps.map(({ id }) => id);
      const hasWork = original ?? use ?? after ?? own.worker ?? own.action ?? own.proof ?? own.instructions;
      if (base && !hasWork && !own.condition && !own.owns) {
        const advice = suggest(own.id, inheritedIds);
        faults.push({
          step: own.id,
          message: `is not a step of ${entry.extends}, and has no work of its own. ${advice}`,
        });
      }
      if (after && !ids.includes(after)) {
        faults.push({
          step: step.id,
          message: `comes after ${after}, which is not an earlier step. ${suggest(after, ids)}`,
        });
      }
      const place = after ? ids.indexOf(after) + 1 : original ? overridden : steps.length;
      steps.splice(place, 0, use ? step : { ...original, ...step });
    }
    return steps;
  }

  const description = entry.description ?? base?.description;
  return { description, steps: composeList('steps'), task_steps: composeList('task_steps'), faults };
}

export function toPipeline(name: string, outline: Outline): Pipeline {
  return {
    name,
    description: oneLine(outline.description ?? `The project's own ${name} pipeline.`),
    steps: outline.steps.map(toStep),
    taskSteps: outline.task_steps.map(toStep),
  };
}

function idsOf({ steps, task_steps }: Outline): string[] {
  return [...steps, ...task_steps].map(({ id }) => id);
}

/** The built-in step that `use` names, without its `needs`, which refer to steps of the pipeline that it came from. */
function copyOf(use: string, id: string, library: Library, faults: StepFault[]): Partial<StepEntry> {
  const [pipeline = '', wanted = id] = use.split('/');
  const source = library.get(pipeline)?.();
  const found = source && [...source.steps, ...source.task_steps].find((step) => step.id === wanted);
  if (found) return { ...found, needs: undefined };
  const advice = source ? suggest(wanted, idsOf(source)) : suggest(pipeline, library.keys());
  faults.push({ step: id, message: `uses ${use}, which is not a built-in step. ${advice}` });
  return {};
}

function toStep(
  { back_to, proof_first, owns = [], action, ...entry }: StepEntry,
  index: number,
  all: StepEntry[],
): StepSpec {
  const previous = all[index - 1];
  // Codex is a worker like any other, in the verifier's role.
  const isCodex = action === 'codex';
  const worker = isCodex ? 'verifier' : (entry.worker ?? (action ? 'steplamp' : 'lead'));
  return defined({
    ...entry,
    title: entry.title ?? entry.id,
    worker,
    ...(isCodex ? { program: action } : { action }),
    needs: entry.needs ?? (previous ? [previous.id] : []),
    owns: typeof owns === 'string' ? owns : owns.map(cleanPath),
    report: entry.report ?? (entry.artifact && worker !== 'steplamp' ? 'notes' : undefined),
    gate: /^(?:true|yes)$/i.test(entry.gate || '') ? `Approve ${entry.title ?? entry.id}?` : entry.gate || undefined,
    backTo: back_to,
    proofFirst: proof_first,
    rounds: entry.rounds ?? DEFAULT_ROUNDS,
  });
}
