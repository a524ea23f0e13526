import type { ToolInput } from '../../agents/claude/tool-schemas.ts';
import type { CommandOf } from '../../engine/commands.ts';
import { Refusal } from '../../engine/errors.ts';
import { isPattern } from '../../engine/paths.ts';
import type { Task } from '../../engine/pipeline.ts';
import { LEAD, type ManifestFile, type Step } from '../../engine/run.ts';
import type { Actor } from '../../engine/stamp.ts';
import { listSome } from '../../engine/text.ts';
import { redactProse } from '../../judge/redact.ts';
import { redactAllProse, unmask } from '../../judge/redact-values.ts';
import { replaceFile } from '../../store/files.ts';
import { renderArtifact } from '../../store/formats/artifacts.ts';
import { parseManifest, writeManifest } from '../../store/formats/manifest-file.ts';
import { resolveScopePath } from '../../store/formats/scope-path.ts';
import { formatYaml } from '../../store/formats/yaml-file.ts';
import { sha256 } from '../../store/sha256.ts';
import { findingEvidence } from '../../workspace/policy/findings.ts';
import { runPreflight } from '../../workspace/policy/preflight.ts';
import { noticeEdits } from './run-files.ts';
import { MANIFEST_NAME, type RunHandle, scopeIn } from './run-handle.ts';

const DRAFT_NOTES = 'draft-provenance.md';

/**
 * Ends the work on a step, and writes its artifact. The driver then runs its check. `lastCheck` may still refuse the
 * hand-in: it is called synchronously just before the journal is written.
 */
export async function handIn(
  handle: RunHandle,
  step: Step,
  { actor, lastCheck }: { actor: Actor; lastCheck?(): void },
  submitted?: ToolInput<'report'>,
): Promise<void> {
  const tree = await handle.workspace.snapshot();
  noticeEdits(handle);
  const command: CommandOf<'hand-in'> = { type: 'hand-in', step: step.id, tree };
  const files = new Map<string, string>();
  if (submitted) {
    const { body, manifest, ...given } = submitted;
    const fields = {
      ...given,
      tasks: given.tasks?.length ? given.tasks.map((task) => inProject(handle, task)) : undefined,
    };
    const text = renderArtifact(redactProse(step.title), redactProse(body), redactAllProse(fields));
    const whole = renderArtifact(step.title, body, fields);
    command.report = { ...fields, digest: sha256(text), unmasked: whole === text ? undefined : whole };
    files.set(step.report === 'manifest' ? DRAFT_NOTES : (step.artifact ?? `${step.id}.md`), text);
    if (manifest && (fields.status === 'CLEAN' || fields.status === 'DONE_WITH_CONCERNS')) {
      // A planner names only the fields that it changes.
      const kept = step.report === 'manifest' ? undefined : handle.run.manifest?.value;
      command.manifest = drafted(handle, { ...kept, ...manifest });
      const proposed = handle.run.openPipeline ? command.manifest.value?.type : undefined;
      command.pipeline = proposed === undefined ? undefined : handle.setup.pipeline(proposed);
      files.set(MANIFEST_NAME, command.manifest.text);
    }
  }
  handle.rehearse(actor, command);
  await refuseUnfounded(handle, step, command);
  lastCheck?.();
  for (const [name, text] of files) replaceFile(handle.pathOf(name), text);
  handle.issue(actor, command);
}

/**
 * Refuses a report that cites a file or line which does not exist, so that its author fixes it before anyone reads it.
 */
async function refuseUnfounded(
  { run, workspace, setup, dir }: RunHandle,
  step: Step,
  { manifest, report, tree }: CommandOf<'hand-in'>,
): Promise<void> {
  // A pack's reviewer or Codex replies in prose, which stands in for its evidence.
  const findings =
    step.worker === LEAD || (setup.roles.has(step.worker) && !step.program) ? report?.findings : undefined;
  const results = [
    ...(manifest?.value ? await runPreflight({ root: workspace.root, manifest: manifest.value }) : []),
    await findingEvidence(workspace, run.baseline, tree, findings ?? [], dir),
  ];
  const faults = results.flatMap(({ outcome, details }) => (outcome === 'fail' ? details : []));
  if (faults.length > 0)
    throw new Refusal(`The report was not accepted. Put this right, and send it again: ${listSome(faults)}`);
}

function inProject({ store }: RunHandle, task: Task): Task {
  const resolve = (entry: string): string =>
    // A sibling repository's path, which the plan's check holds to the manifest.
    entry.startsWith('../')
      ? entry
      : resolveScopePath(entry, store.project.root, (problem) => {
          throw new Refusal(`The report was not accepted. In ${task.id}, "${entry}" ${problem}`);
        });
  return { ...task, owns: task.owns.map(resolve), shared: task.shared.map(resolve) };
}

function drafted(handle: RunHandle, fields: object): ManifestFile {
  const { root } = handle.store.project;
  const given = parseManifest(formatYaml(fields), root, 'manifest');
  const scope = scopeIn(handle.store, given, []);
  const banned = given.allowed_paths.filter((entry) => !isPattern(entry) && scope.standingOf(entry) === 'forbidden');
  if (banned.length > 0)
    throw new Refusal(
      `The report was not accepted. forbidden_paths wins, and covers ${listSome(banned)}. What allowed_paths leaves out needs no ban.`,
    );
  const checks = given.checks.map((argv) => unmask(argv, handle.run.manifest?.value?.checks ?? []));
  const text = writeManifest(redactAllProse(given));
  return { text, value: { ...parseManifest(text, root, 'manifest'), checks } };
}
