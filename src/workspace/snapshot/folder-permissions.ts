import { splitRecords } from '../git.ts';
import { ownTurn } from '../loop-turn.ts';
import type { Folder } from './folder.ts';
import { notePermissions } from './permissions.ts';
import type { Store } from './store.ts';

const AT_A_TIME = 500;
const LIST_AGAIN_AFTER_MS = 10_000;

const listings = new WeakMap<Folder, { paths: string[]; at: number }>();

/**
 * Notes the private folders of a tree, since git sees no change when a folder is made private. Looking at thousands
 * would slow every snapshot, so those are looked at only when they are listed.
 */
export async function noteFolderPermissions(store: Store, folder: Folder, tree: string): Promise<void> {
  let listing = listings.get(folder);
  if (!listing || performance.now() - listing.at > LIST_AGAIN_AFTER_MS) {
    const paths = splitRecords(await store.git(['ls-tree', '-r', '-d', '-z', '--name-only', tree]));
    listing = { paths, at: performance.now() };
    listings.set(folder, listing);
  } else if (listing.paths.length > AT_A_TIME) return;
  for (let from = 0; from < listing.paths.length; from += AT_A_TIME) {
    await ownTurn();
    notePermissions(
      store,
      folder.dir,
      listing.paths.slice(from, from + AT_A_TIME).map((path) => [path]),
    );
  }
}
