import { mkdirSync } from 'node:fs';
import { readUserFlags } from '../claude/user-flags.ts';
import { checkClaude } from '../claude/version.ts';
import { isLive } from '../engine/steps.ts';
import { PRIVATE_DIR } from '../store/files.ts';
import { launchesDir, openLaunchDir } from '../store/launches.ts';
import { Store } from '../store/store.ts';
import type { Host } from '../terminal/host.ts';
import type { Controller } from '../view/model.ts';
import { ClaudePane } from './claude-pane.ts';
import { createController, type Desk } from './controller.ts';
import { Follower } from './follower.ts';
import { HaltKeeper } from './halt-keeper.ts';
import { SELF } from './hold-claude.ts';
import { notifyWhenNeeded } from './notifier.ts';
import { openRequestedRun } from './open-run.ts';
import { findPresence, type Presence, presenceOf, publisherTo } from './presence.ts';
import { Presenter } from './presenter.ts';
import { ProjectSetup } from './project-setup.ts';
import type { AppRequest, ClaudeRequest } from './request.ts';
import { Session } from './session.ts';
import { requirePerson } from './who-is-asking.ts';

type Base = Pick<Desk, 'host' | 'follower' | 'halts'>;

/** Starts the pane's program and everything around it, and gives the screen its controller. */
export async function openApp(host: Host, request: AppRequest): Promise<Controller> {
  const setup = new ProjectSetup(new Store(request.cwd));
  // Keys on this screen speak for a person, so Claude must not be able to open one.
  requirePerson(setup.store);
  host.configure({ keys: setup.config.keys, sidebarWidth: setup.config.sidebar_width });
  const follower = new Follower(setup, request.kind === 'claude');
  const halts = new HaltKeeper(follower, host);
  process.once('exit', () => follower.close());
  host.on('halt', () => halts.halt('person', 'halted by key'));
  halts.follow();
  const base = { host, follower, halts };
  if (request.kind === 'claude') return createController(await superviseClaude(base, request));
  return createController(request.kind === 'wrap' ? wrap(base, request.program, request.cwd) : watch(base));
}

async function superviseClaude(base: Base, request: ClaudeRequest): Promise<Desk> {
  const { host, follower, halts } = base;
  const { store } = follower;
  const flags = readUserFlags(request.claudeArgs, request.cwd);
  const versionChecked = checkClaude(store.env);
  const dir = openLaunchDir(store.stateDir);
  const session = new Session({ follower, halts, pane: host, dir, isAttended: true, forks: request.fork === true });
  process.once('exit', () => session.verdicts.flush());
  const pane = new ClaudePane(host, session, flags, request.farewell);
  await Promise.all([versionChecked, pane.prepare(request.cwd)]);
  const opening = await openRequestedRun(follower, request);
  if (opening && session.outbox.isEmpty) session.outbox.wake(opening);

  const isFree = follower.shown !== undefined || follower.rival === undefined;
  const isContested = !isFree && isLive(store.readRun(store.requireRun()));
  if (!isContested) pane.start();
  const publish = publisherTo(dir);
  const presence = (): Presence => {
    const now = presenceOf(session, pane.guard);
    follower.attempt('presence', () => publish({ ...now, problem: follower.problems.get('drive') }));
    return now;
  };
  const presenter = new Presenter(follower, halts, presence, { offersChoice: isContested });
  presenter.reveal = () => session.reveal;
  notifyWhenNeeded(follower, presenter);
  const onContested: Desk['onContested'] = (choice) => {
    if (choice === 'watch') void host.lendTerminal([...SELF, 'watch']).then((code) => host.quit(code));
    else pane.start();
  };
  return { ...base, presenter, onContested };
}

function wrap(base: Base, [file = '', ...args]: string[], cwd: string): Desk {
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
  host.start({ file, args, cwd, env: follower.store.env as Record<string, string> });
  return { ...base, presenter: new Presenter(follower, halts, () => presence) };
}

function watch(base: Base): Desk {
  const { follower, halts } = base;
  const folder = launchesDir(follower.store.stateDir);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_DIR });
  follower.watchAlso('supervisors', [{ folder, depth: 1 }]);
  return { ...base, presenter: new Presenter(follower, halts, () => findPresence(follower.store)) };
}
