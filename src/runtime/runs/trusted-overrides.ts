import { spawnSync } from 'node:child_process';
import { isDeepStrictEqual } from 'node:util';
import type { Pipeline, Role, StepSpec } from '../../engine/pipeline.ts';
import type { TrustCheck } from '../../store/formats/config-trust.ts';
import { loadPipelines } from '../../store/formats/pipeline-file.ts';
import { loadRoles } from '../../store/formats/role-file.ts';
import type { Store } from '../../store/store.ts';

// A project's file can replace a built-in pipeline or role. People rely on what those names stand for, so in a project
// that came from elsewhere, a replacement that checks less or allows more waits for their trust.

const NO_PROJECT = { home: '/dev/null' };
/** The fields of a step that check the work or limit the worker. */
const SAFEGUARDS = ['worker', 'owns', 'tools', 'report', 'action', 'proof', 'expect', 'when', 'publishes'] as const;

export function trustedPipelines(store: Store, isTrusted: TrustCheck): Map<string, Pipeline> {
  return withTrusted(store, loadPipelines, (own, builtIn) => {
    const changes = [...stepChanges(own.steps, builtIn.steps), ...stepChanges(own.taskSteps, builtIn.taskSteps)];
    return changes.length === 0 || isTrusted(`replace the pipeline ${own.name}: ${changes.join('; ')}`);
  });
}

export function trustedRoles(store: Store, isTrusted: TrustCheck): Map<string, Role> {
  return withTrusted(store, loadRoles, (own, builtIn) => {
    const added = own.tools.filter((tool) => !builtIn.tools.includes(tool));
    return added.length === 0 || isTrusted(`give the role ${own.name} more tools: ${added.join(', ')}`);
  });
}

function withTrusted<Item extends { builtIn: boolean }>(
  store: Store,
  load: (project: { home: string }) => Map<string, Item>,
  mayReplace: (own: Item, builtIn: Item) => boolean,
): Map<string, Item> {
  const items = load(store.project);
  if ([...items.values()].every(({ builtIn }) => builtIn) || isStartedHere(store)) return items;
  for (const [name, builtIn] of load(NO_PROJECT)) {
    const own = items.get(name);
    if (own && !own.builtIn && !mayReplace(own, builtIn)) items.set(name, builtIn);
  }
  return items;
}

function stepChanges(own: StepSpec[], builtIn: StepSpec[]): string[] {
  const lost = builtIn.flatMap((step) => {
    const kept = own.find(({ id }) => id === step.id);
    if (!kept) return `no step ${step.id}`;
    const changed = SAFEGUARDS.filter((field) => !isDeepStrictEqual(kept[field], step[field]));
    return [
      ...(step.gate && !kept.gate ? [`no gate at ${step.id}`] : []),
      ...changed.map((field) => `${step.id} has ${field} ${JSON.stringify(kept[field] ?? 'none')}`),
    ];
  });
  const writers = own.filter(({ id, owns }) => owns.length > 0 && !builtIn.some((step) => step.id === id));
  return [...lost, ...writers.map(({ id }) => `a new step ${id} writes files`)];
}

/** True of a repository with no remote, which nobody else can have put a file in. */
function isStartedHere({ project, env }: Store): boolean {
  const { status, stdout } = spawnSync('git', ['remote'], { cwd: project.root, env, encoding: 'utf8' });
  return status === 0 && stdout === '';
}
