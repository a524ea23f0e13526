import type { PolicyResult } from '../../engine/evidence.ts';
import { clip, oneLine } from '../../engine/text.ts';

const MOST_DETAILS = 50;

/** Fails on any fault. `notes` are shown either way. */
export function judged(name: string, faults: string[], notes: string[] = []): PolicyResult {
  const all = [...faults, ...notes];
  const details = all.slice(0, MOST_DETAILS).map((detail) => clip(oneLine(detail), 300));
  if (all.length > MOST_DETAILS) details.push(`and ${all.length - MOST_DETAILS} more`);
  return { name, outcome: faults.length > 0 ? 'fail' : 'pass', details };
}

export function skipped(name: string, reason: string): PolicyResult {
  return { name, outcome: 'skip', details: [reason] };
}
