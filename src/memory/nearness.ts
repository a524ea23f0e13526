import { isWithin, literalPrefix } from '../engine/paths.ts';
import { foldersAbove } from '../workspace/disk.ts';

const BESIDE_SCOPE_WEIGHT = 0.5;
const MOST_PLACES = 200;

/**
 * How near each list of paths is to the scope, from 0 to 1. A path is as near as the smallest folder that it shares
 * with the scope: the fewer lists reach into that folder, the more it says.
 */
export function nearnessScores(lists: string[][], scope: string[]): number[] {
  const inScope = scope.map(literalPrefix);
  // Lying side by side in a top folder, such as src, says nothing.
  const beside = inScope.flatMap(foldersAbove).filter((folder) => folder.includes('/'));
  const worths = new Map<string, number>();
  for (const place of [...new Set([...inScope, ...beside])].slice(0, MOST_PLACES)) {
    const isInside = (path: string): boolean => isWithin(path, place);
    const reaching = lists.filter((paths) => paths.some(isInside));
    const rarity = Math.log(1 + lists.length / reaching.length) / Math.log(1 + lists.length);
    const worth = rarity * (inScope.includes(place) ? 1 : BESIDE_SCOPE_WEIGHT);
    for (const paths of reaching)
      for (const path of paths) if (isInside(path) && worth > (worths.get(path) ?? 0)) worths.set(path, worth);
  }
  return lists.map((paths) => {
    const each = paths.map((path) => worths.get(path) ?? 0);
    // The average puts a list of these files alone ahead of one that has them among a dozen others.
    const average = each.reduce((sum, worth) => sum + worth / each.length, 0);
    return (Math.max(0, ...each) + average) / 2;
  });
}
