import * as z from 'zod';
import { SEVERITIES, STATUS_WORDS } from '../../engine/evidence.ts';
import { tasksSchema } from '../../store/formats/task-schema.ts';

const line = z.string().trim().min(1).max(4000);
const lines = z.array(line).max(2000);
const question = { question: line, recommended: line.describe('The answer that you would choose, and why') };

const manifest = z
  .looseObject({
    goal: line,
    allowed_paths: lines.describe(
      'Files, folders or globs that the work may write, tests included. As narrow as will do',
    ),
    forbidden_paths: lines.optional(),
    checks: lines.optional().describe('Commands that prove the work, one each, run without a shell: no &&, | or >'),
    type: line.optional().describe('The pipeline that you propose, if your brief asks for one'),
    definition_of_done: line.optional(),
    non_goals: lines.optional(),
    expected_outputs: lines.optional(),
    risk: z.enum(['low', 'medium', 'high']).optional(),
    director_notes: lines.optional().describe("The person's own instructions for later steps, word for word"),
    rollback_plan: line.optional(),
    authorizing_source: line.optional().describe('path:line of the spec or plan that asks for this'),
  })
  .describe('The scope that a person will be asked to approve');

export const TOOLS = {
  brief: {
    description: 'Your current step in the steplamp run: the goal, scope, proof, earlier artifacts, and the next move.',
    inputSchema: z.object({}),
  },
  start_chain: {
    description:
      'Track a large, multi-step task as a chain of steps that survives restarts. The person approves the steps and proofs once; each step then ends only when its proof passes. Not for small tasks or questions.',
    inputSchema: z.object({
      title: line,
      goal: line,
      steps: z.array(
        z.object({
          title: line,
          condition: line.describe('What finished means'),
          proof: z
            .string()
            .optional()
            .describe(
              'One command, run without a shell, that fails until the condition holds. It must still pass when the chain ends',
            ),
        }),
      ),
    }),
  },
  start_run: {
    description:
      'Start a supervised pipeline run when the person asks for one by name or in plain words, such as "as a team".',
    inputSchema: z.object({
      task: z.string().trim().min(1).max(100_000).describe("The person's request, word for word"),
      pipeline: line.optional().describe('Leave out to propose the lightest that fits'),
    }),
  },
  step_done: {
    description:
      'For the lead: end your current step. steplamp runs its proof, and answers with the failure or the next move.',
    inputSchema: z.object({}),
  },
  report: {
    description:
      'Hand in your step. steplamp writes the artifact from this, so do not write that file. Your brief names the fields to fill.',
    inputSchema: z.object({
      status: z
        .enum(STATUS_WORDS)
        .describe(
          'About your own job, even if a review finds faults. CLEAN or DONE_WITH_CONCERNS: finished. PARTIAL or ERRORS_REMAINING: not yet, which costs a round. NEEDS_CONTEXT (with "question") and BLOCKED go to the person',
        ),
      summary: line.describe('One or two sentences, which the person reads'),
      body: z.string().max(2_000_000).default('').describe('The artifact, in Markdown'),
      manifest: manifest.optional(),
      findings: z
        .array(
          z.object({
            severity: z.enum(SEVERITIES),
            title: line,
            evidence: line.describe('path:line, or a command and its output'),
            fix: line.optional(),
          }),
        )
        .max(500)
        .optional(),
      criteria: z
        .array(
          z.object({ text: line, result: z.enum(['met', 'partial', 'not_met', 'not_applicable']), evidence: line }),
        )
        .max(500)
        .optional(),
      tasks: tasksSchema.optional(),
      securityAudit: z.boolean().optional().describe('With tasks: whether the work needs a security audit'),
      settled: z
        .array(z.object({ question: line, answer: line }))
        .max(100)
        .optional(),
      question: z.object({ text: question.question, recommended: question.recommended }).optional(),
      options: z.array(line).max(10).optional(),
      smallTask: line.optional().describe('Only if your brief asks'),
      decision: z.enum(['PROMOTE', 'BLOCK', 'REPLAN']).optional(),
    }),
  },
  ask: {
    description: 'During a run: ask the person one question that the code cannot answer, and wait for the answer.',
    inputSchema: z.object(question),
  },
  widen_scope: {
    description: 'Ask the person to let the run write further paths, and wait for the answer.',
    inputSchema: z.object({ paths: lines.min(1), reason: line }),
  },
  undo_writes: {
    description: 'Take back your own writes that lie outside the scope.',
    inputSchema: z.object({}),
  },
  note: {
    description: 'Park a side problem for the person, and carry on with the step.',
    inputSchema: z.object({ text: line }),
  },
  halt: {
    description: 'Emergency stop, for when going on could do harm. It freezes you too, until a person releases it.',
    inputSchema: z.object({ reason: line }),
  },
  interrupt: {
    description:
      'For the lead: interrupt a running agent. report_status waits for its answer. Only the person can end a pause.',
    inputSchema: z.object({
      agent: line.describe('Its agent id, task id or role'),
      action: z.enum(['pause', 'abort', 'report_status']),
      reason: line,
    }),
  },
  acknowledge: {
    description: 'Answer an INTERRUPT with where you stand. It does not end your step.',
    inputSchema: z.object({ status: z.enum(STATUS_WORDS), summary: line }),
  },
} as const;

export type ToolName = keyof typeof TOOLS;
export type ToolInput<Name extends ToolName> = z.output<(typeof TOOLS)[Name]['inputSchema']>;
