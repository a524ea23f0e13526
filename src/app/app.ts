import { mkdirSync } from 'node:fs';
import { checkClaude } from '../agents/claude/version.ts';
import { Follower } from '../runtime/follower.ts';
import { Session } from '../runtime/session/session.ts';
import { PRIVATE_DIR } from '../store/files.ts';
import { launchesDir } from '../store/launches.ts';
import type { Controller } from '../view/model.ts';
import { HaltKeeper } from './halt-keeper.ts';
import { ClaudePane } from './launch/claude-pane.ts';
import type { HeadStart } from './launch/head-start.ts';
import { holdClaude } from './launch/hold-claude.ts';
import { openRequestedRun } from './launch/open-run.ts';
import { SELF } from './launch/prepare-claude.ts';
import type { AppRequest, ClaudeRequest } from './launch/request.ts';
import { createController, type Desk } from './screen/controller.ts';
import { notifyWhenNeeded } from './screen/notifier.ts';
import { findPresence, type Presence, presenceOf, publisherTo } from './screen/presence.ts';
import { Presenter } from './screen/presenter.ts';

type Base = Pick<Desk, 'host' | 'follower' | 'halts'>;

/** Builds everything around the pane's program, and gives the screen its controller. */
export async function openApp({ host, loadSetup, claude }: HeadStart, request: AppRequest): Promise<Controller> {
  const follower = new Follower(await loadSetup(), request.kind === 'claude');
  const halts = new HaltKeeper(follower, host);
  process.once('exit', () => follower.close());
  host.on('halt', () => halts.halt('person', 'halted by key'));
  halts.follow();
  const base = { host, follower, halts };
  if (claude && request.kind === 'claude') return createController(await superviseClaude(base, claude, request));
  return createController(request.kind === 'wrap' ? wrap(base, request.program) : watch(base));
}

async function superviseClaude(
  base: Base,
  claude: NonNullable<HeadStart['claude']>,
  request: ClaudeRequest,
): Promise<Desk> {
  const { host, follower, halts } = base;
  const { dir, isStarted } = claude;
  await checkClaude(follower.store.env);
  const session = new Session({ follower, halts, pane: host, dir, isAttended: true, forks: request.fork === true });
  process.once('exit', () => session.verdicts.flush());
  const opening = await openRequestedRun(follower, request);
  if (opening && session.outbox.isEmpty) session.outbox.wake(opening);
  const pane = new ClaudePane(host, session, request.farewell);
  pane.announce(claude);
  holdClaude(claude, session);

  const publish = publisherTo(dir);
  const presence = (): Presence => {
    const now = presenceOf(session, pane.guard);
    follower.attempt('presence', () => publish({ ...now, problem: follower.problems.get('drive') }));
    return now;
  };
  const presenter = new Presenter(follower, halts, presence, { offersChoice: !isStarted });
  presenter.reveal = () => session.reveal;
  notifyWhenNeeded(follower, presenter);
  const onContested: Desk['onContested'] = (choice) => {
    if (choice === 'watch') void host.lendTerminal([...SELF, 'watch']).then((code) => host.quit(code));
    else host.start(claude.commandFor(undefined).program);
  };
  return { ...base, presenter, onContested };
}

function wrap(base: Base, [file]: string[]): Desk {
  const { host, follower, halts } = base;
  const presence: Presence = { home: follower.store.project.home, guard: 'not-guarded', activity: 'unknown' };
  host.on('activity', (activity) => {
    presence.activity = activity;
    follower.changed();
  });
  host.on('exit', ({ code, lastLines }) => {
    if (code !== 0) host.setFarewell([...lastLines, `${file} exited with ${code}.`].join('\n'));
    host.quit(code);
  });
  return { ...base, presenter: new Presenter(follower, halts, () => presence) };
}

function watch(base: Base): Desk {
  const { follower, halts } = base;
  const folder = launchesDir(follower.store.stateDir);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_DIR });
  follower.watchAlso('supervisors', [{ folder, depth: 1 }]);
  return { ...base, presenter: new Presenter(follower, halts, () => findPresence(follower.store)) };
}
