import { execa } from 'execa';
import { oneLine } from '../../engine/text.ts';
import type { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import type { View } from '../../view/model.ts';
import type { Switchboard } from './switchboard.ts';

const TIME_LIMIT_MS = 30_000;

/** Runs the project's notify command once for each question in any run, with the question in STEPLAMP_MESSAGE. */
export function notifyWhenNeeded({ config, store }: ProjectSetup, switchboard: Switchboard): void {
  const [program, ...args] = config.notify ?? [];
  if (program === undefined) return;
  let notified = new Set<string>();
  switchboard.subscribe(() => {
    const questions = questionsIn(switchboard.view());
    for (const [key, message] of questions) {
      if (notified.has(key)) continue;
      void execa(program, args, {
        cwd: store.hasCheckout ? store.project.root : store.project.mainRoot,
        env: { ...store.env, STEPLAMP_MESSAGE: oneLine(message) },
        stdio: 'ignore',
        timeout: TIME_LIMIT_MS,
        reject: false,
      }).then(({ failed, shortMessage }) => {
        const problem = failed ? `The notify command failed: ${shortMessage}` : undefined;
        switchboard.all[0]?.checkout.problems.set('notify', problem);
      });
    }
    notified = new Set(questions.keys());
  });
}

/** Each message, by a key that stays the same while its question is open. With several runs, it names its run. */
function questionsIn(shown: View): Map<string, string> {
  const { halt, checkouts } = shown;
  const questions = new Map(halt && halt.by !== 'person' ? [['halt', `Halted: ${halt.reason}`]] : []);
  for (const { root, run, escalation, activity } of checkouts ?? [shown]) {
    const ask = (key: string, text: string): unknown =>
      questions.set(`${root} ${key}`, checkouts && run ? `${run.title}: ${text}` : text);
    if (activity === 'blocked' && !run?.gate && !escalation) ask('dialog', 'Claude is asking you something');
    if (run?.gate) ask(`${run.gate.id} ${run.gate.hash}`, run.gate.question);
    if (escalation) ask(escalation.id, `Allow ${escalation.action}?`);
  }
  return questions;
}
