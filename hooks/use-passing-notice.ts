import { useEffect } from 'react';
import type { Session } from '../components/state/session.ts';
import type { ScreenState } from '../components/state/state.ts';

const SHOWN_MS = 6000;

export function usePassingNotice(session: Session, notice: ScreenState['notice']): void {
  useEffect(() => {
    if (!notice || notice.tone === 'busy') return;
    const timer = setTimeout(() => session.update({ notice: undefined }), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [session, notice]);
}
