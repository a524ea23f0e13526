import { statSync } from 'node:fs';

const MOST_KEPT = 32;

type Time = [path: string, changedAt: number];

/**
 * Keeps results that were worked out from the disk, for as long as none of the paths that went into them changes. A
 * folder changes when it gains or loses an entry.
 */
export class DiskCache<Value> {
  private readonly kept = new Map<string, { value: Value; times: Time[] }>();

  get(key: string): Value | undefined {
    const known = this.kept.get(key);
    if (known?.times.every(([path, time]) => changedAt(path) === time)) return known.value;
    this.kept.delete(key);
    return undefined;
  }

  /** `since` is when the work began. `paths` must include the folder above any that is missing. */
  set(key: string, value: Value, paths: Iterable<string>, since: number): void {
    const times = [...new Set(paths)].map((path): Time => [path, changedAt(path)]).filter(([, time]) => time > 0);
    if (this.kept.size >= MOST_KEPT) this.kept.clear();
    if (times.every(([, time]) => wasSettled(time, since))) this.kept.set(key, { value, times });
  }
}

/** A file's time comes from a coarse clock, on some disks in seconds. A second change within one tick leaves no trace. */
function wasSettled(time: number, since: number): boolean {
  return since - time > (time % 1000 === 0 ? 2000 : 50);
}

function changedAt(path: string): number {
  try {
    return statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  } catch {
    return 0;
  }
}
