import type { Pipeline, Role, StepSpec } from '../../engine/pipeline.ts';
import { OWN_WORKERS } from './role-file.ts';
import { suggest } from './spelling.ts';

export interface StepFault {
  step?: string;
  /** With a `step`, this continues the sentence "The step NAME …". */
  message: string;
}

/** The files that steplamp keeps in a run's folder itself. */
const RESERVED_ARTIFACT = /^(?:journal\..*|proofs|manifest\.yaml|decisions\.md|progress\.md)$/i;
const TASK_CONDITIONS = ['full', 'inline', 'codegen', 'not-codegen', 'claude-verifier', 'codex-verifier'];

/** Why the engine could not run a pipeline, or would let it write before a person had approved a scope. */
export function pipelineFaults(pipeline: Pipeline, roles: ReadonlyMap<string, Role>): StepFault[] {
  const { steps, taskSteps } = pipeline;
  if (steps.length === 0) return [{ message: 'A pipeline needs steps, or a pipeline to extend.' }];
  const faults = [
    ...faultsOf(steps, (step) => linkFault(step, steps) ?? fieldFault(step, roles) ?? taskOnlyFault(step)),
    ...faultsOf(taskSteps, (step) => linkFault(step, taskSteps) ?? fieldFault(step, roles)),
  ];
  return faults.length > 0 ? faults : approvalFaults(pipeline);
}

export function canWrite(tools: readonly string[] = []): boolean {
  return tools.includes('Edit') || tools.includes('Write');
}

function faultsOf(steps: StepSpec[], check: (step: StepSpec) => string | undefined): StepFault[] {
  return steps.flatMap((step) => {
    const message = check(step);
    return message ? { step: step.id, message } : [];
  });
}

/** The ids of every step that must finish before this one starts. */
function stepsBefore(step: StepSpec, steps: StepSpec[]): Set<string> {
  const byId = new Map(steps.map((other) => [other.id, other]));
  const before = new Set(step.needs);
  for (const id of before) for (const need of byId.get(id)?.needs ?? []) before.add(need);
  return before;
}

function linkFault(step: StepSpec, steps: StepSpec[]): string | undefined {
  const ids = steps.map(({ id }) => id);
  if (steps[ids.indexOf(step.id)] !== step) return 'is defined twice. Give each step its own id.';
  const unknown = step.needs.find((id) => !ids.includes(id));
  if (unknown) return `needs ${unknown}, which is not in its list. ${suggest(unknown, ids)}`;
  const before = stepsBefore(step, steps);
  if (before.has(step.id)) return 'needs itself, through the steps that it needs. Break the cycle.';
  const later = step.needs.find((id) => ids.indexOf(id) > ids.indexOf(step.id));
  if (later) return `needs ${later}, which is listed after it. List the steps in order.`;
  const { backTo = step.id } = step;
  if (backTo === step.id || before.has(backTo)) return undefined;
  return `goes back to ${backTo}, which does not come before it. ${suggest(backTo, [...before, step.id])}`;
}

function fieldFault(step: StepSpec, roles: ReadonlyMap<string, Role>): string | undefined {
  const { worker, artifact = '' } = step;
  const role = roles.get(worker);
  if (!role && !OWN_WORKERS.includes(worker)) {
    const advice = suggest(worker, [...OWN_WORKERS, ...roles.keys()]);
    return `has the worker ${worker}, which is not a role. ${advice} Or add .steplamp/roles/${worker}.md.`;
  }
  if (Array.isArray(step.proof) && step.proof.some((argv) => /^checks?$/i.test(argv.join(' '))))
    return 'would run a program called check. For the manifest\'s checks, write "proof: checks".';
  if (step.action && worker !== 'steplamp') return 'has an action, so its worker must be steplamp.';
  if (worker === 'steplamp' && !step.action && !step.proof && !step.gate) return 'needs an action, a proof or a gate.';
  if (worker === 'lead' && (step.tools ?? step.model ?? step.effort))
    return 'is done by the lead, which uses your own Claude settings, so it cannot set tools, model or effort. Give the step to a role.';
  if (role && step.owns.length > 0 && !canWrite(step.tools ?? role.tools)) {
    return `owns files, but ${worker} cannot write. Add Edit and Write to its tools, or remove owns.`;
  }
  if ((step.expect || step.commit) && !step.proof)
    return `has ${step.expect ? 'expect' : 'commit'}, and needs a proof.`;
  if ((step.id === 'manifest') !== (step.report === 'manifest')) {
    return 'must have both the id manifest and "report: manifest", or neither. Try "use: feature/manifest".';
  }
  if (step.report !== 'manifest' && RESERVED_ARTIFACT.test(artifact)) {
    return `has the artifact ${artifact}, which steplamp writes itself. Choose another name.`;
  }
  return undefined;
}

function taskOnlyFault({ proof, when = [], action, artifact }: StepSpec): string | undefined {
  const taskOnly =
    when.find((condition) => TASK_CONDITIONS.includes(condition)) ??
    (action === 'generate' ? action : undefined) ??
    (proof === 'task' ? 'proof: task' : /\{task\}/.exec(artifact ?? '')?.[0]);
  return taskOnly && `has "${taskOnly}", which only works under task_steps.`;
}

function approvalFaults({ steps, taskSteps }: Pipeline): StepFault[] {
  const gatesFrom = (id: string | undefined): string[] =>
    steps.filter((step) => step.gate && id && (step.id === id || stepsBefore(step, steps).has(id))).map(({ id }) => id);
  const hasManifest = steps.some(({ id }) => id === 'manifest');
  const approvals = gatesFrom('manifest');
  const [planGate] = gatesFrom(steps.find(({ report }) => report === 'plan')?.id);
  if (taskSteps.length > 0 && !(planGate && approvals.includes(planGate))) {
    return [{ message: 'task_steps need a manifest step, a step with "report: plan", and a gate after both.' }];
  }
  return faultsOf(steps, (step) => {
    const acts = step.owns.length > 0 || step.proof !== undefined || step.action === 'preflight';
    const before = stepsBefore(step, steps);
    if (!acts || approvals.some((id) => before.has(id))) return undefined;
    const advice = hasManifest
      ? 'Put a gate between the two.'
      : 'Start with "- {id: manifest, use: feature/manifest}".';
    return `writes or runs commands before a person has approved a manifest. ${advice}`;
  });
}
