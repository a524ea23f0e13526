import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, extname } from 'node:path';
import { codeOf, describeError, Refusal } from '../../engine/errors.ts';
import type { Checkout } from '../../runtime/checkout.ts';
import { savedLines, unnoticedIn } from '../../runtime/checks/saved-lines.ts';
import { DiskWatcher } from '../../runtime/disk-watcher.ts';
import { diffOfGate, diffOfRun } from '../../runtime/runs/run-diff.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { followTimeline } from '../../runtime/runs/timeline.ts';
import type { Document, DocumentRef } from '../../view/model.ts';

const LARGEST_DOCUMENT = 64 * 1024 * 1024;

const FORMATS: Record<string, Document['format']> = {
  '.md': 'markdown',
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.diff': 'diff',
  '.log': 'log',
};

/** Calls back with a document now and whenever it changes. Returns the way to stop. */
export function followDocument(
  checkout: Checkout,
  handle: RunHandle | undefined,
  ref: DocumentRef,
  listener: (document: Document | Error) => void,
): () => void {
  const load = loaderFor(handle, ref);
  let lastText: string | undefined;
  let state: 'idle' | 'loading' | 'outdated' | 'stopped' = 'idle';
  const reload = async (): Promise<void> => {
    if (state === 'loading') state = 'outdated';
    if (state !== 'idle') return;
    state = 'loading';
    const document = await load().catch((error: unknown) => new Error(describeError(error)));
    const after = state as string;
    if (after === 'stopped') return;
    const text = document instanceof Error ? undefined : document && `${document.unnoticed?.length} ${document.text}`;
    if (document && (text === undefined || text !== lastText)) listener(document);
    if (document) lastText = text;
    state = 'idle';
    if (after === 'outdated') await reload();
  };
  const watcher = new DiskWatcher(reload);
  if (ref.kind === 'file') watcher.watch([{ folder: dirname(ref.path), only: [basename(ref.path)] }]);
  const unsubscribe = ref.kind === 'file' ? undefined : checkout.changes.subscribe(reload);
  void reload();
  return () => {
    state = 'stopped';
    watcher.watch([]);
    unsubscribe?.();
  };
}

/** A loader gives `undefined` when it knows that nothing has changed. */
function loaderFor(handle: RunHandle | undefined, ref: DocumentRef): () => Promise<Document | undefined> {
  if (ref.kind === 'file') return () => loadFile(ref.path, ref.title);
  if (!handle)
    return () => Promise.reject(new Refusal(`Only a steplamp run has a ${ref.kind}, and none is on the screen.`));
  if (ref.kind === 'timeline') {
    let read: (() => string) | undefined;
    return async () => {
      read ??= followTimeline(handle);
      return { title: 'Timeline', format: 'log', text: read() };
    };
  }
  let shownAt: string | undefined;
  return async () => {
    const state = `${handle.run.tree} ${unnoticedIn(savedLines(handle, handle.run.tree)).length}`;
    if (shownAt === state) return undefined;
    shownAt = state;
    const tree = await handle.workspace.snapshot();
    const { title, text, files, unnoticed } = await (ref.gate
      ? diffOfGate(handle, tree, ref.gate)
      : diffOfRun(handle, tree, ref.step));
    return {
      title,
      format: 'diff',
      text,
      unnoticed,
      outOfScope: files.flatMap(({ path, inScope }) => (inScope ? [] : path)),
    };
  };
}

async function loadFile(path: string, title: string): Promise<Document> {
  const info = await stat(path).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? new Refusal(`${title} is not there any more.`) : error;
  });
  if (!info.isFile() || info.size > LARGEST_DOCUMENT)
    throw new Refusal(
      `${title} cannot be shown: it is larger than 64 MB, or not a regular file. Open it yourself: ${path}`,
    );
  return {
    title,
    format: FORMATS[extname(path).toLowerCase()] ?? 'text',
    text: new TextDecoder().decode(await readFile(path)),
  };
}
