import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../engine/errors.ts';
import { replaceFile } from '../store/files.ts';

export interface CommandLog {
  append(chunk: Buffer): void;
  /** What has been kept so far, not masked. */
  text(): string;
  /** Adds a last line of ours, and returns the end of the log. */
  close(note?: string): string;
}

const HEAD_BYTES = 64 * 1024;
const TAIL_BYTES = 192 * 1024;
const SHOWN_CHARACTERS = 4000;
const SAVE_EVERY_MS = 200;

/** Keeps the start and the end of a command's output. It is saved whole each time, so no secret is split across writes. */
export function openLog(path: string, redact: (text: string) => string): CommandLog {
  let head = Buffer.alloc(0);
  const rest: Buffer[] = [];
  let [restBytes, droppedBytes] = [0, 0];
  let timer: NodeJS.Timeout | undefined;

  function output(): string {
    const tail = Buffer.concat(rest);
    const leftOut = droppedBytes + tail.length - TAIL_BYTES;
    if (leftOut <= 0) return Buffer.concat([head, tail]).toString();
    // Half a secret would not be recognised, so the broken lines go too.
    const start = head.subarray(0, head.lastIndexOf('\n') + 1);
    const end = tail.toString('utf8', tail.length - TAIL_BYTES).replace(/^.{0,4000}\n?/, '');
    return `${start}[about ${leftOut} bytes left out]\n${end}`;
  }

  function save(note?: string): string {
    clearTimeout(timer);
    timer = undefined;
    const plain = stripVTControlCharacters(output());
    const text = redact(note ? `${plain}${plain === '' || plain.endsWith('\n') ? '' : '\n'}${note}\n` : plain);
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      replaceFile(path, text);
      return text;
    } catch (error) {
      return `${text}\nThe log could not be saved: ${messageOf(error)}`;
    }
  }

  save();
  return {
    text: output,
    append(chunk) {
      const room = HEAD_BYTES - head.length;
      if (room > 0) head = Buffer.concat([head, chunk.subarray(0, room)]);
      if (chunk.length > room) {
        rest.push(chunk.subarray(room));
        restBytes += chunk.length - room;
      }
      for (let [first] = rest; first && restBytes - first.length >= TAIL_BYTES; [first] = rest) {
        rest.shift();
        restBytes -= first.length;
        droppedBytes += first.length;
      }
      timer ??= setTimeout(() => save(), SAVE_EVERY_MS);
    },
    close(note) {
      const text = save(note).trimEnd();
      return text.length <= SHOWN_CHARACTERS ? text : text.slice(-SHOWN_CHARACTERS).replace(/^.{0,500}\n/, '');
    },
  };
}
