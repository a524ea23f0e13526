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

const commitMessage = z.string().max(20_000).optional();

const MOST_GUESSES = 20;
const LONGEST_GUESS = 500;
// These only help a search, so what does not fit is dropped, and not refused at the cost of another request.
const guesses = z
  .array(z.string())
  .transform((all) => all.filter(({ length }) => length <= LONGEST_GUESS).slice(0, MOST_GUESSES))
  .optional()
  .catch(undefined);

export const TOOLS = {
  brief: {
    description: 'Your step in the run, again.',
    inputSchema: z.object({}),
  },
  start_chain: {
    description:
      'Track a large task as steps that each end only when their proof passes. The person approves once. Not for small tasks.',
    inputSchema: z.object({
      title: line,
      goal: line,
      steps: z.array(
        z.object({
          title: line,
          condition: line.describe('What finished means'),
          proof: z.string().optional().describe('One command, no shell, that fails until then'),
        }),
      ),
    }),
  },
  start_run: {
    description: 'Start a supervised run, when the person asks for one.',
    inputSchema: z.object({
      task: z.string().trim().min(1).max(100_000).describe('Word for word'),
      pipeline: line.optional().describe('Only if the person names one, such as bugfix, feature or team'),
    }),
  },
  step_done: {
    description: 'End your step in a run. steplamp runs its proof.',
    inputSchema: z.object({ commit_message: commitMessage }),
  },
  report: {
    description: 'Hand in your step, as your brief says. steplamp writes the artifact.',
    inputSchema: z.object({
      status: z
        .enum(STATUS_WORDS)
        .describe(
          'About your own job, even if a review finds faults. CLEAN or DONE_WITH_CONCERNS: finished. PARTIAL or ERRORS_REMAINING: not yet, which costs a round. NEEDS_CONTEXT (with "question") and BLOCKED go to the person',
        ),
      summary: line.describe('One or two sentences, which the person reads'),
      body: z.string().max(2_000_000).default('').describe('The artifact, in Markdown'),
      commit_message: commitMessage,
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
      recall: guesses.describe('Only if your brief asks'),
      decision: z.enum(['PROMOTE', 'BLOCK', 'REPLAN']).optional(),
    }),
  },
  ask: {
    description: 'In a run, ask the person what the code cannot answer.',
    inputSchema: z.object(question),
  },
  widen_scope: {
    description: 'Ask to write further paths.',
    inputSchema: z.object({ paths: lines.min(1), reason: line }),
  },
  undo_writes: {
    description: 'Take back your writes outside the scope.',
    inputSchema: z.object({}),
  },
  note: {
    description: 'In a run, park a side problem for the person.',
    inputSchema: z.object({ text: line }),
  },
  halt: {
    description: 'Emergency stop, until a person releases it.',
    inputSchema: z.object({ reason: line }),
  },
  interrupt: {
    description: "Interrupt a run's worker, named by its step or task.",
    inputSchema: z.object({
      agent: line,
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
