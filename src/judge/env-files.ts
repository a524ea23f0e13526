import { readFileSync, type Stats, statSync } from 'node:fs';
import { type Setting, settingsIn } from './credentials.ts';
import { entryAt } from './paths/disk.ts';

const ENV_FILE =
  /^(?!.*\.(?:example|sample|template|dist)$)(?:\.(?:flask)?env(?:rc)?(?:[._-].+)?|.+\.env|\.dev\.vars)$/i;
const LARGEST_FILE = 1024 * 1024;
/** A file's time comes from a coarse clock, on some disks in seconds. A second write within one tick leaves no trace. */
const LONGEST_TICK_MS = 2100;

const stampsWhenRead = new Map<string, string>();

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path.slice(path.lastIndexOf('/') + 1));
}

/** Whether a further change would show in the time of this file or folder. */
export function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > LONGEST_TICK_MS;
}

/** A file's settings, or none if it has not changed since it was last read. */
export function readNewSettings(file: string): Setting[] {
  const stat = entryAt(file, statSync);
  // Some password managers put a named pipe in place of `.env`, and reading it would wait for them.
  if (!stat?.isFile() || stat.size > LARGEST_FILE) return [];
  const stamp = `${stat.ino} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}`;
  if (stampsWhenRead.get(file) === stamp) return [];
  const isFinal = isSettled(stat);
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch {
    // Error messages are masked too, so no fault of the disk may stop the masking.
    return [];
  }
  if (isFinal) stampsWhenRead.set(file, stamp);
  // Windows PowerShell saves in UTF-16.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  return settingsIn(new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n'));
}
