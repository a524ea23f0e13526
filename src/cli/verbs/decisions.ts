import { gateView } from '../../app/screen/gate-view.ts';
import { findPresence } from '../../app/screen/presence.ts';
import { formatCommand } from '../../engine/argv.ts';
import { gateToDecide } from '../../engine/decisions.ts';
import { Refusal } from '../../engine/errors.ts';
import { INTERRUPT_ACTIONS, KEYWORDS } from '../../engine/keywords.ts';
import { awaitsStart } from '../../engine/start.ts';
import { currentGate } from '../../engine/steps.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { drive, hasOwnWork, withTurnToCheck } from '../../runtime/checks/drive.ts';
import { measureAhead } from '../../runtime/checks/measure.ts';
import { describeBaseline, planBaseline, takeBaseline } from '../../runtime/delivery/baseline.ts';
import { branchWarning } from '../../runtime/runs/branch.ts';
import { refuseWhileHalted } from '../../runtime/runs/foreground.ts';
import { decideGate } from '../../runtime/runs/gate-decisions.ts';
import { interrupt as sendInterrupt } from '../../runtime/runs/interrupts.ts';
import { previewRewind, rewind as rewindRun, undo as undoLatest } from '../../runtime/runs/rewind.ts';
import { diffOfGate } from '../../runtime/runs/run-diff.ts';
import { noticeEdits } from '../../runtime/runs/run-files.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { actorAt, requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { readText } from '../../store/files.ts';
import { Store } from '../../store/store.ts';
import { type GateView, MAY_BE_YOURS } from '../../view/model.ts';
import { runElsewhere } from '../choose-run.ts';
import { confirm } from '../confirm.ts';
import { describeRun } from '../describe-run.ts';
import { namingRun, openRun, openRunAtHand } from '../foreground-run.ts';
import { withOwnProofs } from '../own-proofs.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function gate({ args: [word = '', ...noteWords], options }: Invocation): Promise<Outcome> {
  const keyword = KEYWORDS.find((known) => known === word.toUpperCase().replace(/:$/, ''));
  if (!keyword)
    throw new Refusal(`"${word}" is not one of the answers that "steplamp gate" takes. Use ${KEYWORDS.join(', ')}.`);
  const handle = openRun(options.run);
  if (keyword !== 'VIEW') requirePerson(handle.store);
  noticeEdits(handle);
  const open = currentGate(handle.run);
  if (!open)
    throw new Refusal(
      handle.run.parked ? `The run is parked. Bring it back with: steplamp switch ${handle.id}` : 'No gate is open.',
    );
  const view = gateView(handle, open);
  if (keyword === 'VIEW') {
    const subject = await readSubject(handle, view);
    const choices = view.choices.map((choice) => `  steplamp gate ${choice.keyword.padEnd(7)}  ${choice.label}`);
    const text = [subject?.trimEnd(), describeMemories(view), describeGate(view), choices.join('\n')]
      .filter(Boolean)
      .join('\n\n');
    return { fields: { gate: view, subject }, text };
  }
  refuseWhileHalted(handle.store);
  handle.refuseIfForeign();
  gateToDecide(handle.run, open.id, open.hash, keyword);
  await confirm(
    handle.store,
    `${namingRun(handle)}${describeGate(view)}\n${keyword}: ${view.choices.find((choice) => choice.keyword === keyword)?.label}?`,
  );
  await decideGate(handle, { gate: open.id, hash: open.hash, keyword, note: noteWords.join(' '), via: 'cli' });
  return carryOn(handle);
}

export async function interrupt({
  args: [word = '', ...reason],
  options: { agent, run },
}: Invocation): Promise<Outcome> {
  const action = INTERRUPT_ACTIONS.find((known) => known === word.toLowerCase().replace('-', '_'));
  if (!action) throw new Refusal(`"${word}" is not an interrupt action. Use ${INTERRUPT_ACTIONS.join(', ')}.`);
  const here = new Store(process.cwd());
  const id = run ?? runElsewhere(here, true) ?? here.state().foreground;
  const handle = id === undefined ? undefined : openRun(id);
  const store = handle?.store ?? here;
  if (action !== 'continue' && !findPresence(store))
    throw new Refusal('No supervised Claude is running in this project.');
  sendInterrupt(store, handle, actorAt(store), { action, reason: reason.join(' '), agent });
  return { fields: { action, to: agent ?? 'lead' }, text: `Sent to ${agent ?? 'the lead'}.` };
}

export async function rewind({ args: [step = ''], options }: Invocation): Promise<Outcome> {
  const handle = openRun(options.run, { wantsLive: false });
  requirePerson(handle.store);
  const { files, conflicts, uncopied = [], steps } = await previewRewind(handle, step);
  if (conflicts.length > 0)
    throw new Refusal(
      `Nothing was changed: later edits to ${listSome(conflicts)} conflict with the rewind. Resolve that by hand, then try again.`,
    );
  const effects = files.map(
    ({ path, effect, isUnsure }) => `  ${effect.padEnd(8)} ${oneLine(path)}${isUnsure ? ` (${MAY_BE_YOURS})` : ''}`,
  );
  await confirm(
    handle.store,
    [
      `${namingRun(handle)}To be done again: ${oneLine(listSome(steps))}`,
      ...effects,
      ...uncopied.map((path) => `  leave    ${oneLine(path)} (too large to have a copy)`),
      await branchWarning(handle),
      'Rewind? "steplamp undo" puts it back.',
    ]
      .filter(Boolean)
      .join('\n'),
  );
  await rewindRun(
    handle,
    step,
    files.map(({ path }) => path),
  );
  const { fields, text } = describeRun(handle.store, handle.run);
  return { fields: { ...fields, files }, text };
}

export async function undo({ options }: Invocation): Promise<Outcome> {
  const handle = openRun(options.run, { wantsLive: false });
  const last = handle.run.undo;
  if (!last) throw new Refusal('There is no rewind or revert to undo.');
  await confirm(
    handle.store,
    `${namingRun(handle)}Put back ${oneLine(listSome(last.edit.paths)) || 'the state of the run’s steps'}?`,
  );
  await undoLatest(handle);
  return describeRun(handle.store, handle.run);
}

export async function baseline({ options }: Invocation): Promise<Outcome> {
  const handle = openRunAtHand(options.run, { orElsewhere: true });
  requirePerson(handle.store);
  const plan = await planBaseline(handle);
  await confirm(handle.store, `${namingRun(handle)}${describeBaseline(plan)}\nTake a new baseline?`);
  takeBaseline(handle, plan);
  return carryOn(handle);
}

/** Runs the checks that are due after a decision, unless a running steplamp will. */
async function carryOn(handle: RunHandle): Promise<Outcome> {
  const { store } = handle;
  if ((hasOwnWork(handle.run) || awaitsStart(handle.run)) && findPresence(store)?.run !== handle.id) {
    await withTurnToCheck(handle, () =>
      withOwnProofs(store, async (setting) => {
        await drive(handle, setting, { spendsRounds: false });
        await measureAhead(handle, setting);
      }),
    );
  }
  return describeRun(store, handle.run);
}

async function readSubject(handle: RunHandle, { id, subject }: GateView): Promise<string | undefined> {
  if (subject?.kind === 'file') return readText(subject.path);
  return handle.journal.isForeign ? undefined : (await diffOfGate(handle, await handle.workspace.snapshot(), id)).text;
}

function describeMemories({ memories = [] }: GateView): string {
  const lines = memories.map(({ id, author, text }) => `  ${id}, ${oneLine(author)}: ${text}`);
  return lines.length > 0 ? ['Workers also get these memories from earlier runs:', ...lines].join('\n') : '';
}

function describeGate({
  question,
  goal,
  warnings,
  details,
  scope,
  commands,
  extraRuns = [],
  paths,
  findings,
  sinceLastVersion,
}: GateView): string {
  const lists: Record<string, string[] | undefined> = {
    Goal: goal === undefined ? undefined : [goal],
    'May write': scope && [...scope.allowed, ...scope.lockfiles],
    'May not write': scope?.forbidden,
    'Will run': commands.map(formatCommand),
    Files: paths,
    Warnings: warnings,
    Findings: findings.map(({ severity, title }) => `${severity}: ${title}`),
    'Since the last version': sinceLastVersion?.split('\n'),
  };
  const sections = Object.entries(lists).flatMap(([heading, items]) =>
    items?.length ? [`${heading}:`, ...items.map((item) => `  ${oneLine(item)}`)] : [],
  );
  return [
    oneLine(question),
    ...[...details, ...extraRuns].map((detail) => detail.replace(/^/gm, '  ')),
    ...sections,
  ].join('\n');
}
