import { stringify } from 'yaml';
import type { ToolInput } from '../claude/tool-schemas.ts';
import type { CommandOf } from '../engine/commands.ts';
import type { ManifestFile, Report, Step } from '../engine/run.ts';
import type { Actor } from '../engine/stamp.ts';
import { redact } from '../judge/redact.ts';
import { renderArtifact } from '../store/artifacts.ts';
import { replaceFile } from '../store/files.ts';
import { parseManifest, writeManifest } from '../store/manifest-file.ts';
import { sha256 } from '../store/signing-key.ts';
import { noticeEdits } from './run-files.ts';
import { MANIFEST_NAME, type RunHandle } from './run-handle.ts';

export interface Worker {
  actor: Actor;
  agent?: string;
}

const DRAFT_NOTES = 'draft-provenance.md';

/** Ends the work on a step, and writes its artifact. The check that follows is the driver's. */
export async function handIn(
  handle: RunHandle,
  step: Step,
  { actor, agent }: Worker,
  submitted?: ToolInput<'report'>,
): Promise<void> {
  const tree = await handle.workspace.snapshot();
  noticeEdits(handle);
  const command: CommandOf<'hand-in'> = { type: 'hand-in', step: step.id, tree, agent };
  const files = new Map<string, string>();
  if (submitted) {
    const { body, manifest, ...fields } = submitted;
    const report = redacted(fields);
    const text = renderArtifact(step.title, redact(body), report);
    command.report = { ...report, digest: sha256(text) };
    files.set(step.report === 'manifest' ? DRAFT_NOTES : (step.artifact ?? `${step.id}.md`), text);
    if (
      manifest &&
      step.report === 'manifest' &&
      (report.status === 'CLEAN' || report.status === 'DONE_WITH_CONCERNS')
    ) {
      command.manifest = drafted(handle, manifest);
      const proposed = handle.run.openPipeline ? command.manifest.value?.type : undefined;
      command.pipeline = proposed === undefined ? undefined : handle.setup.pipeline(proposed);
      files.set(MANIFEST_NAME, command.manifest.text);
    }
  }
  handle.rehearse(actor, command);
  for (const [name, text] of files) replaceFile(handle.pathOf(name), text);
  handle.issue(actor, command);
}

function drafted(handle: RunHandle, fields: object): ManifestFile {
  const { root } = handle.store.project;
  const text = redact(writeManifest(parseManifest(stringify(fields), root, 'manifest')));
  return { text, value: parseManifest(text, root, 'manifest') };
}

function redacted(report: Report): Report {
  return JSON.parse(JSON.stringify(report, (_, value: unknown) => (typeof value === 'string' ? redact(value) : value)));
}
