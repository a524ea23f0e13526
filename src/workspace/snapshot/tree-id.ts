import { Refusal } from '../../engine/errors.ts';
import type { TreeId } from '../../engine/evidence.ts';
import { IGNORED_MARK } from '../../engine/tree-id.ts';
import { EMPTY_TREE } from './store.ts';

/** A git tree for each folder, by its path from the project's root. The project itself is `.`, and comes first. */
type Folders = Map<string, string>;

export interface Trees {
  /** The files that git would commit. */
  folders: Folders;
  /** The record of files behind symlinks that leave the project. */
  linked: string | undefined;
  /** The copies of ignored files, and a digest of those that are source or settings. Older snapshots have neither. */
  ignored?: { folders: Folders; digest: string };
}

const FOLDERS = /[\da-f]{40}(?:\+[^+=#~]+=[\da-f]{40})*/.source;
// An older id may have the mark, unescaped, in the name of a sibling.
const TREE_ID = new RegExp(`^(${FOLDERS.replace('~', '')})(?:#([\\da-f]+))?(?:~([\\da-f]*)~(${FOLDERS})?)?$`);

export function formatTreeId({ folders, linked, ignored }: Trees): TreeId {
  const committable = formatFolders(folders) + (linked ? `#${linked}` : '');
  if (!ignored) return committable;
  const isEmpty = [...ignored.folders.values()].every((tree) => tree === EMPTY_TREE);
  return [committable, ignored.digest, isEmpty ? '' : formatFolders(ignored.folders)].join(IGNORED_MARK);
}

export function parseTreeId(id: TreeId): Trees {
  const [, committable, linked, digest, copies] = TREE_ID.exec(id) ?? [];
  if (committable === undefined) throw new Refusal(`${JSON.stringify(id)} does not name a snapshot.`);
  const folders = parseFolders(committable);
  if (digest === undefined) return { folders, linked };
  const none: Folders = new Map([...folders.keys()].map((name) => [name, EMPTY_TREE]));
  return { folders, linked, ignored: { folders: copies ? parseFolders(copies) : none, digest } };
}

/** `earlier`, with the sibling repositories that only `later` covers as they are there. */
export function withNewSiblings(earlier: TreeId, later: TreeId): TreeId {
  const [old, next] = [parseTreeId(earlier), parseTreeId(later)];
  const ignored = old.ignored && {
    ...old.ignored,
    folders: new Map([...(next.ignored?.folders ?? []), ...old.ignored.folders]),
  };
  return formatTreeId({ ...old, folders: new Map([...next.folders, ...old.folders]), ignored });
}

function formatFolders(folders: Folders): string {
  const escaped = (name: string): string => encodeURIComponent(name).replaceAll(IGNORED_MARK, '%7E');
  return [...folders].map(([name, tree]) => (name === '.' ? tree : `${escaped(name)}=${tree}`)).join('+');
}

function parseFolders(text: string): Folders {
  return new Map(text.split('+').map((part) => [decodeURIComponent(part.slice(0, -41)) || '.', part.slice(-40)]));
}
