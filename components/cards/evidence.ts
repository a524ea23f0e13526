import { type Finding, SEVERITIES } from '../../src/engine/evidence.ts';
import { plural } from '../../src/engine/text.ts';
import { showCommand } from '../../src/judge/redact-values.ts';
import type { ChangeView, ProofView } from '../../src/view/model.ts';
import { BLANK, type Line, type Paragraph, paragraphs, type Span, span } from '../text/line.ts';
import { FINDINGS, glyphOf, proofLook, wordOf } from '../text/looks.ts';
import { formatAge } from '../text/time.ts';

export const INDENT = span('  ');

/** A headed group, or nothing when it is empty. */
export function group(title: string, body: Paragraph[], aside: Line = []): Paragraph[] {
  return body.length === 0 ? [] : [BLANK, { line: [span(title, 'bold'), span('  '), ...aside] }, ...body];
}

export function describeCommands(commands: string[][]): Paragraph[] {
  return commands.flatMap((argv) => paragraphs(showCommand(argv), [], span('$ ', 'dim')));
}

export function describeProof(proof: ProofView, now: number): Paragraph {
  const look = proofLook(proof);
  return {
    lead: [glyphOf(look)],
    line: [
      span(`${showCommand(proof.argv).slice(0, 2000)}  `),
      wordOf(look),
      span(` · ${formatAge(proof.at, now)}`, 'dim'),
    ],
  };
}

/** The gravest first. */
export function describeFindings(findings: Finding[], inFull: boolean): Paragraph[] {
  return SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity)).flatMap(
    ({ severity, title, evidence, fix }) => [
      ...paragraphs(title, [], span(`${FINDINGS[severity].glyph} ${severity} `, FINDINGS[severity].style)),
      ...(inFull ? paragraphs(evidence, ['dim'], INDENT) : []),
      ...(inFull && fix ? paragraphs(`Fix: ${fix}`, ['dim'], INDENT) : []),
    ],
  );
}

export function countLines(added: number, removed: number): Line {
  return [span(`+${added}`, 'green'), span(' '), span(`−${removed}`, 'red')];
}

export function sumChanges(changes: ChangeView[]): Line {
  const sum = (key: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[key], 0);
  return [span(`${plural(changes.length, 'file')} `, 'dim'), ...countLines(sum('added'), sum('removed'))];
}

const CHANGE_LETTERS: Record<ChangeView['kind'], string> = { added: 'A', modified: 'M', deleted: 'D', mode: 'X' };

const OUT_OF_SCOPE = span('out of scope', 'red');

export function markOf(change: ChangeView): Span {
  return change.inScope ? span(`${CHANGE_LETTERS[change.kind]} `, 'dim') : span('! ', 'red', 'bold');
}

export function sizeOf(change: ChangeView): Line {
  return change.inScope ? countLines(change.added, change.removed) : [OUT_OF_SCOPE];
}

export function strayFirst(changes: ChangeView[]): ChangeView[] {
  return changes.toSorted((one, other) => Number(one.inScope) - Number(other.inScope));
}
