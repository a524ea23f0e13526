import * as z from 'zod';
import type { Argv } from '../../engine/manifest.ts';
import { commandsIn } from '../../engine/shell-script.ts';
import type { Folder } from './folder.ts';

export interface CiCommand {
  folder: Folder;
  argv: Argv;
  /** The `NAME=value` settings that it is given. */
  settings: string[];
}

const defaults = z
  .object({ run: z.object({ 'working-directory': z.string() }) })
  .optional()
  .catch(undefined);
const githubStep = z.object({
  run: z.string(),
  'working-directory': z.string().optional(),
  'continue-on-error': z.unknown().optional(),
});
const githubSchema = z.object({
  on: z.unknown().optional(),
  defaults,
  jobs: z.record(
    z.string(),
    z
      .object({
        defaults,
        'runs-on': z.unknown().optional(),
        steps: z.array(githubStep.optional().catch(undefined)).catch([]),
      })
      .catch({ steps: [] }),
  ),
});
const gitlabJob = z.object({ script: z.union([z.string(), z.array(z.unknown())]) });

const OTHER_WORKFLOW =
  /release|publish|deploy|nightly|docs|pages|bench|fuzz|codeql|e2e|playwright|integration|downstream/i;
/** Options that write a report, or that count on an earlier step. A flag's value may be the next word. */
const CI_ONLY_WITH_VALUE =
  /^--?(?:cov-report|cov-config|junit-?xml|coverprofile|covermode|coverpkg|coverage-(?:clover|html|xml)|log-junit|output-format|error-format|report|logger|collect|results-directory|outputFile|reporters?)(?:=|$)/;
const CI_ONLY =
  /^--(?:cov(?:=.*)?|cov-(?:append|branch|fail-under=.*)|coverage(?:-text)?|no-build|no-restore|no-sync|colors?(?:=.*)?)$/;
const MOST_WORKFLOWS = 30;

/** The plain commands of a project's GitHub and GitLab pipelines, those of its main workflow first. */
export function ciCommands(root: Folder): CiCommand[] {
  const workflows = root.at('.github/workflows');
  const isMain = (name: string): number => Number(/^(?:ci|tests?|main|checks?)\./i.test(name));
  const names = workflows.files(/\.ya?ml$/).filter((name) => !OTHER_WORKFLOW.test(name));
  return [
    ...names
      .sort((a, b) => isMain(b) - isMain(a))
      .slice(0, MOST_WORKFLOWS)
      .flatMap((name) => githubCommands(root, workflows.at(name).dir)),
    ...Object.entries(z.record(z.string(), z.unknown()).safeParse(root.data('.gitlab-ci.yml')).data ?? {}).flatMap(
      ([name, job]) => {
        const script = OTHER_WORKFLOW.test(name) ? undefined : gitlabJob.safeParse(job).data?.script;
        return commandsOf(
          root,
          [script]
            .flat(2)
            .filter((line) => typeof line === 'string')
            .join('\n'),
        );
      },
    ),
  ];
}

function githubCommands(root: Folder, path: string): CiCommand[] {
  const data = root.data(path);
  const workflow = githubSchema.safeParse(data).data;
  if (data && !workflow) root.reject(path, 'it has no map of "jobs"');
  if (!workflow || !/push|pull_request|workflow_call|merge_group/.test(JSON.stringify(workflow.on ?? 'push')))
    return [];
  return Object.entries(workflow.jobs).flatMap(([name, job]) => {
    if (OTHER_WORKFLOW.test(name) || /^windows/.test(String(job['runs-on']))) return [];
    const inherited = (job.defaults ?? workflow.defaults)?.run['working-directory'] ?? '.';
    return job.steps.flatMap((step) =>
      step && step['continue-on-error'] !== true
        ? commandsOf(root.at(step['working-directory'] ?? inherited), step.run)
        : [],
    );
  });
}

/** A command with a variable in it means something only in CI, and is passed over. */
function commandsOf(start: Folder, script: string): CiCommand[] {
  let folder = start;
  return commandsIn(script.replace(/\$\{\{.*?\}\}/g, '$CI_VALUE')).flatMap(({ assignments, words }) => {
    if (words[0] === 'cd') folder = folder.at(words[1] ?? '');
    const isReport = (word: string, at: number): boolean =>
      CI_ONLY.test(word) ||
      CI_ONLY_WITH_VALUE.test(word) ||
      (CI_ONLY_WITH_VALUE.test(words[at - 1] ?? '') && !words[at - 1]?.includes('='));
    const argv = words.filter((word, at) => !isReport(word, at));
    if (argv.at(-1) === '--') argv.pop();
    const isUsable =
      argv.length > 0 && !/[$`*]/.test(argv.join('') + folder.dir) && !folder.dir.startsWith('..') && folder.has('.');
    return isUsable ? { folder, argv, settings: assignments.filter((setting) => !/[$`]/.test(setting)) } : [];
  });
}
