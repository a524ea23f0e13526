import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { allCommands, distinct } from '../../engine/steps.ts';
import { oneLine } from '../../engine/text.ts';
import { holdsMask } from '../../judge/redact-values.ts';
import { refuseToShedManifest } from '../../runtime/runs/foreground.ts';
import { actorAt } from '../../runtime/runs/who-is-asking.ts';
import { Store } from '../../store/store.ts';
import { chooseRun } from '../choose-run.ts';
import { confirm } from '../confirm.ts';
import { describeRun } from '../describe-run.ts';
import type { Invocation, Outcome } from '../verb.ts';

export function note({ args, options }: Invocation): Outcome {
  const store = new Store(process.cwd());
  const { notes } = store.issueToRun(chooseRun(store, options.run, { wantsLive: true }), actorAt(store), {
    type: 'note',
    text: args.join(' '),
  });
  return { fields: { notes }, text: 'Noted.' };
}

export function switchRun({ args: [name] }: Invocation): Outcome {
  const store = new Store(process.cwd());
  const actor = actorAt(store);
  const id = chooseRun(store, name);
  const own = store.storeOfRun(id);
  if (id !== own.state().foreground) refuseToShedManifest(own, actor);
  const { parked, ended } = store.readRun(id);
  if (parked && !ended && !store.journalOf(id).isForeign) store.issueToRun(id, actor, { type: 'resume' });
  store.issue(actor, { type: 'foreground', run: id });
  return describeRun(store, store.readRun(id));
}

export function rest(): Outcome {
  const store = new Store(process.cwd());
  const actor = actorAt(store);
  refuseToShedManifest(store, actor);
  store.issue(actor, { type: 'foreground' });
  return { fields: {}, text: 'No run is in the foreground.' };
}

export async function abandon({ args: [name] }: Invocation): Promise<Outcome> {
  const store = new Store(process.cwd());
  const id = chooseRun(store, name, { wantsLive: true });
  store.refuseIfForeign(id);
  const { ended } = store.readRun(id);
  if (ended) throw new Refusal(`The run ${id} is ${ended} already.`);
  await confirm(store, `Abandon ${id}? The files stay as they are.`);
  const run = store.issueToRun(id, 'person', { type: 'abandon' });
  return describeRun(store, run);
}

export async function adopt({ args: [name] }: Invocation): Promise<Outcome> {
  const store = new Store(process.cwd());
  const id = store.requireRun(name);
  const run = store.readRun(id);
  if (!store.journalOf(id).isForeign) throw new Refusal(`The run ${id} is yours already.`);
  const commands = distinct([...allCommands(run), ...run.approvedCommands]).map(
    (argv) =>
      `  ${oneLine(formatCommand(argv))}${holdsMask(argv) ? '   (a secret in it is masked, and cannot be recovered)' : ''}`,
  );
  const scope = run.manifest?.value;
  const paths = scope
    ? [...scope.allowed_paths, ...scope.target_repos.map(({ path }) => path), ...run.amendments]
    : ['anything in the project'];
  const shown = [
    `${id} lets Claude write: ${oneLine(paths.join(', '))}`,
    commands.length > 0 ? 'It will run these commands with your own permissions:' : 'It runs no commands.',
    ...commands,
  ];
  await confirm(store, `${shown.join('\n')}\nAdopt it?`);
  if (JSON.stringify(store.readRun(id)) !== JSON.stringify(run))
    throw new Refusal('The run changed while you were reading, so it was not adopted. Run the command again.');
  // The run's snapshots may not have come with the clone, so it starts from a new one.
  const { workspaceOf } = await import('../../runtime/runs/run-handle.ts');
  const tree = await workspaceOf(store.storeOfRun(id), scope?.target_repos).snapshot();
  return describeRun(store, store.issueToRun(id, 'person', { type: 'adopt', tree }));
}
