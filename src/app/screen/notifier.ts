import { execa } from 'execa';
import { oneLine } from '../../engine/text.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import type { Presenter } from './presenter.ts';

const TIME_LIMIT_MS = 30_000;

/** Runs the project's notify command once for each question, with the question in STEPLAMP_MESSAGE. */
export function notifyWhenNeeded(checkout: Checkout, presenter: Presenter): void {
  const { setup, store } = checkout;
  const [program, ...args] = setup.config.notify ?? [];
  if (program === undefined) return;
  const notified = new Set<string>();
  presenter.subscribe(() => {
    const { run, escalation, halt, activity } = presenter.view();
    if (activity !== 'blocked') notified.delete('dialog');
    if (!halt) notified.delete('halt');
    const needs = [
      activity === 'blocked' && !run?.gate && !escalation && ['dialog', 'Claude is asking you something'],
      run?.gate && [`${run.gate.id} ${run.gate.hash}`, run.gate.question],
      escalation && [escalation.id, `Allow ${escalation.action}?`],
      halt && halt.by !== 'person' && ['halt', `Halted: ${halt.reason}`],
    ];
    for (const [key = '', message = ''] of needs.filter((need) => Array.isArray(need))) {
      if (notified.has(key)) continue;
      notified.add(key);
      const env = { ...store.env, STEPLAMP_MESSAGE: oneLine(message) };
      void execa(program, args, {
        cwd: store.project.root,
        env,
        stdio: 'ignore',
        timeout: TIME_LIMIT_MS,
        reject: false,
      }).then(({ failed, shortMessage }) => {
        checkout.problems.set('notify', failed ? `The notify command failed: ${shortMessage}` : undefined);
      });
    }
  });
}
