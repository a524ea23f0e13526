import { Refusal } from '../engine/errors.ts';
import type { Actor } from '../engine/stamp.ts';
import { supervisorPids } from '../store/launches.ts';
import type { Store } from '../store/store.ts';
import { ancestorsOf, MARKER_VARIABLE } from '../terminal/process-table.ts';

/** Whoever runs a command from inside a supervised Claude, or from a proof, is not the person. */
export function actorAt({ env, stateDir }: Store): Actor {
  if (env[MARKER_VARIABLE]) return 'lead';
  const supervisors = supervisorPids(stateDir);
  return supervisors.length > 0 && ancestorsOf(process.pid).some((pid) => supervisors.includes(pid))
    ? 'lead'
    : 'person';
}

export function requirePerson(store: Store): void {
  if (actorAt(store) !== 'person')
    throw new Refusal('Only a person can do that, and this is running inside a supervised session. Ask them.');
}
