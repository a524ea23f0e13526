import { Refusal } from '../../engine/errors.ts';
import { standingInstructions } from '../../engine/instructions.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { authorOf, dateOf, type Entry } from '../../memory/entry.ts';
import { isTurnedDown, mayHold, readMem0State } from '../../memory/mem0/state.ts';
import { Memory } from '../../memory/memory.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { Store } from '../../store/store.ts';
import { confirm } from '../confirm.ts';
import type { Invocation, Outcome } from '../verb.ts';

const MOST_FOUND = 20;
const WAIT_FOR_MEM0_MS = 5000;

export async function memory({ args }: Invocation): Promise<Outcome> {
  const setup = new ProjectSetup(new Store(process.cwd()));
  if (args[0] === 'forget') return forget(setup, args.slice(1));
  const query = args.join(' ').trim();
  const mem0Problem = await sync(setup, query);
  const { mem0 } = setup.config.memory;
  const known = new Memory(setup.store, mem0);
  const entries = query
    ? known.search({ text: query, paths: args }, MOST_FOUND).map(({ entry }) => entry)
    : known.list();
  const nothing = query
    ? 'Nothing that is remembered matches.'
    : 'Nothing is remembered yet. steplamp remembers your instructions and answers during a run.';
  const state = mem0 && readMem0State(setup.store, mem0);
  const notInMem0 = state && entries.flatMap(({ id }) => (isTurnedDown(state, id) ? id : []));
  const listed = entries.map(
    (entry) => describe(entry) + (notInMem0?.includes(entry.id) ? '\n  Not shared: Mem0 would not store it.' : ''),
  );
  const text = [listed.join('\n\n') || nothing, mem0Problem].filter(Boolean).join('\n\n');
  return { fields: { entries, notInMem0, mem0Problem }, text };
}

async function forget(setup: ProjectSetup, [id, ...more]: string[]): Promise<Outcome> {
  if (id === undefined || more.length > 0) throw new Refusal('Name one entry: steplamp memory forget ID');
  const { mem0 } = setup.config.memory;
  const known = new Memory(setup.store, mem0);
  const entry = known.find(id);
  await confirm(setup.store, `${describe(entry)}\nForget this for good${mem0 ? ', in Mem0 too' : ''}?`);
  known.forget(entry);
  const mem0Problem = await sync(setup);
  const isLeft = mem0 && mem0Problem && mayHold(readMem0State(setup.store, mem0), entry.id);
  const text = [`Forgot ${entry.id}.`, isLeft && 'It will be removed from Mem0 later.', mem0Problem];
  const lines = [text.filter(Boolean).join(' '), stillInForce(setup.store, entry)];
  return { fields: { forgotten: entry.id, mem0Problem }, text: lines.filter(Boolean).join('\n') };
}

/** Forgetting is about later runs. The workers of the run in which something was said go on working to it. */
function stillInForce(store: Store, { run: id, shared, at }: Entry): string | undefined {
  const run = shared ? undefined : store.readRun(id);
  if (!run || run.ended) return undefined;
  const instruction = standingInstructions(run).find((each) => each.at === at);
  const advice = instruction ? ` To take it back there: steplamp tell --withdraw ${instruction.id} --run ${id}` : '';
  return `The run ${id} is not finished, and its own workers still have it.${advice}`;
}

async function sync({ store, config }: ProjectSetup, query?: string): Promise<string | undefined> {
  if (!config.memory.mem0) return undefined;
  const { syncMem0 } = await import('../../memory/mem0/sync.ts');
  return syncMem0(store, config.memory.mem0, AbortSignal.timeout(WAIT_FOR_MEM0_MS), query);
}

function describe(entry: Entry): string {
  const { id, kind, about, text, run, paths } = entry;
  return [
    `${id}  ${dateOf(entry)}  ${kind} from ${authorOf(entry)}`,
    ...(about ? [`  On: ${oneLine(about)}`] : []),
    `  ${clip(oneLine(text), 600)}`,
    `  ${oneLine([run, listSome(paths, 4)].filter(Boolean).join(' · '))}`,
  ].join('\n');
}
