import type { TestedLines } from '../../evidence/tested-lines.ts';
import { describeRange, summariseLines, unnoticedIn } from '../checks/saved-lines.ts';
import { bullets, code, section, text } from './markdown.ts';

export function testedLinesOf(lines: TestedLines | undefined, most: number): string {
  if (!lines || lines.hunks.length === 0) return '';
  const unnoticed = unnoticedIn(lines).map((range) => code(describeRange(range)));
  return section(
    'Which lines are tested',
    `${text(summariseLines(lines))}${unnoticed.length > 0 ? ' No test notices these:' : ''}`,
    bullets(unnoticed, most),
  );
}
