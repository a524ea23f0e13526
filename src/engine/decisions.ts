import { decideBudget } from './budget.ts';
import { finalReviews } from './closing.ts';
import type { CommandOf } from './commands.ts';
import type { Draft } from './draft.ts';
import { Refusal } from './errors.ts';
import { conclude, lastWriter, returnTarget, sendBack } from './flow.ts';
import { choicesAt, driftWriter, openGate, specOf } from './gates.ts';
import type { Keyword } from './keywords.ts';
import { type Argv, sameCommand } from './manifest.ts';
import { approveCommands, approveManifest } from './manifest-changes.ts';
import { expandTasks, lastOf, planBefore } from './plan.ts';
import { hasOnlyOldFailures, passed } from './proofs.ts';
import { type Gate, type Outcome, type Run, STEPLAMP, type Step } from './run.ts';
import { decideCheck } from './start.ts';
import { expectsRed, proofOf, stepOf, stepsAfter, writes } from './steps.ts';
import { listSome } from './text.ts';
import { isSameCode } from './tree-id.ts';

type Decide = CommandOf<'decide'>;

export function decideGate(draft: Draft, command: Decide): void {
  const { gate: id, hash, keyword, note, via, turnedDown } = command;
  const gate = gateToDecide(draft.run, id, hash, keyword);
  if (
    draft.stamp.actor === 'directive' &&
    (keyword !== 'APPROVE' || !['step', 'chain', 'commands'].includes(gate.kind))
  ) {
    throw new Refusal('A --directive file can approve only a manifest, a plan or commands. A person must decide this.');
  }
  if (gate.kind === 'question' && keyword === 'REVISE' && !note) throw new Refusal('Give the answer as the note.');
  draft.emit({ type: 'gate-decided', gate: id, hash, keyword, note, via, turnedDown });
  if (gate.kind === 'budget') decideBudget(draft, keyword, note);
  const held = gate.steps.map((step) => stepOf(draft.run, step));
  if (gate.kind === 'check' && keyword !== 'BLOCK') decideCheck(draft, gate, command);
  else if (keyword === 'APPROVE') approve(draft, gate, held, command);
  else if (keyword === 'REVISE') revise(draft, gate, held, note);
  else if (keyword === 'REPLAN') replan(draft, gate, held, note);
  else if (keyword === 'REVERT') revert(draft, gate, command);
  else park(draft, gate);
}

export function gateToDecide(run: Run, id: string, hash: string, keyword: Keyword): Gate {
  const gate = run.gates.find((open) => open.id === id && open.hash === hash);
  if (!gate) throw new Refusal('That gate was decided or has changed since it was shown. Look again.');
  const choices = choicesAt(run, gate);
  if (!choices[keyword]) throw new Refusal(`${keyword} does not apply here. Use ${Object.keys(choices).join(', ')}.`);
  return gate;
}

function approve(draft: Draft, gate: Gate, held: Step[], { tree }: Decide): void {
  if (gate.approvesManifest) approveManifest(draft, tree);
  approveCommands(draft, gate.commands);
  for (const digest of (draft.byPerson && gate.risks) || []) draft.emit({ type: 'action-allowed', digest });
  if (gate.doubts) draft.emit({ type: 'doubts-accepted', doubts: gate.doubts });
  if (gate.kind === 'chain' && draft.run.pins.length === 0) draft.emit({ type: 'tests-pinned', tree });
  if (gate.kind === 'drift' || gate.kind === 'widen') keep(draft, gate);
  if (gate.kind === 'closing' && gate.tree) draft.emit({ type: 'tree-accepted', tree: gate.tree });
  for (const step of held) {
    if (gate.kind === 'step') passGate(draft, step);
    if (gate.kind === 'takeover') moveOn(draft, step);
    if (gate.kind === 'old-failures') acceptOldFailures(draft, step);
    if (gate.kind === 'commit') draft.emit({ type: 'foreign-commit-allowed', step: step.id });
  }
}

function passGate(draft: Draft, step: Step): void {
  const { run } = draft;
  const tasks = planBefore(run, step)?.result?.tasks;
  draft.emit({ type: 'step-ended', step: step.id, outcome: outcomeAfterGate(run, step) });
  if (tasks) {
    const steps = expandTasks(run.taskSteps, tasks, step.id);
    draft.emit({ type: 'tasks-planned', tasks, after: step.id, steps, last: lastOf(steps) });
  }
  if (run.planOnly && isPlanSettled(draft.run)) draft.emit({ type: 'parked', planned: true });
}

/** A step's outcome once its gate is approved. A failed or skipped step keeps that outcome. */
function outcomeAfterGate(run: Run, step: Step): Outcome {
  if (step.outcomeAtGate === 'failed' || step.outcomeAtGate === 'skipped') return step.outcomeAtGate;
  const hasPassed = (argv: Argv): boolean =>
    !!step.proofs?.some((proof) => sameCommand(proof.argv, argv) && passed(proof));
  const commands = proofOf(run, step);
  return !expectsRed(step) && commands.length > 0 && commands.every(hasPassed) ? 'proven' : 'approved';
}

/** The step is checked again, and these commands then count as acceptable if they have no new failures. */
function acceptOldFailures(draft: Draft, { proofs = [] }: Step): void {
  draft.emit({ type: 'old-failures-accepted', commands: proofs.filter(hasOnlyOldFailures).map(({ argv }) => argv) });
}

/** True once the plan is approved, or the manifest in a pipeline that has no plan. */
function isPlanSettled(run: Run): boolean {
  const plan = run.steps.find(({ report }) => report === 'plan');
  const hasWorkLeft = run.steps.some(({ phase }) => phase !== 'ended');
  return hasWorkLeft && (!plan || plan.phase === 'ended');
}

function moveOn(draft: Draft, step: Step): void {
  conclude(draft, step, step.failures > 0 || step.phase !== 'working' ? 'failed' : 'skipped');
}

/** Adds the gate's paths to the scope. Claude may write to them only if it asked to widen the scope. */
function keep(draft: Draft, { kind, steps, paths = [] }: Gate): void {
  draft.emit({ type: 'scope-amended', paths, granted: kind === 'widen' ? { step: steps[0] } : undefined });
  if (draft.run.strays.length > 0) draft.emit({ type: 'strays-settled', paths });
}

function revise(draft: Draft, gate: Gate, held: Step[], note: string): void {
  const said = `The person asked for changes${note ? `: ${note}` : '.'}`;
  const [step] = held;
  switch (gate.kind) {
    case 'step':
      if (step) sendBack(draft, returnTarget(draft.run, step) ?? step, [said], false);
      return;
    case 'takeover':
      if (step) tryAgain(draft, step, held, note ? [said] : []);
      return;
    case 'closing': {
      const [review] = finalReviews(draft.run).filter(({ tree }) => !isSameCode(tree, gate.tree));
      const writer = lastWriter(draft.run);
      if (review && !note) for (const each of finalReviews(draft.run)) sendBack(draft, each, [], false);
      else if (writer) sendBack(draft, writer, [said, ...(gate.details ?? [])], false);
      return;
    }
    case 'drift': {
      const target = driftWriter(draft.run, gate);
      const about = `That is about ${listSome(gate.paths ?? [])}, outside the scope. To change those, ask with widen_scope.`;
      if (target) sendBack(draft, target, [`${said}\n${about}`], false);
      return;
    }
    case 'commit':
      if (step) draft.emit({ type: 'step-ended', step: step.id, outcome: 'skipped' });
      return;
    case 'old-failures': {
      const target = step && (writes(step) ? step : (returnTarget(draft.run, step) ?? lastWriter(draft.run) ?? step));
      if (target) sendBack(draft, target, [`${said}\nMake these pass too. ${gate.details?.[0] ?? ''}`], false);
      return;
    }
    case 'commands':
    case 'risk': {
      const writer = step && writes(step) ? step : lastWriter(draft.run);
      if (writer) sendBack(draft, writer, [said, gate.question], false);
      else park(draft, gate);
      return;
    }
    case 'chain':
      // A chain that was turned down cannot go on, though the lead may propose another.
      park(draft, gate);
      return;
    default:
  }
}

function tryAgain(draft: Draft, step: Step, held: Step[], said: string[]): void {
  const target = step.phase === 'rejected' ? returnTarget(draft.run, step) : undefined;
  if (target) {
    sendBack(draft, target, [...held.flatMap(({ feedback }) => feedback), ...said], false);
    return;
  }
  draft.emit({ type: 'rounds-renewed', step: step.id });
  draft.emit({ type: 'step-reopened', step: step.id, feedback: said[0], counts: false });
}

function replan(draft: Draft, gate: Gate, held: Step[], note: string): void {
  const { run } = draft;
  const leadsHere = (step: Step): boolean =>
    held.length === 0 || held.includes(step) || stepsAfter(run, step.id).some((later) => held.includes(later));
  const earlier = run.steps.filter(
    (step) => !step.task && step.phase !== 'queued' && step.worker !== STEPLAMP && leadsHere(step),
  );
  const target =
    earlier.findLast((step) => step.report === 'plan') ??
    earlier.findLast((step) => step.report === 'manifest') ??
    held[0] ??
    lastWriter(run);
  if (gate.kind === 'chain' || !target) park(draft, gate);
  else sendBack(draft, target, [`The person asked for a new plan${note ? `: ${note}` : '.'}`], false);
}

function revert(draft: Draft, gate: Gate, { reverted }: Decide): void {
  const { approvedManifest, strays } = draft.run;
  if (gate.kind === 'manifest-changed' && approvedManifest)
    draft.emit({ type: 'manifest-drafted', manifest: approvedManifest });
  if (reverted) draft.emit({ type: 'reverted', edit: reverted });
  if (reverted && strays.length > 0) draft.emit({ type: 'strays-settled', paths: gate.paths ?? [] });
}

/** Parks the run and reopens the gate, so that the question is asked again when the run is resumed. */
function park(draft: Draft, gate: Gate): void {
  draft.emit({ type: 'parked' });
  openGate(draft, specOf(gate));
}
