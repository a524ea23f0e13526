import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Check } from '../../engine/commands.ts';
import type { PolicyResult, TreeId } from '../../engine/evidence.ts';
import { matchPaths } from '../../engine/paths.ts';
import type { Action } from '../../engine/pipeline.ts';
import { passed } from '../../engine/proofs.ts';
import type { Step } from '../../engine/run.ts';
import { writeStatusLine } from '../../engine/status-line.ts';
import { taskOf } from '../../engine/steps.ts';
import { oneLine } from '../../engine/text.ts';
import { redact, redactProse } from '../../judge/redact.ts';
import { showCommand } from '../../judge/redact-values.ts';
import { replaceFile } from '../../store/files.ts';
import { type ScopeLock, scopeLockSchema } from '../../store/formats/scope-lock.ts';
import { readYamlFile } from '../../store/formats/yaml-file.ts';
import { runPolicy } from '../../workspace/policy/policy.ts';
import { runPreflight } from '../../workspace/policy/preflight.ts';
import { boundDirective, directiveObjections } from '../runs/directives.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { jobsFor, type ProofSetting, prove } from './prover.ts';

type Perform = (handle: RunHandle, setting: ProofSetting, step: Step, tree: TreeId) => Promise<Check>;

const SCOPE_LOCK = 'scope-lock.yaml';

/** The work of the steps that need no model. */
export const ACTIONS: Record<Action, Perform> = {
  async 'save-request'(handle, _setting, step, tree) {
    const { request, goal } = handle.run;
    writeArtifact(handle, step, redactProse(request ?? goal));
    return { kind: 'ran', tree, proofs: [], outputs: [] };
  },

  async preflight(handle, _setting, step, tree) {
    const { run, store } = handle;
    const manifest = run.manifest?.value;
    const policy = manifest ? await runPreflight({ root: store.project.root, manifest }) : [];
    writeArtifact(handle, step, policyReport(step, policy));
    return { kind: 'ran', tree, proofs: [], outputs: [], policy };
  },

  async policy(handle, setting, step, tree) {
    const { run, store, workspace, scope } = handle;
    const manifest = run.manifest?.value;
    const given = { root: store.project.root, workspace, from: run.baseline, to: tree, scopeLock: scopeLockOf(handle) };
    const policy = manifest && scope ? await runPolicy({ ...given, manifest, scope }) : [];
    const { proofs, outputs } = await prove(handle, setting, tree, jobsFor(step.id, run.policyCommands));
    const own = proofs.map(
      (proof): PolicyResult => ({
        name: showCommand(proof.argv),
        outcome: passed(proof) ? 'pass' : 'fail',
        details: [],
      }),
    );
    writeArtifact(handle, step, policyReport(step, [...policy, ...own]));
    return { kind: 'ran', tree, proofs, outputs, policy };
  },

  async promote(handle, _setting, _step, tree) {
    return { kind: 'ran', tree, proofs: [], outputs: [], objections: directiveObjections(handle, 'manager') };
  },

  async generate(handle, setting, step, tree) {
    const generator = taskOf(handle.run, step)?.generator;
    const { proofs, outputs, after } = await prove(
      handle,
      setting,
      tree,
      jobsFor(step.id, generator ? [generator] : []),
    );
    const isOwn = typeof step.owns === 'string' ? (): boolean => true : matchPaths(step.owns);
    const edit = { from: tree, to: after, paths: outputs.filter(isOwn) };
    handle.issue('steplamp', {
      type: 'record-writes',
      step: step.id,
      edit,
      known: [],
      strays: outputs.filter((path) => !isOwn(path)),
    });
    return { kind: 'ran', tree: after, proofs, outputs: [] };
  },
};

function scopeLockOf(handle: RunHandle): ScopeLock | undefined {
  const path = [handle.pathOf(SCOPE_LOCK), join(handle.store.project.home, SCOPE_LOCK)].find((each) =>
    existsSync(each),
  );
  return boundDirective(handle)?.scopeLock ?? (path === undefined ? undefined : readYamlFile(path, scopeLockSchema));
}

function policyReport(step: Step, results: PolicyResult[]): string {
  const lines = results.flatMap(({ name, outcome, details }) => [
    `- **${outcome}** \`${oneLine(name)}\``,
    ...details.map((detail) => `  - ${oneLine(redact(detail))}`),
  ]);
  const failed = results.filter(({ outcome }) => outcome === 'fail').map(({ name }) => name);
  const status = writeStatusLine({
    status: failed.length > 0 ? 'ERRORS_REMAINING' : 'CLEAN',
    detail: failed.join(', '),
  });
  return `# ${oneLine(redact(step.title))}\n\n${lines.join('\n')}\n\n${status}\n`;
}

function writeArtifact(handle: RunHandle, { artifact }: Step, text: string): void {
  if (artifact) replaceFile(handle.pathOf(artifact), text);
}
