import { mayOverlap } from '../engine/paths.ts';
import type { Gate, Run } from '../engine/run.ts';
import { grantedPaths } from '../engine/steps.ts';
import { listSome } from '../engine/text.ts';
import type { Store } from '../store/store.ts';

/** At a gate that sets or widens a scope: the unfinished runs in other checkouts that may write the same files. */
export function overlapWarnings(store: Store, run: Run, gate: Gate): string[] {
  const asked = gate.approvesManifest ? run.manifest?.value?.allowed_paths : gate.kind === 'widen' && gate.paths;
  if (!asked) return [];
  const others = store.allStores().flatMap((each) => each.state().foreground ?? []);
  return others.flatMap((id) => {
    if (id === run.id || !store.runIds().includes(id)) return [];
    const other = store.readRun(id);
    const manifest = (other.approvedManifest ?? other.manifest)?.value;
    if (other.ended || !manifest) return [];
    const theirs = [...manifest.allowed_paths, ...grantedPaths(other)];
    const shared = asked.filter((path) => theirs.some((their) => mayOverlap(path, their)));
    return shared.length > 0
      ? `The scope overlaps that of the run ${id}, in ${listSome(shared)}. Their changes may conflict when merged.`
      : [];
  });
}
