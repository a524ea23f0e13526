import { mkdirSync } from 'node:fs';
import { checkClaude } from '../agents/claude/version.ts';
import { Observed } from '../runtime/changes.ts';
import { Checkout } from '../runtime/checkout.ts';
import { HaltKeeper } from '../runtime/halt-keeper.ts';
import { PRIVATE_DIR } from '../store/files.ts';
import { launchesDir } from '../store/launches.ts';
import type { Controller } from '../view/model.ts';
import type { HeadStart } from './launch/head-start.ts';
import { LeadPane } from './launch/lead-pane.ts';
import { openRequestedRun } from './launch/open-run.ts';
import { SELF } from './launch/prepare-claude.ts';
import type { AppRequest, ClaudeRequest } from './launch/request.ts';
import { supervise } from './launch/supervise.ts';
import { type ControllerDeps, createController } from './screen/controller.ts';
import { notifyWhenNeeded } from './screen/notifier.ts';
import { findPresence, type Presence, presenceOf, publisherTo } from './screen/presence.ts';
import { Presenter } from './screen/presenter.ts';

type Base = Pick<ControllerDeps, 'host' | 'checkout' | 'halts'>;

/** Builds everything around the pane's program, and gives the screen its controller. */
export async function openApp({ host, loadSetup, claude }: HeadStart, request: AppRequest): Promise<Controller> {
  const checkout = new Checkout(await loadSetup(), request.kind === 'claude');
  const halts = new HaltKeeper(checkout, host);
  process.once('exit', () => checkout.close());
  host.on('halt', () => halts.halt('person', 'halted by key'));
  halts.follow();
  const base = { host, checkout, halts };
  if (claude && request.kind === 'claude') return createController(await superviseClaude(base, claude, request));
  return createController(request.kind === 'wrap' ? wrap(base, request.program) : watch(base));
}

async function superviseClaude(
  base: Base,
  claude: NonNullable<HeadStart['claude']>,
  request: ClaudeRequest,
): Promise<ControllerDeps> {
  const { host, checkout, halts } = base;
  const { dir, adoptLead } = claude;
  await checkClaude(checkout.store.env);
  const isSidebarFolded = (): boolean => !host.layout.sidebarDocked;
  const supervisor = supervise(claude, { checkout, halts, marker: host.marker, isAttended: true, isSidebarFolded });
  process.once('exit', () => supervisor.shared.verdicts.flush());
  const opening = await openRequestedRun(checkout, request);
  if (opening) supervisor.go(opening);
  const pane = new LeadPane(host, supervisor, request.farewell);
  pane.announce(claude);
  if (adoptLead) supervisor.startLead(adoptLead);

  const publish = publisherTo(dir);
  const presence = (): Presence => {
    const now = presenceOf(supervisor, pane.guard);
    checkout.problems.attempt('presence', () => publish({ ...now, problem: checkout.problems.get('drive') }));
    return now;
  };
  const presenter = new Presenter(checkout, halts, presence, { offersChoice: !adoptLead });
  presenter.reveal = () => supervisor.shared.screen.now.reveal;
  notifyWhenNeeded(checkout, presenter);
  const onContested: ControllerDeps['onContested'] = (choice) => {
    if (choice === 'watch') void host.lendTerminal([...SELF, 'watch']).then((code) => host.quit(code));
    else supervisor.startLead((listener) => claude.startAgent(claude.leadFor(undefined).spec, listener));
  };
  return { ...base, presenter, onContested };
}

function wrap(base: Base, [file]: string[]): ControllerDeps {
  const { host, checkout, halts } = base;
  const { home } = checkout.store.project;
  const presence = new Observed<Presence>(checkout.changes, { home, guard: 'not-guarded', activity: 'unknown' });
  host.on('activity', (activity) => presence.set({ activity }));
  host.on('exit', ({ code, lastLines }) => {
    if (code !== 0) host.setFarewell([...lastLines, `${file} exited with ${code}.`].join('\n'));
    host.quit(code);
  });
  return { ...base, presenter: new Presenter(checkout, halts, () => presence.now) };
}

function watch(base: Base): ControllerDeps {
  const { checkout, halts } = base;
  const folder = launchesDir(checkout.store.stateDir);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_DIR });
  checkout.watchAlso('supervisors', [{ folder, depth: 1 }]);
  return { ...base, presenter: new Presenter(checkout, halts, () => findPresence(checkout.store)) };
}
