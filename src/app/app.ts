import { mkdirSync } from 'node:fs';
import { forAnotherLead } from '../agents/claude/role-flags.ts';
import { Refusal } from '../engine/errors.ts';
import { Observed } from '../runtime/changes.ts';
import { Checkout } from '../runtime/checkout.ts';
import { HaltKeeper } from '../runtime/halt-keeper.ts';
import { ProjectSetup } from '../runtime/runs/project-setup.ts';
import { claimant } from '../store/claim.ts';
import { PRIVATE_DIR } from '../store/files.ts';
import { launchesDir } from '../store/launches.ts';
import type { Store } from '../store/store.ts';
import type { Host } from '../terminal/host.ts';
import type { Controller } from '../view/model.ts';
import { type HeadStart, startLead } from './launch/head-start.ts';
import { openCheckout } from './launch/open-checkout.ts';
import type { AppRequest, ClaudeRequest } from './launch/request.ts';
import { type ControllerDeps, createController } from './screen/controller.ts';
import { notifyWhenNeeded } from './screen/notifier.ts';
import { findPresence, type Presence } from './screen/presence.ts';
import { Presenter } from './screen/presenter.ts';
import { type OpenCheckout, Switchboard } from './screen/switchboard.ts';

type Base = Pick<ControllerDeps, 'host' | 'checkout' | 'halts'>;

/** Builds the supervisor (or the watcher, for `watch` and `wrap`), and returns the screen's controller. */
export async function openApp({ host, loadSetup, claude }: HeadStart, request: AppRequest): Promise<Controller> {
  const checkout = follow(await loadSetup(), request.kind === 'claude');
  const halts = new HaltKeeper(checkout, host);
  host.on('halt', () => halts.halt('person', 'halted by key'));
  halts.follow();
  const base = { host, checkout, halts };
  if (claude && request.kind === 'claude') return superviseClaudes(base, claude, request);
  const first = request.kind === 'wrap' ? wrap(base, request.program) : watch(base);
  return new Switchboard(
    first,
    async (store) => watch(joined(base, follow(new ProjectSetup(store), false))),
    host.marker,
  );
}

function follow(setup: ProjectSetup, takesLock: boolean): Checkout {
  const checkout = new Checkout(setup, takesLock);
  process.once('exit', () => checkout.close());
  return checkout;
}

/** Connects another checkout to the app's halt, which all checkouts share. */
function joined({ host, halts }: Base, checkout: Checkout): Base {
  checkout.changes.subscribe(() => halts.follow());
  halts.changes.subscribe(checkout.changes.notify);
  return { host, halts, checkout };
}

/** Each checkout has a lead of its own, and closes when that exits. The app ends with the last. */
async function superviseClaudes(
  base: Base,
  claude: NonNullable<HeadStart['claude']>,
  request: ClaudeRequest,
): Promise<Controller> {
  const { host } = base;
  const farewells = new Map<string, string>();
  let switchboard: Switchboard | undefined;

  function endingOf({ store }: Checkout): Pick<Host, 'setFarewell' | 'quit'> {
    const { root } = store.project;
    return {
      setFarewell(text) {
        farewells.set(root, text);
        // Every checkout gives the same line about a halt, so it is printed once.
        const lines = [...farewells.values()].flatMap((each) => (each ? each.split('\n') : []));
        host.setFarewell((farewells.size > 1 ? [...new Set(lines)] : lines).join('\n'));
      },
      quit(code) {
        if (!switchboard || switchboard.all.length === 1) return host.quit(code);
        void switchboard.remove(root);
        if (code !== 0) switchboard.shown.checkout.problems.set('notice', `In ${root}: ${farewells.get(root)}`);
      },
    };
  }

  async function openAnother(store: Store): Promise<OpenCheckout> {
    refuseIfDriven(store);
    const setup = new ProjectSetup(store);
    const own: ClaudeRequest = { kind: 'claude', cwd: store.project.root, claudeArgs: [], fork: request.fork };
    const lead = await startLead(host, store, own, async () => setup, forAnotherLead(claude.flags));
    const parts = joined(base, follow(setup, true));
    return openCheckout({ ...parts, claude: lead, ending: endingOf(parts.checkout) }, own);
  }

  switchboard = new Switchboard(
    await openCheckout({ ...base, claude, ending: endingOf(base.checkout) }, request),
    openAnother,
    host.marker,
  );
  notifyWhenNeeded(base.checkout.setup, switchboard);
  return switchboard;
}

function refuseIfDriven(store: Store): void {
  const { foreground } = store.state();
  const pid = foreground === undefined ? undefined : claimant(store.driverClaim(foreground));
  if (pid !== undefined)
    throw new Refusal(`Another steplamp (process ${pid}) is already working on ${foreground}. Use that one.`);
}

function wrap(base: Base, [file]: string[]): OpenCheckout {
  const { host, checkout } = base;
  const { home } = checkout.store.project;
  const presence = new Observed<Presence>(checkout.changes, { home, guard: 'not-guarded', activity: 'unknown' });
  host.on('activity', (activity) => presence.set({ activity }));
  host.on('exit', ({ code, lastLines }) => {
    if (code !== 0) host.setFarewell([...lastLines, `${file} exited with ${code}.`].join('\n'));
    host.quit(code);
  });
  return unsupervised(base, () => presence.now);
}

function watch(base: Base): OpenCheckout {
  const { checkout } = base;
  const folder = launchesDir(checkout.store.stateDir);
  mkdirSync(folder, { recursive: true, mode: PRIVATE_DIR });
  checkout.watchAlso('supervisors', [{ folder, depth: 1 }]);
  return unsupervised(base, () => findPresence(checkout.store));
}

function unsupervised(base: Base, presence: () => Presence | undefined): OpenCheckout {
  const { checkout, halts } = base;
  const controller = createController({ ...base, presenter: new Presenter(checkout, halts, presence) });
  return { checkout, controller, close: async () => checkout.close() };
}
