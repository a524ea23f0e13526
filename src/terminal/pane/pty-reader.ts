import { readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import type { IPty } from 'node-pty';

/** What node-pty's terminals have on Unix, beyond their declared type. */
export type UnixPty = IPty & {
  fd: number;
  on(event: 'end' | 'close', listener: () => void): void;
  setEncoding(encoding: BufferEncoding): void;
};

export const END_FRAME = '\x1b[?2026l';
/** A PTY hands over at least this much at a time when more is on its way. */
export const FULL_CHUNK = 1000;
/** Parsed in a fraction of a millisecond, so the halt key never waits long. */
const BATCH = 16_000;

const buffer = Buffer.allocUnsafe(1 << 18);

/** Calls back with a program's output, in batches while it floods, and down to its last byte. */
export function readOutput(pty: UnixPty, onOutput: (output: string) => void): void {
  const decoder = new StringDecoder();
  const deliver = (length: number): void => onOutput(decoder.write(buffer.subarray(0, length)));
  // Bytes, since the characters that a read splits must be joined with what we read ourselves.
  pty.setEncoding('latin1');
  pty.onData((bytes) => {
    const length = buffer.write(bytes, 'latin1');
    const isAll = length < FULL_CHUNK || bytes.endsWith(END_FRAME);
    deliver(isAll ? length : readOn(pty.fd, length, BATCH));
  });
  // Node takes a hang-up for the end, although the program's last words may still be in the PTY.
  pty.on('end', () => deliver(readOn(pty.fd, 0, buffer.length)));
}

function readOn(fd: number, start: number, enough: number): number {
  let length = start;
  try {
    for (let read = 1; read > 0 && length < enough; length += read) {
      read = readSync(fd, buffer, length, buffer.length - length, null);
    }
  } catch {
    // EAGAIN or EIO: nothing is left for now, or for good.
  }
  return length;
}
