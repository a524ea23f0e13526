import { PassThrough, Writable } from 'node:stream';
import { type Instance, render } from 'ink';
import type { ReactNode } from 'react';

export interface Surface {
  show(node: ReactNode, columns: number): void;
  close(): void;
}

/** An Ink root with no terminal. In debug mode each write is one whole frame, also under CI. */
export function openSurface(onFrame: (lines: string[]) => void): Surface {
  const sink = new Writable({
    decodeStrings: false,
    write(frame: string, _, done) {
      if (instance !== 'closed') onFrame(frame.split('\n'));
      done();
    },
  });
  const stdout = Object.assign(sink, { columns: 1, rows: 1 }) as NodeJS.WriteStream;
  const stdin = new PassThrough() as unknown as NodeJS.ReadStream;
  let instance: Instance | 'closed' | undefined;
  return {
    show(node, columns) {
      stdout.columns = Math.max(1, columns);
      if (instance === undefined)
        instance = render(node, { stdout, stdin, debug: true, patchConsole: false, isScreenReaderEnabled: false });
      else if (instance !== 'closed') instance.rerender(node);
    },
    close() {
      const open = instance;
      instance = 'closed';
      if (open !== 'closed') open?.unmount();
    },
  };
}
