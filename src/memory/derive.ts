import { standingInstructions } from '../engine/instructions.ts';
import type { Decision, Run, Step } from '../engine/run.ts';
import { clip, oneLine } from '../engine/text.ts';
import { redact } from '../judge/redact.ts';
import { sha256 } from '../store/sha256.ts';
import { distinctEntries, type Entry, LONGEST_CONTEXT, LONGEST_TEXT, MOST_PATHS } from './entry.ts';
import type { Remark } from './remarks.ts';

/** A name with a folder or an extension in it. */
const PATH = /[\p{L}\p{N}_@.-]+(?:\/[\p{L}\p{N}_@.-]+)+|[\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)+/gu;

/** The memory entries that a run gives. They are derived by rules, with no model. */
export function entriesOf(run: Run, remarks: Remark[]): Entry[] {
  const written = [...new Set(run.edits.flatMap(({ paths }) => paths))];
  const ownPaths = written.length > 0 ? written : (run.manifest?.value?.allowed_paths ?? []);
  const short = (text: string): string => clip(oneLine(redact(text)), LONGEST_CONTEXT);
  const task = short(run.manifest?.value?.goal ?? run.goal);
  const entries = [...instructions(run), ...run.decisions.flatMap(answers), ...remarks, ...results(run)]
    .filter(({ text }) => text.trim())
    .map(({ kind, author, text, about, at, paths }): Entry => {
      const said = clip(redact(text).trim(), LONGEST_TEXT);
      // "Yes" means nothing without its question, but a sentence is the same entry wherever it was said.
      const subject = kind === 'answer' || kind === 'decision' ? about : undefined;
      const named = paths?.length ? paths : namedPaths(`${text} ${about ?? ''}`, ownPaths, kind === 'finding');
      return {
        id: sha256(JSON.stringify([author, oneLine(said).toLowerCase(), subject])).slice(0, 10),
        kind,
        author,
        text: said,
        about: about && short(about),
        run: run.id,
        task,
        at,
        paths: (named.length > 0 ? named : ownPaths).slice(0, MOST_PATHS).map(short),
      };
    });
  return distinctEntries(entries);
}

function instructions(run: Run): Remark[] {
  return standingInstructions(run).map(({ text, at }) => ({ kind: 'instruction', author: 'person', text, at }));
}

function answers({ by, kind, keyword, question, recommended, note, paths, at }: Decision): Remark[] {
  // Why a run was parked says nothing about the work.
  if (by !== 'person' || keyword === 'BLOCK') return [];
  const common = { about: question, paths, at };
  const isAnswer = kind === 'question';
  const isRefusal = keyword !== 'APPROVE' && paths !== undefined;
  const own: Remark = {
    ...common,
    kind: isAnswer ? 'answer' : isRefusal ? 'refusal' : 'instruction',
    author: 'person',
    text: note,
  };
  // The person took the recommendation, but the words are a model's.
  const taken: Remark = { ...common, kind: 'decision', author: 'model', text: recommended ?? '' };
  return isAnswer && keyword === 'APPROVE' ? [taken, own] : [own];
}

function results(run: Run): Remark[] {
  const finished = run.steps.filter(({ phase }) => phase === 'ended');
  const plan =
    run.approvedManifest && run.decisions.length > 0 ? finished.filter(({ report }) => report === 'plan') : [];
  return [
    ...plan.map(
      (step): Remark => ({ kind: 'decision', author: 'model', text: step.result?.summary ?? '', at: endOf(step) }),
    ),
    ...run.flaky.map(
      (name): Remark => ({
        kind: 'flaky',
        author: 'steplamp',
        text: `This test both passed and failed on the same files: ${name}`,
        at: run.updatedAt,
      }),
    ),
    // While the run goes on, a finding may still be fixed.
    ...(run.ended ? run.steps : []).flatMap((step) =>
      (step.result?.findings ?? []).map(
        ({ severity, title, evidence, fix }): Remark => ({
          kind: 'finding',
          author: 'model',
          text: `${severity}: ${title} (${evidence})${fix ? `. Fix: ${fix}` : ''}`,
          at: endOf(step),
        }),
      ),
    ),
  ];

  function endOf({ endedAt }: Step): number {
    return endedAt ?? run.updatedAt;
  }
}

/** The files that a text names. In free text, "and/or" and "Node.js" look like files, so only known ones count. */
function namedPaths(text: string, known: string[], citesFiles: boolean): string[] {
  const names = [...text.slice(0, LONGEST_TEXT).matchAll(PATH)].flatMap(({ 0: match, index, input }) => {
    const name = match.replace(/^\.\/|\.+$/g, '');
    const isCited = citesFiles && /^:\d/.test(input.slice(index + match.length));
    const isPlainPath = /\/.*\.\w+$/.test(name) && input[index - 1] !== '/';
    return known.find((path) => path === name || path.endsWith(`/${name}`)) ?? (isCited || isPlainPath ? name : []);
  });
  return [...new Set(names)];
}
