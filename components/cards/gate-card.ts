import { plural } from '../../src/engine/text.ts';
import type { GateView, RunView } from '../../src/view/model.ts';
import { hintLine } from '../keys/hints.ts';
import { BLANK, type Paragraph, paragraphs, span, splitText } from '../text/line.ts';
import type { Card } from './card-type.ts';
import {
  countLines,
  describeCommands,
  describeFindings,
  describeProof,
  group,
  markOf,
  sizeOf,
  strayFirst,
  sumChanges,
} from './evidence.ts';

const TITLES: Record<GateView['kind'], string> = {
  step: 'Gate',
  chain: 'Gate',
  commands: 'Gate: new commands',
  risk: 'Gate: risky proof',
  check: 'Gate: check cannot run',
  'old-failures': 'Gate: already failing',
  'manifest-changed': 'Gate: manifest changed',
  takeover: 'Gate: take over',
  drift: 'Gate: out of scope',
  widen: 'Gate: wider scope',
  closing: 'Gate: last check',
  commit: 'Gate: commit',
  budget: 'Gate: budget',
  repository: 'Gate: git has moved',
  question: 'Question',
};

/** The sidebar has room for no more than this of any list. */
const MOST_IN_BRIEF = 60;

export function gateCard(gate: GateView, run: RunView, now: number, inFull: boolean): Card {
  const some = <Each>(list: Each[]): Each[] => (inFull ? list : list.slice(0, MOST_IN_BRIEF));
  const { doubts = [], extraRuns = [] } = gate;
  const warnings = [...doubts, ...(gate.warnings ?? [])];
  const details = gate.details.filter((detail) => !doubts.includes(detail)).flatMap((detail) => paragraphs(detail));
  const spacedDetails = details.length > 0 ? [BLANK, ...details] : [];
  // A question's details hold the answer that approval accepts.
  const isQuestion = gate.kind === 'question';
  const paths = gate.paths.flatMap((path) => paragraphs(path, [], span('• ', 'dim')));
  const changes = some(strayFirst(run.changes)).map((change) => ({
    lead: [markOf(change)],
    line: [span(`${change.path.slice(0, 2000)}  `), ...sizeOf(change)],
  }));
  const proofs = group(
    'Proofs',
    run.proofs.map((proof) => describeProof(proof, now)),
  );
  const allPass = run.proofs.every(({ outcome }) => outcome === 'passed');
  return {
    title: TITLES[gate.kind],
    openedAt: gate.openedAt,
    terms: [
      ...paragraphs(gate.question, ['bold']),
      ...(isQuestion ? spacedDetails : []),
      ...(gate.goal ? paragraphs(gate.goal, [], span('Goal ', 'dim')) : []),
      ...describeScope(gate.scope),
      ...group(
        'Will run',
        describeCommands(gate.commands),
        extraRuns.length > 0 ? [span('more than once', 'dim')] : [],
      ),
      ...warnings.flatMap((warning) => paragraphs(warning, ['yellow'], span('! ', 'yellow', 'bold'))),
      ...group('Files', paths),
      ...describeRevision(gate.sinceLastVersion, inFull),
      ...group('Findings', describeFindings(gate.findings, inFull), [span("a model's opinion", 'dim')]),
      ...(isQuestion ? [] : spacedDetails),
      ...(allPass ? [] : proofs),
    ],
    evidence: [
      ...extraRuns.flatMap((notice) => paragraphs(notice, ['dim'])),
      ...(allPass ? proofs : []),
      ...group('Changes', changes, sumChanges(run.changes)),
      ...describeMemories(gate.memories, inFull),
    ],
  };
}

/** The sidebar gives only the count, since there may be dozens. */
function describeMemories(memories: GateView['memories'] = [], inFull: boolean): Paragraph[] {
  if (memories.length === 0) return [];
  const count = `${memories.length} ${memories.length === 1 ? 'memory' : 'memories'} from earlier runs`;
  if (!inFull)
    return [BLANK, { line: [span(`Workers also get ${count}. `, 'dim'), ...hintLine({ key: 'f', label: 'list' })] }];
  const entries = memories.map(({ id, author, text }) => ({
    lead: [span('• ', 'dim')],
    line: [span(text), span(`  ${author}, ${id}`, 'dim')],
  }));
  return group(count, entries, [span('given to workers as background', 'dim')]);
}

function describeScope(scope: GateView['scope']): Paragraph[] {
  if (!scope) return [];
  const entries = [
    ...scope.allowed.flatMap((path) => paragraphs(path, [], span('+ ', 'green'))),
    ...scope.lockfiles.flatMap((path) => paragraphs(`${path} (lockfile)`, [], span('+ ', 'green'))),
    ...scope.forbidden.flatMap((path) => paragraphs(path, [], span('× never ', 'red'))),
  ];
  const count = scope.fileCount === undefined ? [] : [span(`${plural(scope.fileCount, 'file')} now`, 'dim')];
  return group('May write', entries, count);
}

function describeRevision(diff: string | undefined, inFull: boolean): Paragraph[] {
  if (!diff) return [];
  const lines = splitText(diff.slice(Math.max(0, diff.search(/^@@/m))).trimEnd());
  const added = lines.filter((line) => line.startsWith('+')).length;
  const removed = lines.filter((line) => line.startsWith('-')).length;
  const shown = lines.flatMap((line): Paragraph[] => {
    const style = line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : 'dim';
    if (style === 'dim') return inFull ? [{ line: [span(` ${line}`, style)] }] : [];
    return [{ lead: [span(`${line[0]} `, style)], line: [span(line.slice(1), style)] }];
  });
  return group('Since the last version', shown, countLines(added, removed));
}
