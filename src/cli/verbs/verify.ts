import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Argv } from '../../engine/manifest.ts';
import { clip, oneLine, plural } from '../../engine/text.ts';
import { describeVerification, verifyReceipt } from '../../runtime/receipt/verify.ts';
import { learnProjectSecrets } from '../../store/env-notes.ts';
import { readTextFile } from '../../store/formats/text-file.ts';
import { findProject } from '../../store/project.ts';
import { MARKER_VARIABLE } from '../../terminal/processes/table.ts';
import { confirm, hasTerminal } from '../confirm.ts';
import { printProgress } from '../print.ts';
import type { Invocation, Outcome } from '../verb.ts';

export async function verify({ args: [name = ''], options }: Invocation): Promise<Outcome> {
  const { env } = process;
  const project = findProject(process.cwd(), env);
  learnProjectSecrets(project, env);
  const path = name === '-' ? undefined : resolve(name);
  const document = path === undefined ? (await buffer(process.stdin)).toString() : readTextFile(path);
  const result = await verifyReceipt(document, {
    cwd: process.cwd(),
    env,
    path,
    allow: (commands, hasDefaultBranch) => allow(commands, hasDefaultBranch, options.trustCommands === true),
    onRunning: (argv) => printProgress(`Running ${clip(oneLine(formatCommand(argv)), 200)}`),
  });
  const { failed } = result;
  const error =
    failed.length > 0
      ? `${plural(failed.length, 'claim')} did not hold. ${clip(failed[0]?.split('\n')[0] ?? '', 500)}`
      : undefined;
  return { fields: { verified: !error, ...result }, text: describeVerification(result).join('\n'), error };
}

async function allow(commands: Argv[], hasDefaultBranch: boolean, isTrusted: boolean): Promise<void> {
  const list = commands.map((argv) => `  ${oneLine(formatCommand(argv))}`).join('\n');
  const lead = hasDefaultBranch
    ? `The receipt names commands that the base commit's .steplamp/config.yaml does not list:\n${list}`
    : `This clone lacks the default branch, whose .steplamp/config.yaml says which commands may run. The receipt names:\n${list}`;
  // Claude could otherwise write a receipt of its own to run any command without the judge seeing it.
  if (process.env[MARKER_VARIABLE])
    throw new Refusal(`${lead}\nInside a supervised session, only listed commands run. Ask the person.`);
  if (isTrusted) return;
  if (!hasTerminal())
    throw new Refusal(
      `${lead}\nNothing was run. To run these commands, run verify in a terminal and confirm, or pass --trust-commands.`,
    );
  await confirm(undefined, `${lead}\nRun them with your own permissions?`);
}
