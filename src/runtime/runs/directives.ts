import { isDeepStrictEqual } from 'node:util';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { sameCommand } from '../../engine/manifest.ts';
import type { Action, Pipeline } from '../../engine/pipeline.ts';
import type { Gate } from '../../engine/run.ts';
import { readText } from '../../store/files.ts';
import { failedAssertions } from '../../store/formats/assertions.ts';
import { type Directive, loadDirective } from '../../store/formats/directive.ts';
import { unclearedRisks } from '../checks/proof-risk.ts';
import type { RunHandle } from './run-handle.ts';

/** The directive, or the manifest under it, is no longer what a person passed. */
export class Divergence extends Refusal {}

export function boundDirective({ run, store }: RunHandle): Directive | undefined {
  if (!run.directive) return undefined;
  const { path, hash } = run.directive;
  let directive: Directive | undefined;
  try {
    directive = loadDirective(path, store.project.root);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  if (directive?.hash !== hash)
    throw new Divergence(
      `The directive ${path} has changed or gone since it was bound to this run. Put it back, or abandon the run.`,
    );
  return directive;
}

/** Refuses a directive with a condition that no step of the pipeline checks, since it would seem to have been met. */
export function refuseUncheckedTerms({ manager, scopeLock }: Directive, { name, steps }: Pipeline): void {
  const lacks = (action: Action): boolean => !steps.some((step) => step.action === action);
  const term =
    (manager.length > 0 && lacks('promote') && 'acceptance.manager') || (scopeLock && lacks('policy') && 'scope_lock');
  if (term)
    throw new Refusal(
      `No step of the ${name} pipeline checks the directive's ${term}. Remove that key from the directive, or use --pipeline feature.`,
    );
}

/** Passes the gates that the directive has decided already. Returns whether it passed one. */
export function applyDirective(handle: RunHandle): boolean {
  const directive = boundDirective(handle);
  const { run } = handle;
  if (!directive || run.ended || run.parked) return false;
  const wasApproved = run.decisions.some(({ by }) => by === 'directive');
  if (
    wasApproved &&
    run.gates.some(({ kind, approvesManifest }) => kind === 'manifest-changed' && approvesManifest) &&
    differingFields(handle, directive).length > 0
  ) {
    throw new Divergence('The manifest no longer matches the directive that approved it.');
  }
  const gate = run.gates.find((open) => whyNotApproved(handle, directive, open).length === 0);
  if (!gate) return false;
  const note = [directive.author, directive.authority].filter(Boolean).join(', ');
  handle.issue('directive', {
    type: 'decide',
    gate: gate.id,
    hash: gate.hash,
    keyword: 'APPROVE',
    note,
    via: 'directive',
    tree: run.tree,
  });
  return true;
}

export function whyNotApproved(handle: RunHandle, directive: Directive, gate: Gate): string[] {
  const { run } = handle;
  const steps = run.steps.filter(({ id }) => gate.steps.includes(id));
  const [step] = steps;
  const isManifestGate = step?.report === 'manifest';
  const isPlanGate =
    step?.report === 'plan' ||
    (step?.worker === 'steplamp' &&
      !step.action &&
      run.steps.some(({ report, phase }) => report === 'plan' && phase === 'ended'));
  const isCommandGate = gate.kind === 'chain' || gate.kind === 'commands';
  if (!isCommandGate && (gate.kind !== 'step' || !(isManifestGate || isPlanGate)))
    return ['A directive cannot decide this gate.'];
  const trusted = [...directive.trustedCommands, ...(directive.manifest?.checks ?? [])];
  const commands = gate.commands ?? [];
  const untrusted = commands.filter((argv) => !trusted.some((known) => sameCommand(known, argv)));
  const differing = gate.approvesManifest ? differingFields(handle, directive) : [];
  return [
    ...(differing.length > 0 ? [`The manifest differs from the directive's in ${differing.join(', ')}.`] : []),
    ...untrusted.map((argv) => `The directive does not list \`${formatCommand(argv)}\` under trusted_commands.`),
    ...(isCommandGate
      ? unclearedRisks(handle, commands).map((argv) => `The judge would stop \`${formatCommand(argv)}\`.`)
      : []),
    ...(isPlanGate && !isCommandGate && directive.plan.length === 0
      ? ['The directive has no acceptance.plan, so it cannot approve the plan.']
      : []),
    ...(isPlanGate && !isCommandGate ? directiveObjections(handle, 'plan') : []),
  ];
}

export function directiveObjections(handle: RunHandle, about: 'plan' | 'manager'): string[] {
  const directive = boundDirective(handle);
  const manifest = handle.run.manifest?.value;
  return directive && manifest
    ? failedAssertions(directive[about], (name) => readText(handle.pathOf(name)), manifest)
    : [];
}

/** The fields in which the run's manifest is not the directive's. The order of paths means nothing. */
function differingFields({ run }: RunHandle, { manifest }: Directive): string[] {
  // Through JSON, a field that is absent and one that is undefined are the same.
  const plain = (value: unknown): Record<string, unknown> =>
    JSON.parse(JSON.stringify(value ?? {}), (key, each) => (key.endsWith('_paths') ? each.toSorted() : each));
  const [ours, theirs] = [plain(run.manifest?.value), plain(manifest)];
  return Object.keys({ ...ours, ...theirs }).filter((key) => !isDeepStrictEqual(ours[key], theirs[key]));
}
