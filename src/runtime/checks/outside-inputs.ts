import { relative } from 'node:path';
import type { ProofRecord } from '../../engine/run.ts';
import { newOutsidePaths, withPathsAbsent } from '../../evidence/outside-paths.ts';
import { realPathOf, statOf } from '../../workspace/disk.ts';
import { textOf } from '../../workspace/file-version.ts';
import { tryGit } from '../../workspace/git.ts';
import { isDeclaredInPython, isInstalledModule, undeclaredPackageOf } from '../../workspace/python-packages.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import type { ProofSetting } from './command-turn.ts';
import { failsInClone } from './extra-run.ts';
import { savedResults } from './saved-results.ts';

/** What the change makes the tests need from beyond the project: a path on this machine, or a Python module. */
export async function outsideInputs(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  changes: Versions[],
): Promise<string[]> {
  const { workspace } = handle;
  const paths = newOutsidePaths(workspace, changes);
  if (paths.length > 0) {
    const about = { label: 'without-paths', purpose: 'without the paths of this machine', key: paths };
    const overlay = withPathsAbsent(workspace.root, changes, paths);
    const fails = await failsInClone(handle, setting, proofs, about, { overlay });
    const needed = paths.filter(({ isSource }) => fails ?? isSource);
    if (needed.length > 0) return needed.map(({ file, text }) => `${text} (named in ${file})`);
  }
  const modules = await foreignModules(handle, proofs, changes);
  if (modules.size === 0) return [];
  const names = [...modules.keys()];
  const about = { label: 'without-modules', purpose: 'without the undeclared modules', key: names };
  const clone = { overlay: new Map(), variables: { STEPLAMP_HIDDEN_MODULES: names.join(' ') } };
  return (await failsInClone(handle, setting, proofs, about, clone)) === false ? [] : [...new Set(modules.values())];
}

/** Describes, by name, the modules that a changed file imports and that the tests loaded from a place that no clone has. */
async function foreignModules(
  handle: RunHandle,
  proofs: ProofRecord[],
  changes: Versions[],
): Promise<Map<string, string>> {
  const { workspace, run } = handle;
  const root = realPathOf(workspace.root) ?? workspace.root;
  const texts = changes.flatMap(({ path, after }) => (path.endsWith('.py') ? textOf(after) : []));
  const imported = new Set(texts.flatMap(importsIn));
  const found = new Map<string, string>();
  if (imported.size === 0 || run.pinnedAt === undefined) return found;
  for (const { argv, tree } of proofs) {
    const report = savedResults(handle, argv, tree)?.report;
    if (report?.kind !== 'read') continue;
    for (const [name, file] of Object.entries(report.modules ?? {})) {
      const top = name.replace(/\W.*/, '');
      if (!imported.has(top) || report.runners.includes(top)) continue;
      if (isInstalledModule(file)) {
        const undeclared = await undeclaredPackageOf(root, file, run.pinnedAt);
        if (undeclared) found.set(name, `the Python package ${undeclared} (installed, but not declared)`);
      } else if (!workspace.covers(relative(root, file)) && statOf(file)) {
        const search = ['grep', '-qwE', '-e', `(from|import) +${top}`, 'HEAD', '--', '*.py'];
        const isUsual = (await tryGit(search, { cwd: root })) !== undefined || (await isDeclaredInPython(root, top));
        if (!isUsual) found.set(name, `${file} (imported as ${name})`);
      }
    }
  }
  return found;
}

function importsIn(python: string): string[] {
  const statements = python.matchAll(
    /\bfrom +(\w*)[\w.]* +import\b.*|\bimport +([\w., ]+)|import(?:_module|__)\(['"](\w+)/g,
  );
  return [...statements].flatMap(([, from, list, named]) => from ?? named ?? list?.match(/(?<=^|, *)\w+/g) ?? []);
}
