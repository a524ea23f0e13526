import { Refusal } from '../../engine/errors.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { confirm } from '../confirm.ts';
import { openRun } from '../foreground-run.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function tell({ args, options }: Invocation): Promise<Outcome> {
  const text = args.join(' ');
  const id = options.withdraw?.toLowerCase();
  if (id !== undefined && text) throw new Refusal('Give an instruction or --withdraw, but not both.');
  const handle = openRun(options.run);
  requirePerson(handle.store);
  const command = id === undefined ? ({ type: 'tell', text } as const) : ({ type: 'withdraw', id } as const);
  handle.rehearse('person', command);
  const said = handle.run.instructions.find((each) => each.id === id)?.text ?? text;
  await confirm(handle.store, `${said}\n${id ? 'Withdraw this from' : 'Tell this to'} every worker of ${handle.id}?`);
  const instructions = standingInstructions(handle.issue('person', command));
  const done = id ? 'Withdrawn.' : `Recorded as ${instructions.at(-1)?.id}.`;
  return { fields: { run: handle.id, instructions }, text: `${done} Workers are told after their next tool call.` };
}
