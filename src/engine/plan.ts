import type { StepSpec, Task } from './pipeline.ts';
import type { Run, Step } from './run.ts';

/** The plan whose tasks this step's gate approves. */
export function planBefore(run: Run, gated: Step): Step | undefined {
  if (run.taskSteps.length === 0 || run.tasks.length > 0) return undefined;
  const upToGate = run.steps.slice(0, run.steps.findIndex(({ id }) => id === gated.id) + 1);
  return upToGate.findLast((step) => step.result?.tasks);
}

/** Repeats the template for each task. A task waits for the phase before it, and for its blockers. */
export function expandTasks(template: StepSpec[], tasks: Task[], after: string): StepSpec[] {
  const ordered = inWorkingOrder(tasks);
  const commits = template.some(({ commit }) => commit);
  const ends = (task: Task): string[] => lastOf(template).map((id) => `${task.id}.${id}`);
  return ordered.flatMap((task, index) => {
    const earlier = ordered.slice(0, index);
    const phaseBefore = earlier.findLast(({ phase }) => phase < task.phase)?.phase;
    // If each task gets its own commit, tasks that share a file must run one after the other.
    const sharesPath = (other: Task): boolean => commits && other.shared.some((path) => task.shared.includes(path));
    const awaited = earlier.filter(
      (other) =>
        other.phase === phaseBefore ||
        (other.phase === task.phase && (task.blockedBy.includes(other.id) || sharesPath(other))),
    );
    const entry = awaited.length > 0 ? awaited.flatMap(ends) : [after];
    return template.map((step) => forTask(step, task, entry, template));
  });
}

/** The steps that no other waits for. */
export function lastOf(steps: StepSpec[]): string[] {
  const needed = new Set(steps.flatMap(({ needs }) => needs));
  return steps.map(({ id }) => id).filter((id) => !needed.has(id));
}

/** By phase, with blockers first. A task in a cycle is left out. */
export function inWorkingOrder(tasks: Task[]): Task[] {
  const placed = new Map<string, Task>();
  const byPhase = tasks.toSorted((first, second) => first.phase - second.phase);
  for (let size = -1; size < placed.size; ) {
    size = placed.size;
    for (const task of byPhase) if (task.blockedBy.every((id) => placed.has(id))) placed.set(task.id, task);
  }
  return [...placed.values()].sort((first, second) => first.phase - second.phase);
}

function forTask(step: StepSpec, task: Task, entry: string[], template: StepSpec[]): StepSpec {
  const own = (id: string): string => (template.some((each) => each.id === id) ? `${task.id}.${id}` : id);
  const named = (text: string): string => text.replaceAll('{task}', task.id);
  return {
    ...step,
    id: own(step.id),
    task: task.id,
    title: step.title.includes('{task}') ? named(step.title) : `${task.id} ${step.title}`,
    needs: step.needs.length > 0 ? step.needs.map(own) : entry,
    owns: step.owns === 'manifest' || step.action === 'generate' ? [...task.owns, ...task.shared] : step.owns,
    artifact:
      step.artifact && (step.artifact.includes('{task}') ? named(step.artifact) : `${task.id}-${step.artifact}`),
    backTo: step.backTo && own(step.backTo),
  };
}
