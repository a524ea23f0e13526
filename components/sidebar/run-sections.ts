import { describeTests } from '../../src/engine/result.ts';
import { plural } from '../../src/engine/text.ts';
import { showCommand } from '../../src/judge/redact-values.ts';
import type { RunView } from '../../src/view/model.ts';
import { markOf, sizeOf, strayFirst, sumChanges } from '../cards/evidence.ts';
import type { Page, ScreenState } from '../state/state.ts';
import { shortenPath, spread, widthOf, wrap, wrapBriefly } from '../text/layout.ts';
import { ACCENT, joinLines, type Line, paragraphs, span } from '../text/line.ts';
import { glyphOf, LAMPS, LANES, type Look, proofLook, REPORTS, TESTS, wordOf } from '../text/looks.ts';
import { formatAge, formatDuration } from '../text/time.ts';
import { type Row, rowsOf, type Section } from './section.ts';
import { stepsSection } from './steps.ts';

const MOST_TESTS_NAMED = 5;

export function runSections(run: RunView, state: ScreenState, width: number): Section[] {
  return [
    stepsSection(run, state, width),
    instructionsSection(run, width),
    lanesSection(run, state.now, width),
    testsSection(run, width),
    proofsSection(run, state.now, width),
    promotionSection(run),
    artifactsSection(run, state.now, width),
    changesSection(run, width),
    notesSection(run),
  ].filter((section) => section !== undefined);
}

export function outputPage({ argv, logPath }: { argv: string[]; logPath: string }): Page {
  return { kind: 'file', path: logPath, title: showCommand(argv) };
}

/** The newest first, since it outranks the others. */
function instructionsSection({ instructions = [] }: RunView, width: number): Section | undefined {
  if (instructions.length === 0) return undefined;
  const rows = instructions.toReversed().flatMap(({ id, text }) => {
    const lines = wrapBriefly(paragraphs(text.slice(0, 500).replace(/\s+/g, ' '), [], span('» ', ACCENT)), width, 2);
    return rowsOf(lines, { id: `instruction ${id}`, instruction: id, page: { kind: 'run' } });
  });
  return { title: 'You said', aside: [span(String(instructions.length), 'dim')], rows, rowsPerTurn: 2 };
}

function lanesSection({ lanes }: RunView, now: number, width: number): Section | undefined {
  if (lanes.length === 0) return undefined;
  const rows = lanes.flatMap((lane) => {
    const look = LANES[lane.status];
    const time = span(formatDuration(now - lane.startedAt), 'dim');
    const name = [glyphOf(look), span(lane.role), span(` ${lane.task}`, 'dim')];
    const first = spread(name, lane.status === 'working' ? [time] : [wordOf(look), span(' '), time], width);
    const lines = lane.action ? [first, [span(`  └ ${lane.action}`, 'dim')]] : [first];
    return rowsOf(lines, { id: `lane ${lane.id}`, agent: lane.id, page: { kind: 'run' } });
  });
  const working = lanes.filter((lane) => lane.status === 'working').length;
  return { title: 'Agents', aside: [span(`${working} working`, 'dim')], rows, rowsPerTurn: 2 };
}

function testsSection({ tests, remarks = [] }: RunView, width: number): Section | undefined {
  if (!tests) return undefined;
  const [passing = '', ...others] = describeTests(tests);
  const named = (names: string[], look: Look): Line[] =>
    names
      .slice(0, MOST_TESTS_NAMED)
      .map((name) => spread([glyphOf(look), span(name.split(' > ').at(-1) ?? name)], [wordOf(look)], width));
  const lines = [
    ...[others.join(' · '), ...remarks]
      .filter(Boolean)
      .flatMap((text) => paragraphs(text, ['dim'], span('  ')).flatMap((paragraph) => wrap(paragraph, width))),
    ...named(tests.broken, TESTS.broken),
    ...named(tests.gone, TESTS.gone),
    ...named(tests.alreadyFailing, TESTS.alreadyFailing),
    ...named(tests.flaky, TESTS.flaky),
    ...named(tests.fixed, TESTS.fixed),
  ];
  const item = { id: 'tests', page: { kind: 'run' } } as const;
  return { title: 'Tests', aside: [span(passing, 'dim')], item, rows: rowsOf(lines), rowsPerTurn: 2 };
}

function proofsSection({ proofs, runningProof }: RunView, now: number, width: number): Section | undefined {
  const rows = proofs
    .filter((proof) => !runningProof || showCommand(proof.argv) !== showCommand(runningProof.argv))
    .toSorted((one, other) => other.at - one.at)
    .map((proof): Row => {
      const look = proofLook(proof);
      const result = [wordOf(look), span(` ${formatAge(proof.at, now)}`, 'dim')];
      return {
        item: { id: `proof ${proof.logPath}`, page: outputPage(proof) },
        draw: () => spread([glyphOf(look), span(showCommand(proof.argv))], result, width),
      };
    });
  if (runningProof) {
    const name = [span('◐ ', ACCENT), span(showCommand(runningProof.argv), 'bold')];
    const line = spread(name, [span(`running ${formatDuration(now - runningProof.startedAt)}`, ACCENT)], width);
    rows.unshift(...rowsOf([line], { id: `proof ${runningProof.logPath}`, page: outputPage(runningProof) }));
  }
  return rows.length > 0 ? { title: 'Proofs', aside: [], rows } : undefined;
}

function promotionSection({ promotion }: RunView): Section | undefined {
  if (promotion.length === 0) return undefined;
  const lamps = promotion.map(({ state }) => [span(LAMPS[state].glyph, LAMPS[state].style)]);
  const off = promotion.filter((lamp) => lamp.state !== 'on');
  const rows = off.flatMap(({ name, state, why }) =>
    rowsOf([[glyphOf(LAMPS[state]), span(name), span(` ${why}`, 'dim')]], {
      id: `lamp ${name}`,
      page: { kind: 'run' },
    }),
  );
  const aside = [...joinLines(lamps, span(' ')), span(`  ${promotion.length - off.length}/${promotion.length}`, 'dim')];
  return { title: 'Promotion', aside, item: { id: 'promotion', page: { kind: 'run' } }, rows, rowsPerTurn: 2 };
}

function artifactsSection({ artifacts }: RunView, now: number, width: number): Section | undefined {
  if (artifacts.length === 0) return undefined;
  const rows = artifacts
    .toSorted((one, other) => other.changedAt - one.changedAt)
    .map((artifact): Row => {
      const { name, path, status, findings, changedAt } = artifact;
      const said = status ? wordOf(REPORTS[status]) : span(formatAge(changedAt, now), 'dim');
      const aside = findings ? span(plural(findings, 'finding'), 'yellow') : said;
      return {
        item: { id: `artifact ${path}`, artifact, page: { kind: 'file', path, title: name } },
        draw: () => spread([span(`  ${name}`)], [aside], width),
      };
    });
  return { title: 'Artifacts', aside: [span(String(artifacts.length), 'dim')], rows };
}

function changesSection({ changes }: RunView, width: number): Section | undefined {
  if (changes.length === 0) return undefined;
  const rows = strayFirst(changes).map(
    (change): Row => ({
      item: { id: `change ${change.path}`, page: { kind: 'diff' }, file: change.path },
      draw: () => {
        const size = sizeOf(change);
        return spread([markOf(change), span(shortenPath(change.path, width - 3 - widthOf(size)))], size, width);
      },
    }),
  );
  const warning = changes.some((change) => !change.inScope) ? [span('! ', 'red', 'bold')] : [];
  const item = { id: 'changes', page: { kind: 'diff' } } as const;
  return { title: 'Changes', aside: [...warning, ...sumChanges(changes)], item, rows };
}

function notesSection({ notes }: RunView): Section | undefined {
  if (notes.length === 0) return undefined;
  return {
    title: 'Notes',
    aside: [span(String(notes.length), 'dim')],
    item: { id: 'notes', page: { kind: 'run' } },
    rows: rowsOf(notes.map((note) => [span('• ', 'dim'), span(note)])),
  };
}
