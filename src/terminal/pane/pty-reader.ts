import { readSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { IPty } from 'node-pty';

/** What node-pty's terminals have on Unix, beyond their declared type. */
export type UnixPty = IPty & {
  fd: number;
  on(event: 'end' | 'close', listener: () => void): void;
  _socket: Readable;
};

export const BEGIN_FRAME = '\x1b[?2026h';
export const END_FRAME = '\x1b[?2026l';
/** A PTY hands over at least this much at a time when more is on its way. */
export const FULL_CHUNK = 1000;
/** Parsed in a fraction of a millisecond, so the halt key never waits long. */
const BATCH = 16_000;

const buffer = Buffer.allocUnsafe(1 << 18);

/** Calls back with a program's output, in batches while it floods, and down to its last byte. */
export function readOutput(pty: UnixPty, onOutput: (output: string) => void): void {
  const decoder = new StringDecoder();
  const readOn = (enough: number): string => decoder.write(buffer.subarray(0, readAvailable(pty.fd, enough)));
  // Each read is taken as Node pushes it, since the rest of the stream machinery is a tenth of a frame's cost.
  const push = pty._socket.push.bind(pty._socket);
  pty._socket.push = (bytes: Buffer | null): boolean => {
    if (bytes === null) return push(null);
    const output = decoder.write(bytes);
    const isAll = bytes.length < FULL_CHUNK || output.endsWith(END_FRAME);
    onOutput(isAll ? output : output + readOn(BATCH - bytes.length));
    return true;
  };
  // Node takes a hang-up for the end, although the program's last output may still be in the PTY.
  pty.on('end', () => onOutput(readOn(buffer.length)));
}

function readAvailable(fd: number, enough: number): number {
  let length = 0;
  try {
    for (let read = 1; read > 0 && length < enough; length += read) {
      read = readSync(fd, buffer, length, buffer.length - length, null);
    }
  } catch {
    // EAGAIN or EIO: nothing is left for now, or for good.
  }
  return length;
}
