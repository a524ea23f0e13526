import * as z from 'zod';
import { ACTIONS, CONDITIONS, REPORT_KINDS } from '../../engine/pipeline.ts';
import { artifactName } from './assertions.ts';
import { hints } from './conform.ts';
import { bindingFields, command, prose, word } from './fields.ts';
import { pathList } from './scope-path.ts';

export type StepEntry = z.output<typeof stepSchema>;
export type PipelineEntry = z.output<typeof pipelineSchema>;

const stepId = word.toLowerCase().regex(/^[a-z0-9][\w-]{0,63}$/, 'must be a short name of letters, digits and "-".');
const name = word.toLowerCase();
const condition = z.enum(CONDITIONS).register(hints, { commaSeparated: true });

/** Nothing has a default here, since a step takes what it leaves out from the one that it extends or uses. */
export const stepSchema = z.strictObject({
  id: stepId.describe('The name of the step, unique in the pipeline.'),
  use: name.optional().describe('A built-in step to copy, as `pipeline/step`. The other fields change the copy.'),
  after: stepId.optional().describe('With `extends`: where a new step goes. By default, last.'),
  title: prose.optional().describe('What the sidebar shows. By default, the id.'),
  worker: name.optional().describe('A role, `lead` or `steplamp`. By default `lead`, or `steplamp` with an `action`.'),
  needs: z.array(stepId).optional().describe('The steps that come first. By default, the one before.'),
  owns: z
    .union([z.enum(['manifest', 'tests']), pathList])
    .optional()
    .describe('What it may write: `manifest`, `tests`, or a list of paths within the manifest. By default, nothing.'),
  instructions: prose.optional().describe("Text that the worker is given after its role's prompt."),
  artifact: artifactName.optional().describe("The file in the run's folder that its report is written to."),
  report: z.enum(REPORT_KINDS).optional().describe('What the worker must hand back.'),
  action: z
    .enum([...ACTIONS, 'codex'])
    .optional()
    .describe('Work that steplamp does itself, with no model.'),
  condition: prose.optional().describe('What "finished" means, in words.'),
  proof: z
    .union([z.enum(['checks', 'task']), z.array(command)])
    .optional()
    .describe("The commands that prove the step: a list, the manifest's `checks`, or the `task`'s own proof."),
  expect: z
    .enum(['pass', 'fail'])
    .optional()
    .describe('With `fail`, the proof must fail, as new tests do before the work.'),
  proof_first: z
    .boolean()
    .optional()
    .describe('Runs the proof before any work. The worker starts only if it fails, or if a later step sends it back.'),
  gate: z
    .union([z.literal(false), prose])
    .optional()
    .describe('The question that a person answers before the run moves on. `false` removes an inherited one.'),
  publishes: z.boolean().optional().describe('Until this step starts, no call may reach outside the machine.'),
  commit: z.boolean().optional().describe("Commits the task's changes once the proof passes."),
  when: z.array(condition).optional().describe('The step is left out unless all of these hold.'),
  back_to: stepId.optional().describe('Where a failure or a REVISE sends the run. By default, the step itself.'),
  rounds: z.int().min(1).max(20).optional().describe('Failures before a person takes over. By default, 3.'),
  ...bindingFields,
});

export const MOST_STEPS = 200;
const steps = z.array(stepSchema).max(MOST_STEPS).default([]);

export const pipelineSchema = z.strictObject({
  name: z.string().optional().describe("A label only. `--pipeline` takes the file's name."),
  description: prose.optional().describe('One line that tells the drafter when this pipeline fits.'),
  extends: name.optional().describe('A built-in pipeline to start from. A step with the same id changes its fields.'),
  without: z.array(stepId).default([]).describe('With `extends`: the steps to drop.'),
  steps: steps.describe('The steps, in order.'),
  task_steps: steps.describe('Steps that are repeated for each task of the approved plan.'),
});
