import { resolve } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { describeFence } from '../../engine/fence-status.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { followLinks } from '../../judge/paths/disk.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { expandHome } from '../../store/formats/scope-path.ts';
import { openedPaths, setOpenedPaths } from '../../store/opened-paths.ts';
import { Store } from '../../store/store.ts';
import { confirm } from '../confirm.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function fence({ args, options: { open, close } }: Invocation): Promise<Outcome> {
  const store = new Store(process.cwd());
  if (Boolean(open) === Boolean(close) ? open || args.length > 0 : args.length === 0 || args.includes(''))
    throw new Refusal('Give either --open or --close, and the paths. For example: steplamp fence --open ~/.mytool');
  const paths = args.map((path) => followLinks(resolve(expandHome(path))));
  if (open) {
    await confirm(
      store,
      `Let this project's commands change ${oneLine(paths.join(', '))}? steplamp keeps no copy, so it cannot undo such changes.`,
    );
    setOpenedPaths(store, [...openedPaths(store), ...paths]);
  } else if (close) {
    const before = openedPaths(store);
    const unknown = paths.filter((path) => !before.includes(path));
    if (unknown.length > 0) throw new Refusal(`You have not opened ${listSome(unknown)}. See: steplamp fence`);
    setOpenedPaths(
      store,
      before.filter((path) => !paths.includes(path)),
    );
  }
  const { status } = new ProjectSetup(store).fenceSupport;
  const opened = openedPaths(store);
  const list = opened.length > 0 ? ['You have opened:', ...opened.map((path) => `  ${oneLine(path)}`)] : [];
  return { fields: { ...status, opened }, text: [describeFence(status), ...list].join('\n') };
}
