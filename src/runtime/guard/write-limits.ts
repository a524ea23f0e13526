import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { toolName } from '../../agents/claude/tool-names.ts';
import { CHAIN } from '../../engine/chain.ts';
import { matchPaths, type PathTest } from '../../engine/paths.ts';
import { LEAD, type Run, type Step } from '../../engine/run.ts';
import { compileScope, type Scope } from '../../engine/scope.ts';
import { approvedManifest, holdingGate, leadStep, writes } from '../../engine/steps.ts';
import { isTestFile } from '../../engine/test-files.ts';
import { listSome } from '../../engine/text.ts';
import type { JudgeContext } from '../../judge/ruling.ts';

export type Limit = NonNullable<JudgeContext['limit']>;

const ownPaths = new WeakMap<string[], Scope>();

export function nothing(why: string): Limit {
  return { mayWrite: () => false, why };
}

/** When a person has taken a step over, the lead may work on it with them. */
export function stepOfLead(run: Run): Step | undefined {
  const isTakenOver = (step: Step): boolean =>
    step.phase === 'working' && !step.agent && holdingGate(run, step)?.kind === 'takeover';
  return leadStep(run) ?? run.steps.find(isTakenOver);
}

/** What the worker on `step` may write, within the scope. Nothing is returned where the scope is the only limit. */
export function limitFor(run: Run, step: Step | undefined, root: string): Limit | undefined {
  const isUnapproved = run.manifest ? !approvedManifest(run) : run.pipeline !== CHAIN;
  if (isUnapproved) {
    return nothing(
      'Nothing may be written until the person approves a manifest. Read as you like, and follow the next move.',
    );
  }
  const gate = step ? holdingGate(run, step) : run.gates[0];
  if (gate && (gate.kind !== 'takeover' || !step))
    return nothing(
      `The run waits for the person ("${gate.question}"). Write nothing until they decide; end your turn.`,
    );
  if (!step)
    return nothing(`No step of yours is open, so you may only read. Call ${toolName('brief')} for the next move.`);
  if (step.phase !== 'working') return nothing(`${step.title} is handed in, so its files are closed. End your turn.`);
  if (!writes(step))
    return nothing(`${step.title} is read-only. Put what you find in your report; steplamp writes the artifact.`);
  if (step.owns === 'manifest')
    return step.worker === LEAD
      ? undefined
      : { mayWrite: (path) => path !== '.git', why: 'Leave commits and the index to steplamp and the person.' };
  const isAmended = matchPaths(run.grants.flatMap((grant) => (grant.step === step.id ? grant.path : [])));
  if (step.owns === 'tests')
    return {
      mayWrite: (path) => isTestFile(path) || isAmended(path),
      why: 'This step writes only test files. Leave the rest to the builder.',
    };
  const isOwn = ownedBy(step.owns, root);
  return {
    mayWrite: (path) => isOwn(path) || isAmended(path),
    why: `Your task owns only ${listSome(step.owns)}, and makes no commits. Report what else is needed, or ask with ${toolName('widen_scope')}.`,
  };
}

/** Read as a scope is, so that a lockfile goes with its package file. */
function ownedBy(entries: string[], root: string): PathTest {
  const rules = { allowed_paths: entries, forbidden_paths: [], target_repos: [] };
  const scope = ownPaths.get(entries) ?? compileScope(rules, [], (path) => existsSync(join(root, path)));
  ownPaths.set(entries, scope);
  return (path) => scope.standingOf(path) === 'allowed';
}
