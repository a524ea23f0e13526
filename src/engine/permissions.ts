import { CHAIN } from './chain.ts';
import { LEAD, type Run, type Step } from './run.ts';
import { approvedManifest, holdingGate, isLive, writes } from './steps.ts';
import { listSome } from './text.ts';
import { stepInHand, type Turn } from './turn.ts';

/** What a worker may write now. The manifest's scope, where there is one, applies on top of this. */
export interface Permissions {
  /** The step that its writes count for. */
  step?: Step;
  paths: 'any' | 'tests' | string[];
  /** Further paths that a person granted to the step. */
  granted: string[];
  /** Whether it may change git's index and history. */
  mayCommit: boolean;
  /** What the worker is told when a write is refused. */
  reason: string;
}

export const HALTED = 'The project is halted, so you may only read until the person releases it.';

const UNLIMITED: Permissions = { paths: 'any', granted: [], mayCommit: true, reason: '' };

/** `run` is the one that steplamp drives in this checkout. `roleStep` is absent for the lead. */
export function permissionsFor(
  run: Run | undefined,
  { roleStep, turn, isHalted }: { roleStep?: string; turn: Turn; isHalted: boolean },
): Permissions {
  if (isHalted) return nothing(HALTED);
  const live = run && isLive(run) ? run : undefined;
  if (turn.run !== undefined && turn.run !== live?.id) {
    const what = run?.id === turn.run && run.ended === 'completed' ? 'The run is over' : 'The person set the run aside';
    return nothing(`${what}. Write nothing until the person asks you to; end your turn.`);
  }
  const step = live && stepInHand(live, roleStep, turn);
  if (roleStep !== undefined && !step) return nothing('Your step is over. End your turn.');
  return live ? { ...inRun(live, step, turn), step } : UNLIMITED;
}

function inRun(run: Run, step: Step | undefined, turn: Turn): Permissions {
  if (run.manifest ? !approvedManifest(run) : run.pipeline !== CHAIN)
    return nothing(
      'Nothing may be written until the person approves a manifest. Read as you like, and follow the next move.',
    );
  const gate = step ? holdingGate(run, step) : run.gates[0];
  if (gate && !(gate.kind === 'takeover' && step && turn.byPerson))
    return nothing(
      `The run waits for the person ("${gate.question}"). Write nothing until they decide; end your turn.`,
    );
  if (!step) return nothing('No step of yours is open, so you may only read. Other workers do the open steps.');
  if (step.phase !== 'working') return nothing(`${step.title} is handed in, so its files are closed. End your turn.`);
  if (!writes(step))
    return nothing(`${step.title} is read-only. Put what you find in your report; steplamp writes the artifact.`);
  if (step.owns === 'manifest')
    return step.worker === LEAD
      ? UNLIMITED
      : { ...UNLIMITED, mayCommit: false, reason: 'Leave commits and the index to steplamp and the person.' };
  return {
    paths: step.owns,
    granted: run.grants.flatMap((grant) => (grant.step === step.id ? grant.path : [])),
    mayCommit: false,
    reason:
      step.owns === 'tests'
        ? 'This step writes only test files. Leave the rest to the builder.'
        : `Your task owns only ${listSome(step.owns)}, and makes no commits. Report what else is needed, or ask with widen_scope.`,
  };
}

function nothing(reason: string): Permissions {
  return { paths: [], granted: [], mayCommit: false, reason };
}
