import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';

export interface Trees {
  /** A git tree for each folder, by its path from the project's root. The project itself is `.`, and comes first. */
  folders: Map<string, string>;
  /** The record of files behind symlinks that leave the project. */
  linked: string | undefined;
}

const TREE_ID = /^[\da-f]{40}(?:\+[^+=#]+=[\da-f]{40})*(?:#[\da-f]+)?$/;

/** For most projects this is just a git tree's hash. */
export function formatTreeId({ folders, linked }: Trees): TreeId {
  const parts = [...folders].map(([name, tree]) => (name === '.' ? tree : `${encodeURIComponent(name)}=${tree}`));
  return parts.join('+') + (linked ? `#${linked}` : '');
}

/** `earlier`, with the sibling repositories that only `later` covers as they are there. */
export function withNewSiblings(earlier: TreeId, later: TreeId): TreeId {
  const { folders, linked } = parseTreeId(earlier);
  return formatTreeId({ folders: new Map([...parseTreeId(later).folders, ...folders]), linked });
}

export function parseTreeId(id: TreeId): Trees {
  if (!TREE_ID.test(id)) throw new Refusal(`${JSON.stringify(id)} does not name a snapshot.`);
  const [trees = '', linked] = id.split('#');
  const parts = trees
    .split('+')
    .map((part) => [decodeURIComponent(part.slice(0, -41)) || '.', part.slice(-40)] as const);
  return { folders: new Map(parts), linked };
}
