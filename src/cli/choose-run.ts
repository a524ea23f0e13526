import { Refusal } from '../engine/errors.ts';
import { listSome } from '../engine/text.ts';
import { actorAt } from '../runtime/runs/who-is-asking.ts';
import type { Store } from '../store/store.ts';

/**
 * The run that a verb acts on: the named one, or this checkout's foreground run, or else the only unfinished run in
 * another worktree. With `wantsLive`, that last one is also preferred to a foreground run that has ended.
 */
export function chooseRun(store: Store, name: string | undefined, { wantsLive = false } = {}): string {
  const id = name === undefined ? (runElsewhere(store, wantsLive) ?? store.requireRun()) : store.requireRun(name);
  if (store.storeOfRun(id) !== store && actorAt(store) !== 'person')
    throw new Refusal(`The run ${id} works in another worktree, and only a person can act on it from here.`);
  return id;
}

/** The only unfinished run in another worktree. Undefined if there is none, or this checkout has a run of its own. */
export function runElsewhere(store: Store, wantsLive: boolean): string | undefined {
  const { foreground } = store.state();
  const isUnfinished = (id: string): boolean => store.runIds().includes(id) && !store.readRun(id).ended;
  if (foreground !== undefined && (!wantsLive || isUnfinished(foreground))) return undefined;
  const others = store.allStores().flatMap((each) => (each === store ? [] : (each.state().foreground ?? [])));
  const unfinished = others.filter(isUnfinished);
  if (unfinished.length === 0 || actorAt(store) !== 'person') return undefined;
  if (unfinished.length > 1)
    throw new Refusal(
      `Several runs are under way in worktrees: ${listSome(unfinished, 12)}. Name one: with --run RUN, or as the command’s argument where it takes one.`,
    );
  return unfinished[0];
}
