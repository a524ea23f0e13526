import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promotionLamps, promotionObjections } from '../../engine/promotion.ts';
import type { Run, Step } from '../../engine/run.ts';
import { lampOf, shownSteps, statusOf } from '../../engine/status.ts';
import { oneLine } from '../../engine/text.ts';
import { isSameCode } from '../../engine/tree-id.ts';
import { redact } from '../../judge/redact.ts';
import { readText, replaceFile } from '../../store/files.ts';
import { directiveObjections } from './directives.ts';
import type { RunHandle } from './run-handle.ts';

/** Readable copies of what the journal knows of a run. No decision is read back from them. */
export function writeProgressFiles(handle: RunHandle): void {
  const { run } = handle;
  const promotion = run.steps.find(({ action, attempt }) => action === 'promote' && attempt > 0);
  if (promotion?.artifact) writeIfChanged(handle.pathOf(promotion.artifact), promotionOf(handle, promotion));
  const isPlanned = run.taskSteps.length > 0 || run.steps.some(({ report }) => report === 'refinement');
  if (!isPlanned && run.pack?.statePath === undefined) return;
  const files = { 'DECISIONS.md': decisionsOf(run), 'PROGRESS.md': progressOf(run) };
  for (const [name, text] of Object.entries(files)) writeIfChanged(handle.pathOf(name), text);
  if (run.pack?.statePath === undefined) return;
  const mirror = join(run.pack.statePath, run.id);
  mkdirSync(mirror, { recursive: true });
  // Inside the project, each update would otherwise be a change that makes the proofs stale.
  writeIfChanged(join(mirror, '.gitignore'), '*\n');
  for (const [name, text] of Object.entries({ ...files, 'SPEC.md': readText(handle.pathOf('SPEC.md')) })) {
    if (text !== undefined) writeIfChanged(join(mirror, name), text);
  }
}

/** Written afresh each time, so that it never says "promoted" of work that has since failed a review or changed. */
function promotionOf(handle: RunHandle, { title }: Step): string {
  const { run } = handle;
  const lamps = promotionLamps(run, run.tree).map(
    ({ name, state, why }) => `- **${state}** \`${name}\`: ${oneLine(why)}`,
  );
  const against = [...promotionObjections(run, run.tree), ...directiveObjections(handle, 'manager')];
  const verdict = isSameCode(run.promotedAt, run.tree)
    ? 'Promoted. Nothing was merged or pushed.'
    : oneLine(`Not promoted. ${against.join('; ')}`);
  return [`# ${oneLine(title)}`, `On the tree \`${run.tree}\`.`, lamps.join('\n'), `${verdict}\n`].join('\n\n');
}

function decisionsOf({ decisions, refinement }: Run): string {
  const entries = decisions.map(
    ({ at, question, keyword, note, by, recommended }) =>
      `## ${new Date(at).toISOString().slice(0, 10)} — ${oneLine(question)}\n\n${keyword}, by the ${by}${[keyword === 'APPROVE' && recommended, note].map((text) => (text ? `: ${oneLine(text)}` : '')).join('')}\n`,
  );
  const counts = `Questions settled from the code: ${refinement.selfResolved}. Put to the person: ${refinement.humanResolved}.\n`;
  return ['# Decisions\n', counts, ...entries].join('\n');
}

function progressOf(run: Run): string {
  const steps = shownSteps(run).map(
    (step) =>
      `- **${statusOf(run, step)}** ${oneLine(step.title)}${step.commitId ? ` (${step.commitId.slice(0, 10)})` : ''}`,
  );
  return `# Progress\n\n${lampOf(run)}\n\n${steps.join('\n')}\n`;
}

function writeIfChanged(path: string, text: string): void {
  const masked = redact(text);
  if (readText(path) !== masked) replaceFile(path, masked);
}
