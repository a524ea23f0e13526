import { statSync } from 'node:fs';
import type { Plan } from './mounts.ts';
import { ancestorsOf } from './places.ts';

const MOST_KEPT = 16;

interface Kept {
  plan: Plan;
  times: [folder: string, changedAt: number][];
}

const kept = new Map<string, Kept>();

/**
 * Planning takes longer than judging a call, so a plan is reused while no folder that it looked into has gained or lost
 * an entry. `make` gives the plan and every path that went into it.
 */
export function cachedPlan(key: string, make: () => { plan: Plan; paths: string[] }): Plan {
  const known = kept.get(key);
  if (known?.times.every(([folder, time]) => changedAt(folder) === time)) return known.plan;
  kept.delete(key);
  const { plan, paths } = make();
  const folders = new Set([...plan.growable.keys(), ...paths.flatMap(ancestorsOf)]);
  // A folder that is missing can appear only by changing the one above it.
  const times = [...folders]
    .map((folder): Kept['times'][number] => [folder, changedAt(folder)])
    .filter(([, time]) => time > 0);
  if (kept.size >= MOST_KEPT) kept.clear();
  if (times.every(([, time]) => isSettled(time))) kept.set(key, { plan, times });
  return plan;
}

/** A folder's time comes from a coarse clock, on some disks in seconds. A second change within one tick leaves no trace. */
function isSettled(time: number): boolean {
  return Date.now() - time > (time % 1000 === 0 ? 2000 : 50);
}

function changedAt(folder: string): number {
  try {
    return statSync(folder, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  } catch {
    return 0;
  }
}
