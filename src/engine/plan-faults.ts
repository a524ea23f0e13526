import { isPattern, literalPrefix, mayOverlap } from './paths.ts';
import type { Task } from './pipeline.ts';
import { inWorkingOrder } from './plan.ts';
import type { Run } from './run.ts';
import { compileScope } from './scope.ts';
import { grantedPaths } from './steps.ts';

/** Why a plan cannot be run as it stands. */
export function planFaults(run: Run, tasks: Task[]): string[] {
  const ids = tasks.map(({ id }) => id);
  const repeated = ids.filter((id, index) => ids.indexOf(id) !== index).map((id) => `The id ${id} is used twice.`);
  const faults = [...repeated, ...tasks.flatMap((task) => taskFaults(run, task, tasks))];
  if (faults.length > 0) return faults;
  const ordered = inWorkingOrder(tasks);
  const circular = tasks.filter((task) => !ordered.includes(task)).map(({ id }) => id);
  return circular.length > 0 ? [`blockedBy forms a cycle among ${circular.join(', ')}.`] : overlaps(ordered);
}

function taskFaults(run: Run, task: Task, tasks: Task[]): string[] {
  const scope = run.manifest?.value && compileScope(run.manifest.value, grantedPaths(run));
  const isCovered = (entry: string): boolean =>
    !scope ||
    scope.allowed.includes(entry) ||
    scope.standingOf(isPattern(entry) ? entry : literalPrefix(entry)) === 'allowed';
  const blockers = task.blockedBy.flatMap((id) => {
    const blocker = tasks.find((other) => other.id === id);
    if (!blocker) return `${task.id} is blocked by ${id}, which is not in the plan.`;
    return blocker.phase > task.phase ? `${task.id} is blocked by ${id}, which is in a later phase.` : [];
  });
  return [
    ...blockers,
    ...[...task.owns, ...task.shared]
      .filter((entry) => !isCovered(entry))
      .map(
        (entry) =>
          `${task.id} owns ${entry}, which is outside the manifest. Leave it out, or ask for it with widen_scope.`,
      ),
    ...(task.tier === 'codegen' && !task.generator ? [`${task.id} is a codegen task with no generator.`] : []),
  ];
}

function overlaps(tasks: Task[]): string[] {
  return tasks.flatMap((task, index) =>
    tasks.slice(0, index).flatMap((other) => {
      if (other.phase !== task.phase) return [];
      const takesTurns = (entry: string): boolean => task.shared.includes(entry) && other.shared.includes(entry);
      const [mine, theirs] = [task, other].map(({ owns, shared }) =>
        [...owns, ...shared].filter((entry) => !takesTurns(entry)),
      );
      const clash = mine?.find((entry) => theirs?.some((each) => mayOverlap(entry, each)));
      return clash
        ? `${other.id} and ${task.id} both own ${clash} in phase ${task.phase}. Split the files, move one to a later phase, or list the path under "shared" in both.`
        : [];
    }),
  );
}
