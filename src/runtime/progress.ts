/** Work that ends sooner is not worth a line. */
const SHOWN_AFTER_MS = 300;

interface Progress {
  running: Map<object, { root: string; text: string }>;
  listeners: Set<() => void>;
}

// Kept on globalThis because the build copies this file into two bundles: one does the work, and one shows progress.
const shared = globalThis as { steplampProgress?: Progress };
shared.steplampProgress ??= { running: new Map(), listeners: new Set() };
const { running, listeners } = shared.steplampProgress;

/** Runs long work in the project at `root`. Once it has taken a while, the screen or the terminal says what it is doing. */
export async function withProgress<Result>(
  root: string,
  title: string,
  work: (report: (text: string) => void) => Promise<Result>,
): Promise<Result> {
  const progress = { root, text: title };
  const publish = (): void => {
    for (const listener of listeners) listener();
  };
  const timer = setTimeout(() => {
    running.set(progress, progress);
    publish();
  }, SHOWN_AFTER_MS);
  try {
    return await work((text) => {
      progress.text = text;
      if (running.has(progress)) publish();
    });
  } finally {
    clearTimeout(timer);
    if (running.delete(progress)) publish();
  }
}

/** What this process is busy with, in one project or in any. */
export function currentProgress(root?: string): string | undefined {
  return [...running.values()].findLast((each) => root === undefined || each.root === root)?.text;
}

export function onProgress(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Waits for `work`, but only until there is progress to show. */
export function unlessSlow(work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const stop = onProgress(resolve);
    work.then(resolve, reject).finally(stop);
  });
}
