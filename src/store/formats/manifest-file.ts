import { posix } from 'node:path';
import * as z from 'zod';
import { formatCommand } from '../../engine/argv.ts';
import type { Manifest, PathRules } from '../../engine/manifest.ts';
import { hints, type KeyPath } from './conform.ts';
import { command, prose, word } from './fields.ts';
import { pathList, resolveRepoPath, resolveScopePath } from './scope-path.ts';
import { formatYaml, parseYaml, readYamlFile } from './yaml-file.ts';

export function loadManifest(path: string, root: string): Manifest {
  return readYamlFile(path, manifestIn(root));
}

export function parseManifest(text: string, root: string, label: string): Manifest {
  return parseYaml(text, manifestIn(root), label);
}

/** Fields come in the schema's order, and empty ones are left out. */
export function writeManifest(manifest: Manifest): string {
  const fields: Record<string, unknown> = { ...manifest, checks: manifest.checks.map(formatCommand) };
  const ordered = Object.fromEntries(Object.keys(manifestSchema.shape).map((key) => [key, fields[key]]));
  const withoutEmpty = (_: unknown, value: unknown): unknown =>
    Array.isArray(value) && value.length === 0 ? undefined : value;
  return formatYaml(ordered, withoutEmpty);
}

const THINGS = '(paths?|files?|dirs?|directories|folders?|globs?|patterns?|list)?$';
const GUARDED_PATHS = {
  allowed_paths: new RegExp(`^(allow(ed)?|permitted|writable)${THINGS}`),
  forbidden_paths: new RegExp(
    `^(forbid(den)?|deny|denied|disallow(ed)?|exclude[ds]?|ignored?|banned|protected|restricted|readonly|offlimits|notallowed|(donot|dont|never|no)(touch|edit|modify|change))${THINGS}|^block(ed)?(paths|files|list)$`,
  ),
};

const pathFields = {
  allowed_paths: pathList.default([]).describe('The files, folders and patterns that may be written. Required.'),
  forbidden_paths: pathList.default([]).describe('What may not be written, even inside `allowed_paths`.'),
};

const targetRepoSchema = z
  .object({ path: z.string().trim().describe("From the project's root, or absolute."), ...pathFields })
  .register(hints, { aliases: { local_path: 'path' }, guarded: GUARDED_PATHS });

const sentences = z.array(prose).default([]);

/** The fields as they are in a file. `parseManifest` also checks its paths against the project. */
export const manifestSchema = z
  .object({
    id: z.string().optional().describe('A name for the work.'),
    type: word.optional().describe('The pipeline to run, when `--pipeline` names none.'),
    goal: prose.min(1).describe('What the work is for, in a sentence or two.'),
    risk: z
      .enum(['low', 'medium', 'high'])
      .optional()
      .describe("`high` raises each role's effort, and rules out auto-promotion."),
    ...pathFields,
    target_repos: z.array(targetRepoSchema).default([]).describe('Other repositories that may be written.'),
    checks: z.array(command).default([]).describe('The commands that prove the work. They run without a shell.'),
    definition_of_done: prose.optional().describe('What must be true at the end. The verifier checks it.'),
    expected_outputs: sentences.describe('The files or behaviour to deliver. The verifier checks each.'),
    non_goals: sentences.describe('What to leave alone, in words.'),
    rollback_plan: prose.optional().describe('How to undo the work once it has shipped.'),
    branch: z.string().optional().describe('The branch that the work is meant for.'),
    advances_target: prose.optional().describe("The project's current priority that this work serves."),
    authorizing_source: prose.optional().describe('Where the work is asked for, as `path` or `path:line`.'),
    override_active_target: prose.optional().describe('Why this work comes before the current priority.'),
    director_notes: sentences.describe('Remarks that every role is given.'),
    required_gates: z
      .array(word)
      .default([])
      .describe("Accepted from agent-pipeline's manifests, but has no effect: the pipeline sets the gates."),
  })
  .register(hints, {
    wrapper: 'pipeline_run',
    guarded: {
      ...GUARDED_PATHS,
      checks: /^(proofs?|(check|test|proof|verify)(commands?|cmds?))$/,
      target_repos: /^targetrepositor(y|ies)$/,
    },
  });

/** The schema of a manifest for the project at `root`. */
export function manifestIn(root: string): z.ZodType<Manifest> {
  return manifestSchema.transform((manifest, context): Manifest => {
    function resolveRules(rules: PathRules, base: string, at: KeyPath): PathRules {
      const resolveAll = (key: keyof PathRules): string[] =>
        rules[key].map((entry, index) =>
          resolveScopePath(entry, base, (message) =>
            context.addIssue({ code: 'custom', path: [...at, key, index], message }),
          ),
        );
      return { allowed_paths: resolveAll('allowed_paths'), forbidden_paths: resolveAll('forbidden_paths') };
    }

    if (![manifest, ...manifest.target_repos].some((rules) => rules.allowed_paths.length > 0)) {
      context.addIssue('needs allowed_paths: the files or folders that may be written, or "." for all of them.');
    }
    const target_repos = manifest.target_repos.map((repo, index) => {
      const path = resolveRepoPath(repo.path, root);
      return { path, ...resolveRules(repo, posix.resolve(root, path), ['target_repos', index]) };
    });
    return { ...manifest, ...resolveRules(manifest, root, []), target_repos };
  });
}
