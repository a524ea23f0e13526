import * as z from 'zod';
import { Refusal } from '../../engine/errors.ts';
import { projectRulesSchema } from '../../judge/project-rules-schema.ts';
import { chooseKeys, DEFAULT_KEYS } from '../../terminal/input/key-choice.ts';
import type { Project } from '../project.ts';
import { command, model, orIssue, word } from './fields.ts';
import { filesIn, YAML_EXTENSION } from './text-file.ts';
import { readYamlFile } from './yaml-file.ts';

export type Config = z.output<typeof configSchema>;

/** `config.yaml` in the project's steplamp folder. Without one, every setting has its default. */
export function loadConfig(project: Pick<Project, 'home'>): Config {
  const [file, other] = filesIn(project.home, YAML_EXTENSION).filter(({ name }) => name === 'config');
  if (file && other) throw new Refusal(`Both ${file.path} and ${other.path} exist. Keep one.`);
  return file ? readYamlFile(file.path, configSchema) : configSchema.parse({});
}

const keys = z
  .strictObject({
    halt: z.array(word).default(DEFAULT_KEYS.halt).describe('The keys that halt everything.'),
    focus: z.array(word).default(DEFAULT_KEYS.focus).describe('The keys that move between Claude and the sidebar.'),
    next: z.array(word).default(DEFAULT_KEYS.next).describe('The keys that go to the next thing that needs you.'),
  })
  .transform(orIssue(chooseKeys));

const judge = z.strictObject({
  model: model.default('haiku').describe('The model that judges calls which the rules cannot settle.'),
  rules: projectRulesSchema.default([]).describe("The project's own classes for commands and tools."),
});

const mem0 = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'must be an address such as https://api.mem0.ai or http://localhost:8888.' })
    .describe('The address of the Mem0 service that shares memory with your team. Its key comes from `MEM0_API_KEY`.'),
  api: z
    .enum(['platform', 'server'])
    .optional()
    .describe(
      "Which of Mem0's two APIs that address offers. By default `platform` for api.mem0.ai, and otherwise `server`.",
    ),
  scope: z
    .string()
    .trim()
    .max(200)
    .optional()
    .describe("Mem0's `user_id` for these entries. By default, `steplamp:OWNER/NAME` of the remote `origin`."),
});

export const configSchema = z.strictObject({
  checks: z.array(command).default([]).describe("The project's test, lint and type commands, for the drafter to use."),
  sources: z.array(word).default([]).describe('The specs and plans that the drafter reads and cites.'),
  policy: z.array(command).default([]).describe('Commands that must also pass at the policy step.'),
  worktree_setup: z
    .array(command)
    .default([])
    .describe('Commands that make a new worktree ready to work in, such as `npm ci`. They need `steplamp trust`.'),
  notify: command.optional().describe('A command to run when a person is needed.'),
  proof_timeout_seconds: z.number().min(1).max(86_400).default(600).describe('How long one proof may run.'),
  test_results: z
    .array(word)
    .default([])
    .describe('JUnit XML or TAP files that the checks write, for a test runner that steplamp cannot follow by itself.'),
  extra_runs: z
    .boolean()
    .default(true)
    .describe(
      'Whether test commands may run again: with the approved tests, on the old source, and to spot a flaky test.',
    ),
  budget_usd: z
    .number()
    .positive()
    .max(1_000_000)
    .optional()
    .describe('Dollars that a run may spend before it stops at a gate.'),
  wait_for_usage_limit: z
    .boolean()
    .default(true)
    .describe('Whether a run goes on by itself when a usage limit resets.'),
  refine_rounds: z
    .int()
    .min(1)
    .max(100)
    .default(10)
    .describe('The most rounds of questions that a `refinement` step may ask.'),
  keys: keys.prefault({}).describe('The keys that steplamp takes from Claude.'),
  sidebar_width: z
    .int()
    .min(0)
    .max(200)
    .optional()
    .describe('The width of the sidebar in columns, border included. 0 hides it.'),
  allow_mods: z
    .array(word)
    .default([])
    .describe('The ids of Claude Code mods that may stay on, although mods can defeat hooks.'),
  fence: z
    .enum(['auto', 'required', 'off'])
    .default('auto')
    .describe('Makes files outside the project read-only to commands. With `required`, no command runs without it.'),
  memory: z.strictObject({ mem0: mem0.optional() }).prefault({}).describe('What is remembered across runs.'),
  judge: judge.prefault({}).describe('How tool calls are judged.'),
});
