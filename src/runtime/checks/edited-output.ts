import { join, posix } from 'node:path';
import { glob } from 'tinyglobby';
import { formatCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { isTestFile } from '../../engine/test-files.ts';
import { CODE_FILE } from '../../evidence/control.ts';
import { lacking } from '../../evidence/needed-files.ts';
import { foldersAbove, readProjectText } from '../../workspace/disk.ts';
import { splitRecords, tryGit } from '../../workspace/git.ts';
import { type IgnoredChange, isBuildOutput } from '../../workspace/ignored-changes.ts';
import { readPackageJson } from '../../workspace/package-json.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { mayRepeat, type ProofSetting } from './command-turn.ts';
import { failsInClone } from './extra-run.ts';

const BUILD_SCRIPTS = ['build', 'compile', 'prepare'];

/** The files in ignored build folders that the tests need as they are, and that building does not give. */
export async function editedOutput(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  changes: Versions[],
  built: IgnoredChange[],
): Promise<string[]> {
  const { root } = handle.workspace;
  const folderOf = (path: string): string => foldersAbove(path).find((each) => isBuildOutput(root, each)) ?? '';
  const code = built.filter(({ path }) => CODE_FILE.test(path));
  const folders = [...new Set(code.map(({ path }) => folderOf(path)))];
  const areUsed = await Promise.all(folders.map((folder) => mayBeLoaded(root, folder, proofs)));
  const used = folders.filter((_, index) => areUsed[index]);
  const files = code.filter(({ path }) => used.includes(folderOf(path)));
  const paths = files.map(({ path }) => path);
  if (paths.length === 0) return [];
  const about = { label: 'without-output', purpose: 'without the new build output', key: files };
  if (!(await failsInClone(handle, setting, proofs, about, { overlay: lacking(paths) }))) return [];

  const builds = used.map((folder) => buildCommandIn(root, posix.dirname(folder)));
  let fails: boolean | undefined;
  if (builds.every((argv): argv is Argv => argv !== undefined && mayRepeat(handle, argv))) {
    // An incremental compiler would not write again what its notes say that it has written.
    const notes = await glob('**/*.tsbuildinfo', { cwd: root, ignore: ['**/node_modules', '.git'], dot: true });
    // 127 reads as "did not run", so a build that fails in a copy decides nothing.
    const script = `${[...new Set(builds.map((argv) => formatCommand(argv)))].join(' && ')} || exit 127; exec "$@"`;
    const clone = { overlay: lacking([...paths, ...notes]), prefix: ['sh', '-c', script, 'sh'] };
    const rebuilt = { label: 'rebuilt', purpose: 'after a fresh build', key: files };
    fails = await failsInClone(handle, setting, proofs, rebuilt, clone);
  }
  // Where building cannot be tried, new output is still not explained if no source has changed.
  return (fails ?? changes.every(({ path }) => isTestFile(path))) ? paths : [];
}

/** An app's bundle is named by no command, code or entry point, and so costs no run. */
async function mayBeLoaded(root: string, folder: string, proofs: ProofRecord[]): Promise<boolean> {
  const { dir, base } = posix.parse(folder);
  const about = readPackageJson(join(root, dir));
  const entries = ['main', 'module', 'exports', 'imports', 'bin'].map((key) => about?.[key]);
  const tests = Object.entries(about?.scripts ?? {}).filter(([name]) => name.includes('test'));
  if (new RegExp(`\\b${base}[/"]`).test(JSON.stringify([entries, tests, proofs.map(({ argv }) => argv)]))) return true;
  const naming = await tryGit(['grep', '--untracked', '-lzIE', '-e', `["'/]${base}["'/]`], { cwd: root });
  return (naming ? splitRecords(naming) : []).some((path) => CODE_FILE.test(path) && !/config[^/]*$/.test(path));
}

function buildCommandIn(root: string, dir: string): Argv | undefined {
  const { scripts = {} } = readPackageJson(join(root, dir)) ?? {};
  const script = BUILD_SCRIPTS.find((name) => name in scripts);
  if (script) return ['npm', ...(dir === '.' ? [] : ['--prefix', dir]), 'run', script];
  const hasGoal = /^build *:/m.test(readProjectText(join(root, dir, 'Makefile')) ?? '');
  return hasGoal ? ['make', '-C', dir, 'build'] : undefined;
}
