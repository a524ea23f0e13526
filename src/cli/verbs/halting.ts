import { Refusal } from '../../engine/errors.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { maskInHurry } from '../../judge/known-secrets.ts';
import { actorAt } from '../../runtime/runs/who-is-asking.ts';
import { Store } from '../../store/store.ts';
import { confirm } from '../confirm.ts';
import { describeHalt } from '../describe-run.ts';
import type { Invocation, Outcome } from '../verb.ts';

export function halt({ args }: Invocation): Outcome {
  if (args.length === 0) maskInHurry();
  const store = new Store(process.cwd());
  const reason = clip(oneLine(args.join(' ')), 1000) || 'no reason given';
  const { halt } = store.issue(actorAt(store), { type: 'halt', reason });
  return { fields: { state: 'halted', halt }, text: describeHalt(halt ?? { reason }) };
}

export async function release(): Promise<Outcome> {
  const store = new Store(process.cwd());
  const { halt } = store.state();
  if (!halt) throw new Refusal('Nothing is halted.');
  await confirm(store, `Release the halt (${halt.reason})?`);
  store.issue('person', { type: 'release' });
  return { fields: {}, text: 'Released.' };
}
