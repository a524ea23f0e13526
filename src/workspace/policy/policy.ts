import type { Change, PolicyResult, TreeId } from '../../engine/evidence.ts';
import type { Manifest } from '../../engine/manifest.ts';
import { compileScope, type Scope } from '../../engine/scope.ts';
import type { ScopeLock } from '../../store/formats/scope-lock.ts';
import type { Workspace } from '../workspace.ts';
import { judged } from './result.ts';
import { rungChecks } from './rung.ts';
import { noTodos } from './todos.ts';

export interface PolicyInput {
  root: string;
  workspace: Workspace;
  from: TreeId;
  to: TreeId;
  manifest: Manifest;
  /** The manifest's scope with any amendments. By default, the manifest's alone. */
  scope?: Scope | undefined;
  scopeLock?: ScopeLock | undefined;
}

const DECISION_RECORD =
  /(?:^|\/)docs?\/(?:architecture\/)?(?:adrs?|decisions)\/(?!(?:readme|index|template)\.\w+$)|^adrs?\/\d/i;

/** Checks all that changed between two trees, whether or not it was committed. */
export async function runPolicy({
  root,
  workspace,
  from,
  to,
  manifest,
  scope,
  scopeLock,
}: PolicyInput): Promise<PolicyResult[]> {
  const changes = await workspace.changes(from, to);
  const versions = await workspace.versions(
    from,
    to,
    changes.map(({ path }) => path),
  );
  return [
    allowedPaths(changes, scope ?? compileScope(manifest)),
    noTodos(versions),
    adrGate(changes),
    ...(await rungChecks(root, scopeLock, versions)),
  ];
}

function allowedPaths(changes: Change[], scope: Scope): PolicyResult {
  const faults = changes.flatMap(({ path, kind }) => {
    const standing = scope.standingOf(path);
    if (standing === 'allowed') return [];
    return [`${path} (${kind}) is ${standing === 'forbidden' ? 'in forbidden_paths' : 'outside allowed_paths'}`];
  });
  return judged('allowed_paths', faults);
}

function adrGate(changes: Change[]): PolicyResult {
  const rewritten = changes.filter(
    ({ path, kind }) => DECISION_RECORD.test(path) && (kind === 'modified' || kind === 'deleted'),
  );
  return judged(
    'adr_gate',
    rewritten.map(({ path, kind }) => `${path} was ${kind}. Leave it, and add a record that supersedes it.`),
  );
}
