import { readFileSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { escapePath, glob } from 'tinyglobby';
import { messageOf } from '../engine/errors.ts';
import { cleanPath } from '../engine/paths.ts';
import { readText } from '../store/files.ts';
import { statOf } from '../workspace/disk.ts';
import { findTestFile } from './find-test-file.ts';
import { MOST_RESULT_BYTES, type RunnerOutput, Unreadable } from './runner-output.ts';

type ReadFresh = (ended: { logPath: string; wasProbed: boolean }) => Promise<RunnerOutput[]>;

interface ResultFile {
  path: string;
  runner: 'maven' | 'gradle' | 'file';
  /** The folder from which the file's own paths and class names start. */
  module: string;
}

const BUILD_FILES = '{pom.xml,build.gradle,build.gradle.kts,settings.gradle,settings.gradle.kts}';
const JVM_RESULTS = ['**/target/{surefire,failsafe}-reports/TEST-*.xml', '**/build/test-results/*/TEST-*.xml'];
const NEVER_THERE = ['**/node_modules', '**/src', '**/classes', '**/test-classes'];

/** Call this before a command. The function that it returns reads only the files that the command then wrote. */
export async function watchResultFiles(root: string, patterns: readonly string[], writesTo = root): Promise<ReadFresh> {
  const search = (cwd: string, wanted: string[], ignore: string[], dot = false): Promise<string[]> =>
    glob(wanted, { cwd, ignore, dot, followSymbolicLinks: false, expandDirectories: false });
  const builds = await search(root, [BUILD_FILES, `*/${BUILD_FILES}`, `*/*/${BUILD_FILES}`], NEVER_THERE);
  const jvmPatterns = [...new Set(builds.map((path) => posix.dirname(path)))].flatMap((folder) =>
    JVM_RESULTS.map((pattern) => posix.join(escapePath(folder), pattern)),
  );

  async function list(): Promise<ResultFile[]> {
    const named = await search(writesTo, patterns.map(cleanPath), ['**/node_modules', '.git'], true);
    const jvm = await search(writesTo, jvmPatterns, NEVER_THERE);
    return [...new Set([...jvm, ...named])].sort().map((path) => {
      const [, module = '', output] = /^(.*?)(target\/\w+-reports|build\/test-results)\//.exec(path) ?? [];
      return { path, module, runner: output ? (output.startsWith('target') ? 'maven' : 'gradle') : 'file' };
    });
  }

  // The time of the last change to the inode, which no program can set back.
  const stampOf = ({ path }: ResultFile): string => `${statOf(resolve(writesTo, path))?.ctimeNs}`;
  const before = new Map((await list()).map((file) => [file.path, stampOf(file)]));

  return async ({ logPath, wasProbed }) => {
    const vouched = builds.length > 0 ? upToDateFolders(readText(logPath) ?? '') : [];
    const fresh = (await list()).filter(
      (file) =>
        before.get(file.path) !== stampOf(file) ||
        vouched.some((folder) => `/${posix.dirname(file.path)}`.endsWith(folder) && isModuleOf(file, folder, root)),
    );
    if (fresh.reduce((bytes, { path }) => bytes + statSync(resolve(writesTo, path)).size, 0) > MOST_RESULT_BYTES)
      throw new Unreadable(`the result files take more than ${MOST_RESULT_BYTES / 2 ** 20} MB`);
    const outputs: RunnerOutput[] = [];
    for (const file of fresh) outputs.push(await readResultFile(root, writesTo, file));
    // A runner that we follow may write a named file too, and its tests would be counted twice.
    return wasProbed ? outputs.filter(({ runner }) => runner === 'maven' || runner === 'gradle') : outputs;
  };
}

/** Gradle skips a test task whose inputs and results are as it left them, and says so. */
function upToDateFolders(log: string): string[] {
  return [...log.matchAll(/^(?:> Task )?((?::[\w.-]+)*):([\w.-]+) UP-TO-DATE$/gm)].map(
    ([, project = '', task]) => `${project.replaceAll(':', '/')}/build/test-results/${task}`,
  );
}

/** The root project's folder is a suffix of every other's, so it counts only beside the build's settings. */
function isModuleOf({ module }: ResultFile, folder: string, root: string): boolean {
  if (!folder.startsWith('/build/') || module === '') return true;
  return ['settings.gradle', 'settings.gradle.kts'].some((name) => statOf(join(root, module, name)));
}

async function readResultFile(root: string, dir: string, { path, runner, module }: ResultFile): Promise<RunnerOutput> {
  const text = new TextDecoder().decode(readFileSync(resolve(dir, path)));
  try {
    const output = /^\s*</.test(text)
      ? (await import('./junit.ts')).parseJUnit(text, findTestFile(root, module))
      : (await import('./tap.ts')).parseTap(text);
    return runner === 'file' ? output : { ...output, runner };
  } catch (error) {
    throw new Unreadable(`${path}: ${messageOf(error).split('\n')[0]}`);
  }
}
