import { execa } from 'execa';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Argv } from '../../engine/manifest.ts';
import type { PackRules } from '../../engine/run.ts';
import { clip } from '../../engine/text.ts';
import { findPacks, type Pack } from '../../store/formats/packs.ts';
import type { Store } from '../../store/store.ts';
import { isTrusted } from '../../store/trust.ts';

const TIME_LIMIT_MS = 10_000;
const LONGEST_RULES = 20_000;

/** The first pack that applies. One that came with the repository counts only once a person trusts it. */
export async function detectPack(
  store: Store,
  onProblem: (problem: Refusal) => void = () => {},
): Promise<Pack | undefined> {
  for (const pack of findPacks(store.env, store.project.root, onProblem)) {
    if (pack.fromProject && !isTrusted(store, packItem(pack))) continue;
    if (!pack.detect || !(await runForPack(store, pack.detect)).failed) return pack;
  }
  return undefined;
}

export async function rulesOf(store: Store, pack: Pack): Promise<PackRules> {
  const print = async (argv: Argv | undefined): Promise<string | undefined> => {
    if (!argv) return undefined;
    const { failed, stdout, stderr } = await runForPack(store, argv);
    if (failed) throw new Refusal(`${pack.file}: "${argv.at(-1)}" failed, so the pack's rules are missing. ${stderr}`);
    return clip(stdout, LONGEST_RULES);
  };
  const [styleRules, architectureRules] = await Promise.all([
    print(pack.codeStyleRules),
    print(pack.architectureRules),
  ]);
  return {
    name: pack.name,
    initialize: pack.initialize,
    styleRules,
    architectureRules,
    statePath: pack.projectStatePath,
  };
}

export function packItemsNeedingTrust(store: Store): string[] {
  return findPacks(store.env, store.project.root, () => {})
    .filter(({ fromProject }) => fromProject)
    .map(packItem);
}

function packItem({ name, detect, codeStyleRules, architectureRules, projectStatePath }: Pack): string {
  const commands = [detect, codeStyleRules, architectureRules].flatMap((argv) => (argv ? formatCommand(argv) : []));
  return [`pack ${name}`, ...commands, ...(projectStatePath ? [`state in ${projectStatePath}`] : [])].join('; ');
}

function runForPack(
  { project, env }: Store,
  [program = '', ...args]: Argv,
): Promise<{ failed: boolean; stdout: string; stderr: string }> {
  const options = { cwd: project.root, env: { ...env, CWD: project.root }, extendEnv: false, timeout: TIME_LIMIT_MS };
  return execa(program, args, { ...options, reject: false, stdin: 'ignore' });
}
