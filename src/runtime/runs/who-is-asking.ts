import { Refusal } from '../../engine/errors.ts';
import type { Actor } from '../../engine/stamp.ts';
import { claimant } from '../../store/claim.ts';
import { supervisorPids } from '../../store/launches.ts';
import type { Store } from '../../store/store.ts';
import { ancestorsOf, MARKER_VARIABLE } from '../../terminal/processes/table.ts';

/** Who is running this command. From inside a supervised Claude or a proof, it is never the person. */
export function actorAt(store: Store): Actor {
  if (store.env[MARKER_VARIABLE]) return 'lead';
  const supervisors = [...supervisorPids(store.stateDir), ...driverOf(store)];
  return supervisors.length > 0 && ancestorsOf(process.pid).some((pid) => supervisors.includes(pid))
    ? 'lead'
    : 'person';
}

export function requirePerson(store: Store): void {
  if (actorAt(store) !== 'person')
    throw new Refusal('Only a person can do that, and this is running inside a supervised session. Ask them.');
}

/** Finds supervisors through the project's files, since a command with another HOME cannot see the list of launches. */
function driverOf(store: Store): number[] {
  const runs = new Set([store, ...store.allStores()].flatMap((each) => each.state().foreground ?? []));
  return [...runs].flatMap((id) => claimant(store.driverClaim(id)) ?? []);
}
