import { basename } from 'node:path';
import { useEffect } from 'react';
import type { Session } from '../components/state/session.ts';
import type { Page } from '../components/state/state.ts';
import { paragraphs } from '../components/text/line.ts';
import { documentSource } from '../components/viewer/file-source.ts';
import { isDocument } from '../components/viewer/pages.ts';
import { listSource, type Source } from '../components/viewer/source.ts';
import { loadSyntax } from '../components/viewer/syntax.ts';
import { messageOf } from '../src/engine/errors.ts';
import type { Document } from '../src/view/model.ts';

/** Keeps the open viewer's document up to date. */
export function useDocument(session: Session, page: Page | undefined): void {
  useEffect(() => {
    if (!page || !isDocument(page)) return;
    const name = page.kind === 'file' ? basename(page.path) : page.kind;
    const failed = (error: unknown): Source => listSource(name, paragraphs(messageOf(error), ['red']));
    let latest = 0;
    return session.controller.follow(page, async (document) => {
      const serial = ++latest;
      const loaded = document instanceof Error ? failed(document) : await documentSource(document, name).catch(failed);
      const { viewer } = session.state;
      if (serial === latest && viewer?.page === page) session.update({ viewer: { ...viewer, loaded } });
      if (document instanceof Error || !hasCode(document)) return;
      // The text is on screen first, and takes its colours when the highlighter has loaded.
      setImmediate(session.guarded(() => loadSyntax().then(() => session.update({}))));
    });
  }, [session, page]);
}

function hasCode({ format, text }: Document): boolean {
  return format === 'diff' || (format === 'markdown' && /(?:```|~~~)\w/.test(text));
}
