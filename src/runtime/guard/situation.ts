import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { matchPaths, type PathTest } from '../../engine/paths.ts';
import { type Permissions, permissionsFor } from '../../engine/permissions.ts';
import type { Step } from '../../engine/run.ts';
import { compileScope, type Scope } from '../../engine/scope.ts';
import { isLive } from '../../engine/steps.ts';
import { isTestFile } from '../../engine/test-files.ts';
import type { JudgeContext } from '../../judge/ruling.ts';
import type { ProjectSetup } from '../runs/project-setup.ts';
import type { RunHandle } from '../runs/run-handle.ts';

export type Limit = NonNullable<JudgeContext['limit']>;

/** Who makes a call, and when: all that the rules need beside the call itself. */
export interface Situation {
  /** The live run. */
  handle?: RunHandle;
  step?: Step;
  /** A run is live, or was when this turn began. */
  isInRun: boolean;
  isRole: boolean;
  isHalted: boolean;
  context: JudgeContext;
  setup?: ProjectSetup;
}

const ownedScopes = new WeakMap<string[], Scope>();

export function situationOf(
  setup: ProjectSetup,
  driven: RunHandle | undefined,
  caller: Parameters<typeof permissionsFor>[1],
): Situation {
  const run = driven?.run;
  const handle = run && isLive(run) ? driven : undefined;
  const permissions = permissionsFor(run, caller);
  return {
    setup,
    handle,
    step: permissions.step,
    isInRun: handle !== undefined || caller.turn.run !== undefined,
    isRole: caller.roleStep !== undefined,
    isHalted: caller.isHalted,
    context: {
      ...setup.judgeContext,
      scope: handle?.writableScope,
      branch: handle && run?.branch,
      limit: limitOf(permissions, setup.store.project.root),
    },
  };
}

export function isSameSituation(first: Situation, second: Situation): boolean {
  return (
    first.handle === second.handle &&
    first.step?.id === second.step?.id &&
    first.context.scope === second.context.scope &&
    first.context.limit?.why === second.context.limit?.why
  );
}

/** Permissions, in the form that the judge asks about paths. */
function limitOf({ paths, granted, mayCommit, reason: why }: Permissions, root: string): Limit | undefined {
  if (paths === 'any') return mayCommit ? undefined : { mayWrite: (path) => path !== '.git', why };
  if (paths.length === 0) return { mayWrite: () => false, why };
  const isOwn = paths === 'tests' ? isTestFile : ownedBy(paths, root);
  const isGranted = matchPaths(granted);
  return { mayWrite: (path) => isOwn(path) || isGranted(path), why };
}

/** Matches a step's own paths by the same rules as a scope, so that a package file brings its lockfile with it. */
function ownedBy(entries: string[], root: string): PathTest {
  const rules = { allowed_paths: entries, forbidden_paths: [], target_repos: [] };
  const scope = ownedScopes.get(entries) ?? compileScope(rules, [], (path) => existsSync(join(root, path)));
  ownedScopes.set(entries, scope);
  return (path) => scope.standingOf(path) === 'allowed';
}
