import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readSettings } from '../../agents/claude/json-settings.ts';
import { redactValue } from '../../judge/redact-values.ts';
import type { Doing } from '../../runtime/guard/open-calls.ts';
import type { Supervisor } from '../../runtime/supervisor.ts';
import { namesIn, replaceFile } from '../../store/files.ts';
import { launchDirOf, supervisorPids } from '../../store/launches.ts';
import type { Store } from '../../store/store.ts';
import type { View } from '../../view/model.ts';

/** A process has one file for each checkout that it supervises. */
const PRESENCE_FILE = /^presence-\d+\.json$/;
let published = 0;

/**
 * A running supervisor's live state, which is in no journal. It is written to a file for `steplamp watch` to display.
 */
export interface Presence extends Pick<View, 'guard' | 'fence' | 'activity' | 'usage' | 'problem'> {
  home: string;
  /** The supervisor's pid. Set only when this was read from its file. */
  pid?: number;
  run?: string;
  awaitsResume?: boolean;
  readOnly?: boolean;
  /** The roles' workers, by id. */
  workers?: Record<string, { startedAt: number; doing?: Doing; isAsking?: boolean }>;
  loose?: Pick<View, 'verdicts' | 'verdictCounts'>;
}

export function presenceOf({ shared, lead, workers, runtime }: Supervisor, guard: View['guard']): Presence {
  const { checkout, halts, calls, verdicts } = shared;
  const { store } = checkout;
  const run = checkout.problems.get('state') ? undefined : checkout.driven?.id;
  const roles = workers.filter(({ role }) => role);
  const activities = workers.map((worker) =>
    worker.role && worker.isBusy && worker.activity !== 'blocked' ? 'working' : worker.activity,
  );
  const activity = (['blocked', 'working'] as const).find((each) => activities.includes(each)) ?? lead.activity;
  return {
    home: store.project.home,
    run,
    awaitsResume: runtime?.isGoing === false,
    guard,
    fence: checkout.setup.fenceSupport.status,
    activity,
    usage: lead.state.now.usage,
    readOnly: halts.readOnly,
    workers: Object.fromEntries(
      roles.map(({ id, startedAt, activity }) => [
        id,
        { startedAt, doing: calls.doing.get(id), isAsking: activity === 'blocked' },
      ]),
    ),
    loose: verdicts.loose,
  };
}

/** Gives a function that writes the presence when it has changed, and removes it when given none. */
export function publisherTo(dir: string): (presence?: Presence) => void {
  const file = join(dir, `presence-${++published}.json`);
  let last = '';
  return (presence) => {
    if (!presence) return rmSync(file, { force: true });
    const text = JSON.stringify(presence, redactValue);
    if (text !== last) replaceFile(file, text);
    last = text;
  };
}

/** The supervisor of this project; of several, the one that drives a run. */
export function findPresence(store: Store): Presence | undefined {
  const here = presencesIn(store);
  return here.find(({ run }) => run !== undefined) ?? here[0];
}

export function presencesIn({ stateDir, project }: Store): Presence[] {
  const all = supervisorPids(stateDir).flatMap((pid) => {
    const dir = launchDirOf(stateDir, pid);
    const names = namesIn(dir).filter((name) => PRESENCE_FILE.test(name));
    return names.map((name): Partial<Presence> => ({ ...readSettings(join(dir, name)), pid }));
  });
  return all.filter((each): each is Presence => each.home === project.home);
}
