import { toolName } from '../../src/agents/claude/tool-names.ts';
import type { VerdictWord } from '../../src/engine/evidence.ts';
import type { VerdictView, View } from '../../src/view/model.ts';
import { widthOf } from '../text/layout.ts';
import { joinLines, type Line, span } from '../text/line.ts';
import { glyphOf, VERDICTS } from '../text/looks.ts';
import { type Item, rowsOf, type Section } from './section.ts';

const ITEM: Item = { id: 'judge', page: { kind: 'verdicts', filter: 0 } };
const LATEST_SHOWN = 5;
const STOPS: VerdictWord[] = ['block', 'revise', 'escalate'];

/** The latest call that was stopped stays on top, so that allowed ones do not push it off the list. */
export function judgeSection({ verdicts, verdictCounts }: View, width: number): Section | undefined {
  if (verdicts.length === 0) return undefined;
  const stopped = verdicts.findLast(({ verdict }) => verdict !== 'allow');
  const latest = verdicts.slice(-LATEST_SHOWN).filter((verdict) => verdict !== stopped);
  const lines = [
    ...(stopped ? [actionOf(stopped), [span(`  ${reasonOf(stopped)}`, 'dim')]] : []),
    ...latest.reverse().map(actionOf),
  ];
  const counts = (inWords: boolean): Line =>
    joinLines(
      [
        [span(`${verdictCounts.allow} allowed`, 'dim')],
        ...STOPS.filter((word) => verdictCounts[word] > 0).map((word) => [
          span(`${verdictCounts[word]} ${VERDICTS[word][inWords ? 'word' : 'glyph']}`, VERDICTS[word].style),
        ]),
      ],
      span('  '),
    );
  const aside = counts(widthOf(counts(true)) <= width - 'Judge '.length);
  return { title: 'Judge', aside, item: ITEM, rows: rowsOf(lines, ITEM), rowsPerTurn: 2 };
}

export function reasonOf({ by, reason }: VerdictView): string {
  return `${{ rules: '', model: "model's opinion: ", person: 'by you: ' }[by]}${reason.replaceAll(toolName(''), '')}`;
}

function actionOf({ verdict, tool, action }: VerdictView): Line {
  const text = `${tool} ${action}`;
  return verdict === 'allow' ? [span(`✓ ${text}`, 'dim')] : [glyphOf(VERDICTS[verdict]), span(text)];
}
