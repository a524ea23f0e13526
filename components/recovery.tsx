import { Component, type ReactNode } from 'react';
import { messageOf } from '../src/engine/errors.ts';
import type { Layers } from './layers.ts';
import type { Session } from './state/session.ts';
import { span } from './text/line.ts';
import { paint } from './text/paint.ts';

interface RecoveryProps {
  session: Session;
  layers: Layers;
  children: ReactNode;
}

/** Ink exits silently on an error. This shows the error in the footer, and draws again at the next change. */
export class Recovery extends Component<RecoveryProps, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override componentDidCatch(error: unknown): void {
    const { session, layers } = this.props;
    const { footer } = session.state.layout;
    const text = `The screen could not be drawn: ${messageOf(error)}`;
    session.update({ viewer: undefined, dialog: undefined, failure: { of: 'drawing', text } });
    queueMicrotask(() =>
      layers.set('footer', { ...footer, lines: [paint([span(` × ${text}`, 'red')], footer.width)] }),
    );
    const stop = session.subscribe(() => {
      stop();
      this.setState({ hasFailed: false });
    });
  }

  override render(): ReactNode {
    return this.state.hasFailed ? null : this.props.children;
  }
}
