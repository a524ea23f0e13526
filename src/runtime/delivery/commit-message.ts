import type { Run, Step } from '../../engine/run.ts';
import { LEAD } from '../../engine/run.ts';
import { taskOf, writes } from '../../engine/steps.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import { slugOf } from '../../store/store.ts';
import { askGit } from '../../workspace/git.ts';

const LONGEST_SUBJECT = 72;
const SUBJECTS_SHOWN = 8;

/** The part of a brief that asks for a commit message along with the work, so that no request is spent on one. */
export async function messageBrief(root: string, run: Run, step: Step): Promise<string | undefined> {
  const isPlan = step.report === 'plan' && run.taskSteps.some(({ commit }) => commit);
  if (!isPlan && (!writes(step) || step.owns === 'tests' || step.publishes)) return undefined;
  const args = ['log', '--no-merges', '--no-show-signature', `-${SUBJECTS_SHOWN}`, '--format=%s'];
  const subjects = (await askGit(args, { cwd: root }))?.split('\n');
  if (!subjects) return undefined;
  const covered = run.commits.length > 0 || step.task ? 'your changes that are not committed yet' : 'the whole change';
  const request = isPlan
    ? "A generated task's title becomes its commit message, so write it in the project's style."
    : `When you hand in, give "commit_message" for ${covered}: a subject in the project's style, a blank line, then what changed and why. Reviewers read it${step.worker === LEAD ? ' as your summary' : ''}.`;
  return `${request} The latest subjects:\n${subjects.map((subject) => `> ${clip(oneLine(subject), 120)}`).join('\n')}`;
}

/** The message for a step's commit, or for all that is uncommitted. */
export function messageFor(run: Run, step?: Step): string {
  const ownerOf = (id: string): string | undefined => run.steps.find((each) => each.id === id)?.task;
  const written = run.messages.findLast((message) => ownerOf(message.step) === step?.task);
  if (written) return written.text;
  const task = step && taskOf(run, step);
  if (task) return oneLine(task.title);
  const note = run.commits.length > 0 && run.reopenings.at(-1)?.note;
  const parts = run.messages.map(({ text }) => `- ${subjectOf(text)}`);
  return [summarize(note || goalOf(run)), parts.join('\n')].filter(Boolean).join('\n\n');
}

/** The message that speaks for the whole run, if a worker or the person wrote one. */
export function leadingMessage(run: Run): string | undefined {
  const isAboutWhole = (id?: string): boolean =>
    !run.steps.some((step) => step.id === id && (step.task || step.commit));
  const first = run.commits[0];
  if (first) return isAboutWhole(first.step) ? first.message : undefined;
  return run.messages.findLast(({ step }) => isAboutWhole(step))?.text;
}

export function titleOf(run: Run): string {
  return subjectOf(leadingMessage(run) ?? summarize(goalOf(run)));
}

export function branchNameFor(title: string): string {
  return `steplamp/${slugOf(redact(title))}`;
}

export function subjectOf(message: string): string {
  return oneLine(message.trim().split('\n')[0] ?? '');
}

function goalOf(run: Run): string {
  return run.manifest?.value?.goal ?? run.goal;
}

/** The first sentence, cut at a clause or a word where it is too long for a subject. */
function summarize(text: string): string {
  const sentence = subjectOf(redact(text)).replace(/(?<=\S{3})[.!?](?: .*)?$/, '');
  if (sentence.length <= LONGEST_SUBJECT) return sentence;
  const start = sentence.slice(0, LONGEST_SUBJECT);
  return /^(.{24,})[,;:] /.exec(start)?.[1] ?? clip(start.replace(/ \S*$/, '…'), LONGEST_SUBJECT - 1);
}
