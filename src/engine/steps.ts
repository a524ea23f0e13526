import { Refusal } from './errors.ts';
import { type Argv, type Manifest, sameCommand } from './manifest.ts';
import type { StepSpec, Task } from './pipeline.ts';
import { type Gate, LEAD, type Run, STEPLAMP, type Step } from './run.ts';

export function stepOf(run: Run, id: string): Step {
  const step = run.steps.find((each) => each.id === id);
  if (!step) throw new Refusal(`This run has no step "${id}".`);
  return step;
}

export function taskOf(run: Run, step: StepSpec): Task | undefined {
  return step.task === undefined ? undefined : run.tasks.find(({ id }) => id === step.task);
}

export function isLive(run: Run): boolean {
  return !run.ended && !run.parked;
}

export function isOpen(step: Step): boolean {
  return step.phase !== 'queued' && step.phase !== 'ended';
}

export function isRoleStep(step: StepSpec): boolean {
  return step.worker !== LEAD && step.worker !== STEPLAMP;
}

/** Whether the step can end only with a report. A `notes` report is optional; other kinds are the step's result. */
export function needsReport(step: StepSpec): boolean {
  return step.report !== undefined && step.report !== 'notes';
}

export function writes(step: StepSpec): boolean {
  return step.owns.length > 0;
}

export function holdingGate(run: Run, step: Step): Gate | undefined {
  return run.gates.find(
    (gate) => gate.steps.includes(step.id) || gate.kind === 'manifest-changed' || gate.kind === 'check',
  );
}

/** A changed manifest or a check that cannot run blocks every step, so those gates come first. */
export function currentGate(run: Run): Gate | undefined {
  if (run.parked) return undefined;
  const first = (wanted: Gate['kind']): Gate | undefined => run.gates.find(({ kind }) => kind === wanted);
  return first('manifest-changed') ?? first('check') ?? run.gates[0];
}

/** The manifest, while the file still says what a person approved. */
export function approvedManifest(run: Run): Manifest | undefined {
  return run.manifest?.text === run.approvedManifest?.text ? run.approvedManifest?.value : undefined;
}

export function grantedPaths(run: Run): string[] {
  return run.grants.map(({ path }) => path);
}

export function proofOf(run: Run, step: StepSpec): Argv[] {
  if (step.proof === 'checks') return run.manifest?.value?.checks ?? [];
  if (step.proof !== 'task')
    return (step.proof ?? []).map((argv) => argv.map((word) => word.replaceAll('{run_id}', run.id)));
  const proof = taskOf(run, step)?.proof;
  return proof ? [proof] : [];
}

/** Everything that steplamp runs for a step. */
export function commandsOf(run: Run, step: StepSpec): Argv[] {
  const generator = step.action === 'generate' && taskOf(run, step)?.generator;
  return [
    ...(generator ? [generator] : []),
    ...(step.action === 'policy' ? run.policyCommands : []),
    ...proofOf(run, step),
  ];
}

/** True if the step's proof runs first, and a worker starts only if it fails. */
export function isTriedFirst(run: Run, step: Step): boolean {
  return !!step.proofFirst && !needsReport(step) && step.feedback.length === 0 && proofOf(run, step).length > 0;
}

/** True if approving the step's gate allows a later step to publish. */
export function opensPublishing(run: Run, step: Step): boolean {
  return step.gate !== undefined && run.steps.some(({ publishes, needs }) => publishes && needs.includes(step.id));
}

/** True if approving the step's gate accepts the finished work, so the gate must show any doubt about its evidence. */
export function acceptsWork(run: Run, step: Step): boolean {
  return opensPublishing(run, step) || (step.gate !== undefined && step.report === 'decision');
}

export function hasFailed({ phase, outcome, outcomeAtGate }: Step): boolean {
  return (phase === 'gated' ? outcomeAtGate : outcome) === 'failed';
}

export function allCommands(run: Run): Argv[] {
  return distinct(run.steps.flatMap((step) => commandsOf(run, step)));
}

export function unapproved(run: Run, commands: Argv[]): Argv[] {
  return commands.filter((argv) => !run.approvedCommands.some((approved) => sameCommand(approved, argv)));
}

export function distinct(commands: Argv[]): Argv[] {
  return [...new Map(commands.map((argv) => [JSON.stringify(argv), argv])).values()];
}

export function expectsRed(step: StepSpec): boolean {
  return step.expect === 'fail';
}

/** Every step that waits for this one, directly or not. */
export function stepsAfter(run: Run, id: string): Step[] {
  const reached = new Set([id]);
  for (let size = 0; size < reached.size; ) {
    size = reached.size;
    for (const step of run.steps) if (step.needs.some((need) => reached.has(need))) reached.add(step.id);
  }
  return run.steps.filter((step) => step.id !== id && reached.has(step.id));
}

/** Steps that somebody should be working on now. */
export function workableSteps(run: Run): Step[] {
  return isLive(run) ? run.steps.filter((step) => step.phase === 'working' && !holdingGate(run, step)) : [];
}

export function leadStep(run: Run): Step | undefined {
  return workableSteps(run).find((step) => step.worker === LEAD);
}

/** The steps to check now. One that runs commands or commits waits until no worker is writing, to see finished work. */
export function dueChecks(run: Run): Step[] {
  if (!isLive(run)) return [];
  const isQuiet = !run.steps.some((step) => step.phase === 'working' && writes(step));
  const needsQuiet = (step: Step): boolean => commandsOf(run, step).length > 0 || !!step.commit;
  return run.steps.filter(
    (step) => step.phase === 'checking' && !holdingGate(run, step) && (isQuiet || !needsQuiet(step)),
  );
}

export function isClosing(run: Run): boolean {
  return isLive(run) && run.gates.length === 0 && run.steps.every((step) => step.phase === 'ended');
}
