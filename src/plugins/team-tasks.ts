import type { StepStatus, StepView } from '../view/model.ts';
import { type Files, readStart } from './disk.ts';
import { reportedStep } from './reading.ts';
import { labelled, plain, section } from './scan.ts';
import { statusIn } from './status-of.ts';

const TASK_HEADING = /^#{2,4} +(?:Task +)?T-?(\d+[a-z]?)\b[ :.—–-]*(.*)$/gim;
const TASK_ID = /\bT-?(\d+[a-z]?)\b/gi;
const PROGRESS_SECTIONS: [heading: string, status: StepStatus][] = [
  ['blocked', 'failed'],
  ['in progress', 'active'],
  ['completed', 'reported'],
];

/** The tasks of team-plan.md, with the status that the coders' and reviewers' files give each. */
export function plannedTasks(files: Files): StepView[] {
  const plan = readStart(files.get('team-plan.md'));
  const headings = [...plan.matchAll(TASK_HEADING)];
  const statuses = headings.length > 0 ? taskStatuses(files) : undefined;
  const tasks = headings.map(({ 1: number = '', 2: title = '', index }, position) => {
    const body = plan.slice(index, headings[position + 1]?.index);
    const [id, agent] = [`T${number}`, labelled(body, 'agent') ?? 'coder'];
    const isTicked = /^\s?- \[x\]/im.test(body) && !/^\s?- \[ \]/m.test(body);
    const isAgentDone = statusIn(files.get(`${agent}/progress.md`)) === 'CLEAN';
    const status = statuses?.get(number) ?? (isTicked || isAgentDone ? 'reported' : 'queued');
    const condition = labelled(body, 'verify');
    return reportedStep(id, agent, status, { title: `${id} ${plain(title.slice(0, 200))}`, task: id, condition });
  });
  return [...new Map(tasks.map((task) => [task.id, task])).values()];
}

/** Files are read oldest first, so the latest word on a task stands. */
function taskStatuses(files: Files): Map<string, StepStatus> {
  const statuses = new Map<string, StepStatus>();
  for (const [name, file] of [...files].sort(([, a], [, b]) => a.changedAt - b.changedAt)) {
    if (name.endsWith('/progress.md')) {
      const text = readStart(file);
      for (const [heading, status] of PROGRESS_SECTIONS) {
        for (const number of numbersIn(section(text, heading))) statuses.set(number, status);
      }
    } else if (/^(?:spec-)?reviewer\//.test(name)) {
      const hasFailed = /BLOCKED|ERRORS_REMAINING/.test(statusIn(file) ?? '');
      for (const number of numbersIn(name)) statuses.set(number, hasFailed ? 'failed' : 'reported');
    }
  }
  return statuses;
}

/** The first task on each line: a later one is only mentioned, as in "T3 waits for T2". */
function numbersIn(text: string): string[] {
  return text.split('\n').flatMap((line) => [...line.matchAll(TASK_ID)][0]?.[1] ?? []);
}
