import { basename } from 'node:path';
import type { Argv } from '../../engine/manifest.ts';
import type { ProofRecord } from '../../engine/run.ts';
import { type Clone, lacking } from '../../evidence/needed-files.ts';
import { undeclaredNodePackages } from '../../evidence/node-packages.ts';
import { foreignModules } from '../../evidence/python-modules.ts';
import { undeclaredGems, withoutGems } from '../../evidence/ruby-gems.ts';
import { readText } from '../../store/files.ts';
import { realPathOf } from '../../workspace/disk.ts';
import { runCommand } from '../../workspace/run-command.ts';
import type { Versions } from '../../workspace/snapshot/history.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { inTurn, type ProofSetting } from './command-turn.ts';
import { failsInClone } from './extra-run.ts';
import { savedResults } from './saved-results.ts';

/** Describes the undeclared packages that the change imports, unless the tests are seen to pass without them. */
export async function undeclaredInputs(
  handle: RunHandle,
  setting: ProofSetting,
  proofs: ProofRecord[],
  changes: Versions[],
  named: string[],
): Promise<string[]> {
  const { workspace, run } = handle;
  if (proofs.length === 0 || run.pinnedAt === undefined) return [];
  const root = realPathOf(workspace.root) ?? workspace.root;
  const reports = proofs.flatMap(({ argv, tree }) => savedResults(handle, argv, tree)?.report ?? []);
  const runners = reports.flatMap((report) => (report.kind === 'read' ? report.runners : []));
  const programs = proofs.flatMap(({ argv }) => argv.slice(0, 1).map((word) => basename(word)));
  const describe = (kind: string, name: string): string => `the ${kind} ${name} (installed, but not declared)`;

  async function needed(descriptions: string[], clone: Clone): Promise<string[]> {
    if (descriptions.length === 0) return [];
    const key = [descriptions, [...clone.overlay.keys()], clone.variables];
    const about = { label: 'without-modules', purpose: 'without the undeclared packages', key };
    return (await failsInClone(handle, setting, proofs, about, clone)) === false ? [] : [...new Set(descriptions)];
  }
  const outputOf = (argv: Argv): Promise<string> =>
    inTurn(handle, setting, { label: 'installed-gems', argv, isQuiet: true }, async ({ options }) => {
      await runCommand(argv, options);
      return readText(options.logPath) ?? '';
    });

  const modules = await foreignModules(workspace, changes, reports, run.pinnedAt);
  const hidden = { STEPLAMP_HIDDEN_MODULES: [...modules.keys()].join(' ') };
  const packages = (await undeclaredNodePackages(root, changes, runners)).filter(
    ({ folder }) => !named.includes(folder),
  );
  const gems = await undeclaredGems(root, changes, programs, outputOf);
  return [
    ...(await needed([...modules.values()], { overlay: new Map(), variables: hidden })),
    ...(await needed(
      packages.map(({ name }) => describe('npm package', name)),
      { overlay: lacking(packages.map(({ folder }) => folder)) },
    )),
    ...(await needed(
      gems.map((name) => describe('Ruby gem', name)),
      withoutGems(gems),
    )),
  ];
}
