import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ancestorsOf, type Rules } from './places.ts';

/** Makes a path and all below it writable or read-only. A later mount wins over an earlier one. */
export interface Mount {
  path: string;
  isWritable: boolean;
}

export interface Plan {
  mounts: Mount[];
  /** The closed folders in which a command can still make new entries, with the entries that they have now. */
  growable: Map<string, string[]>;
}

export interface Needs {
  /** Closed folders that must take new entries, each with the most existing ones that it is worth mounting for that. */
  growable: Map<string, number>;
  /** The total beyond which other folders become read-only as a whole. */
  mostMounts: number;
}

/**
 * Turns rules into mounts. A closed folder with something open in it can be handled in two ways. Mounting each of its
 * other entries read-only leaves room for new ones, such as a tool's first cache, and keeps the open paths on one
 * mount, which renames and hard links need. Mounting it whole is quicker, since bubblewrap's time grows with the square
 * of the number of mounts. So the first way is used while it is cheap, and the fullest folders give it up first.
 */
export function planMounts(rules: Rules, needs: Needs): Plan {
  const leadsToOpen = new Set([...rules].flatMap(([path, access]) => (access === 'open' ? ancestorsOf(path) : [])));
  const ruledChildren = childrenOnTheWayTo([...rules.keys(), ...needs.growable.keys()]);
  const listings = new Map<string, string[] | undefined>();
  const mountedWhole = new Set<string>();

  function entriesToMount(path: string, isWritableNow: boolean): string[] | undefined {
    const isWanted = needs.growable.has(path) || (isWritableNow && leadsToOpen.has(path) && !mountedWhole.has(path));
    if (!isWanted) return undefined;
    if (!listings.has(path)) listings.set(path, entriesOf(path));
    const entries = listings.get(path);
    return entries && entries.length <= (needs.growable.get(path) ?? Infinity) ? entries : undefined;
  }

  function visit(plan: Plan, path: string, isOpenAbove: boolean, isWritableNow: boolean): Plan {
    const isOpen = rules.has(path) ? rules.get(path) === 'open' : isOpenAbove;
    const entries = isOpen ? undefined : entriesToMount(path, isWritableNow);
    const isWritable = isOpen || entries !== undefined;
    if (isWritable !== isWritableNow) plan.mounts.push({ path, isWritable });
    if (entries) plan.growable.set(path, entries);
    for (const child of entries ?? [...(ruledChildren.get(path) ?? [])].filter(existsSync))
      visit(plan, child, isOpen, isWritable);
    return plan;
  }

  for (;;) {
    const plan = visit({ mounts: [], growable: new Map() }, '/', false, true);
    const [fullest] = [...plan.growable]
      .filter(([path]) => path !== '/' && !needs.growable.has(path))
      .sort(([, first], [, second]) => second.length - first.length);
    if (plan.mounts.length <= needs.mostMounts || !fullest) return plan;
    mountedWhole.add(fullest[0]);
  }
}

function childrenOnTheWayTo(paths: string[]): Map<string, Set<string>> {
  const children = new Map<string, Set<string>>();
  for (const path of paths) {
    ancestorsOf(path).forEach((parent, at, all) => {
      children.set(parent, (children.get(parent) ?? new Set<string>()).add(all[at + 1] ?? path));
    });
  }
  return children;
}

/** A symlink cannot be mounted over. What it leads to has a rule of its own. */
function entriesOf(dir: string): string[] | undefined {
  try {
    return readdirSync(dir, { withFileTypes: true }).flatMap((entry) =>
      entry.isFile() || entry.isDirectory() ? join(dir, entry.name) : [],
    );
  } catch {
    return undefined;
  }
}
