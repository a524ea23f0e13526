import { formatCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import { judgeCall } from '../../judge/judge.ts';
import { sha256 } from '../../store/sha256.ts';
import type { RunHandle } from '../runs/run-handle.ts';

// Proofs must not bypass the judge. An approval covers what a command did when the person saw it, so they are asked
// again if its script is later changed to publish or destroy something.

/** Why the judge would stop this command, if it would. */
export function riskOf({ setup }: RunHandle, argv: Argv): string | undefined {
  const context = setup.judgeContext;
  const ruling = judgeCall({ tool: 'Bash', input: { command: formatCommand(argv) }, cwd: context.root }, context);
  return ruling.verdict === 'allow' && ruling.class !== 'external_facing' ? undefined : ruling.reason;
}

export function unclearedRisks(handle: RunHandle, commands: Argv[]): Argv[] {
  return commands.filter((argv) => {
    const digest = digestOf(handle, argv);
    return digest !== undefined && !handle.run.allowedActions.includes(digest);
  });
}

export function clearRisks(handle: RunHandle, commands: Argv[]): void {
  for (const argv of unclearedRisks(handle, commands)) {
    handle.issue('person', { type: 'allow-action', digest: digestOf(handle, argv) ?? '' });
  }
}

/** Keeps each open gate's record of its commands' risks up to date, since approval clears exactly those. */
export function noticeRisks(handle: RunHandle): void {
  for (const { id, commands = [], risks: shown = [] } of handle.run.gates) {
    const risks = commands.flatMap((argv) => digestOf(handle, argv) ?? []);
    if (risks.join() !== shown.join()) handle.issue('steplamp', { type: 'see-risks', gate: id, risks });
  }
}

function digestOf(handle: RunHandle, argv: Argv): string | undefined {
  const risk = riskOf(handle, argv);
  return risk && sha256(JSON.stringify([argv, risk]));
}
