import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Setting, settingsIn } from './credentials.ts';

// Finds and reads a project's `.env` files. Paths are from its root.

const ENV_FILE =
  /^(?!.*\.(?:example|sample|template|dist)$)(?:\.(?:flask)?env(?:rc)?(?:[._-].+)?|.+\.env|\.dev\.vars)$/i;
const NOT_SEARCHED = /^(?:\.(?!devcontainer$|docker$|vercel$)|(?:node_modules|vendor|target|dist|build|venv)$)/;
const MOST_FOLDERS = 300;
const LARGEST_FILE = 1024 * 1024;
/** A file's time comes from a coarse clock, on some disks in seconds. A second write within one tick leaves no trace. */
const LONGEST_TICK_MS = 2100;

const stampsWhenRead = new Map<string, string>();

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path.slice(path.lastIndexOf('/') + 1));
}

/** Looks in the nearest folders only, since every command that prints waits for it. */
export function searchForEnvFiles(root: string): { files: string[]; folders: string[] } {
  const folders = [''];
  const files: string[] = [];
  for (const folder of folders) {
    for (const entry of ifReadable(() => readdirSync(`${root}/${folder}`, { withFileTypes: true })) ?? []) {
      if (!entry.isDirectory()) {
        if (ENV_FILE.test(entry.name)) files.push(folder + entry.name);
      } else if (folders.length < MOST_FOLDERS && !NOT_SEARCHED.test(entry.name)) {
        folders.push(`${folder}${entry.name}/`);
      }
    }
  }
  return { files, folders };
}

/** Snapshots see the whole project, so they list its `.env` files here for every other process: a JSON string a line. */
export function envListIn(snapshotsDir: string): string {
  return join(snapshotsDir, 'env-files');
}

export function listedEnvFiles(snapshotsDir: string): string[] {
  const lines = readRegularFile(envListIn(snapshotsDir))?.toString().split('\n') ?? [];
  return lines
    .map((line): unknown => ifReadable(() => line && JSON.parse(line)))
    .filter((path): path is string => typeof path === 'string' && isEnvFile(path));
}

/** A file's settings, or none if it has not changed since it was last read. */
export function readNewSettings(file: string): Setting[] {
  const stat = ifReadable(() => statSync(file, { throwIfNoEntry: false }));
  const stamp = `${stat?.ino} ${stat?.size} ${stat?.mtimeMs} ${stat?.ctimeMs}`;
  if (!stat || stampsWhenRead.get(file) === stamp) return [];
  const isSettled = Date.now() - stat.ctimeMs > LONGEST_TICK_MS;
  const bytes = readRegularFile(file);
  if (!bytes) return [];
  if (isSettled) stampsWhenRead.set(file, stamp);
  // Windows PowerShell saves in UTF-16.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  return settingsIn(new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n'));
}

/** Some password managers put a named pipe in place of `.env`, and reading it would wait for them. */
function readRegularFile(file: string): Buffer | undefined {
  const stat = ifReadable(() => statSync(file, { throwIfNoEntry: false }));
  return stat?.isFile() && stat.size <= LARGEST_FILE ? ifReadable(() => readFileSync(file)) : undefined;
}

function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
