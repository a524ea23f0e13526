import * as z from 'zod';
import { splitCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import { EFFORTS, type Role } from '../../engine/pipeline.ts';
import { artifactName } from './assertions.ts';
import { hints } from './conform.ts';
import { bindingFields, defined, prose, word } from './fields.ts';
import { canWrite } from './pipeline-faults.ts';
import { MOST_STEPS, type PipelineEntry, type StepEntry, stepSchema } from './pipeline-schema.ts';

// Reads agent-pipeline's pipeline files, in both of its formats, and translates their stages into steps.

type StagesFile = z.output<typeof stagesSchema>;
type Stage = StagesFile['stages'][number];

const stageSchema = z
  .object({
    id: stepSchema.shape.id,
    role: word.toLowerCase(),
    needs: stepSchema.shape.needs,
    description: prose.optional(),
    artifact: artifactName.optional(),
    command: z.string().optional(),
    gate: z.string().optional(),
    auto_promote_aware: z.boolean().optional(),
    model: bindingFields.model,
    effort: z.enum([...EFFORTS, 'extra']).optional(),
  })
  .register(hints, { aliases: { name: 'id' } });

const humanGateSchema = z.object({
  after: stepSchema.shape.id,
  label: prose.optional(),
  purpose: prose.optional(),
});

export const stagesSchema = z
  .object({
    pipeline: z.union([z.string(), z.object({ description: prose.optional() })]).optional(),
    stages: z.array(stageSchema).min(1).max(MOST_STEPS),
    human_gates: z.array(humanGateSchema).default([]),
  })
  .superRefine(({ stages, human_gates }, context) => {
    for (const [index, { after }] of human_gates.entries()) {
      if (stages.some(({ id }) => id === after)) continue;
      context.addIssue({ code: 'custom', path: ['human_gates', index, 'after'], message: `names no stage: ${after}.` });
    }
  });

/** The built-in step that does each of the plugin's roles' jobs. */
const STEP_OF_ROLE = new Map(
  Object.entries({
    'manifest-drafter': 'feature/manifest',
    researcher: 'feature/research',
    planner: 'feature/plan',
    'test-writer': 'feature/tests',
    executor: 'feature/build',
    verifier: 'feature/verify',
    'drift-detector': 'feature/drift',
    critic: 'feature/critique',
    manager: 'feature/manager',
    'preflight-auditor': 'release/audit',
    'local-rehearsal': 'release/rehearse',
    'cross-agent-auditor': 'audit/audit',
    'implementer-pre-push': 'feature/critique',
  }),
);

const STEP_OF_SCRIPT: [script: RegExp, use: string][] = [
  [/\brun_preflight\.py\b/, 'feature/preflight'],
  [/\bauto_promote\.py\b/, 'feature/promote'],
  [/\bpolicy[\\/]run_all\.py\b/, 'feature/policy'],
];

/** Promotion and the manifest's gate find their steps by these ids. */
const FIXED_IDS = /^feature\/(manifest|preflight|policy|verify|drift|critique|promote)$/;
const GOES_BACK = /\/(policy|verify|drift|critique|manager|rehearse)$/;

export function translateStages(file: StagesFile, roles: ReadonlyMap<string, Role>): PipelineEntry {
  const steps: StepEntry[] = [];
  const newIds = new Map<string, string>();
  for (const stage of file.stages) {
    const use = builtInStepFor(stage);
    const fixedId = FIXED_IDS.exec(use ?? '')?.[1];
    const id = fixedId && !steps.some((step) => step.id === fixedId) ? fixedId : stage.id;
    const builder = steps.findLast((step) => step.use === 'feature/build' || step.owns)?.id;
    newIds.set(stage.id, id);
    steps.push({
      ...(use ? { use, ...(GOES_BACK.test(use) && { back_to: builder }) } : ownStep(stage, roles, builder)),
      ...(stage.role === 'manager' && !stage.auto_promote_aware && { when: [] }),
      ...defined({
        id,
        title: stage.id,
        needs: stage.needs?.map((need) => newIds.get(need) ?? need),
        // Two stages with the same role would otherwise both inherit the built-in step's artifact name.
        artifact: stage.artifact ?? (fixedId === id ? undefined : `${id}.md`),
        instructions: stage.role === 'pipeline' ? undefined : stage.description,
        gate: id === 'manifest' ? undefined : gateOf(stage, file),
        model: stage.model,
        effort: stage.effort === 'extra' ? 'xhigh' : stage.effort,
      }),
    });
  }
  const description = typeof file.pipeline === 'object' ? file.pipeline.description : undefined;
  return { description, without: [], steps: withEssentials(steps), task_steps: [] };
}

function builtInStepFor({ id, role, command = '', artifact }: Stage): string | undefined {
  if (role === 'human') return id === 'manifest' || artifact === 'manifest.yaml' ? 'feature/manifest' : undefined;
  if (role === 'pipeline') return STEP_OF_SCRIPT.find(([script]) => script.test(command))?.[1];
  return role === 'executor' && id === 'reproduce' ? 'bugfix/reproduce' : STEP_OF_ROLE.get(role);
}

/** A stage that a project added: a gate, a command, or a role of its own. */
function ownStep({ role, command }: Stage, roles: ReadonlyMap<string, Role>, builder?: string): Partial<StepEntry> {
  if (role === 'human' || role === 'pipeline') {
    return defined({ worker: 'steplamp', proof: command ? [asArgv(command)] : undefined, back_to: builder });
  }
  return defined({ worker: role, owns: canWrite(roles.get(role)?.tools) ? 'manifest' : undefined });
}

/** The plugin hands its commands to a shell. */
function asArgv(command: string): Argv {
  try {
    return splitCommand(command);
  } catch {
    return ['sh', '-c', command];
  }
}

function gateOf(stage: Stage, { human_gates }: StagesFile): string | false {
  const listed = human_gates.find(({ after }) => after === stage.id);
  const hasGate = listed || stage.role === 'human' || !/^(none|false)$/i.test(stage.gate ?? 'none');
  return hasGate ? `Approve ${listed?.label ?? stage.id}?` : false;
}

/** Adds the steps that the engine needs and the plugin's files may lack: manifest, preflight and policy. */
function withEssentials(translated: StepEntry[]): StepEntry[] {
  const steps = [...translated];
  const indexOf = (id: string): number => steps.findIndex((step) => step.id === id);
  function insertAt(index: number, id: string): void {
    const next = steps[index];
    if (next?.needs) next.needs = [...next.needs, id];
    steps.splice(index, 0, { id, use: `feature/${id}`, back_to: id === 'policy' ? next?.back_to : undefined });
  }

  if (indexOf('manifest') < 0) insertAt(0, 'manifest');
  if (indexOf('preflight') < 0) insertAt(indexOf('manifest') + 1, 'preflight');
  if (indexOf('policy') < 0 && indexOf('promote') >= 0)
    insertAt(indexOf(indexOf('verify') < 0 ? 'promote' : 'verify'), 'policy');
  return steps;
}
