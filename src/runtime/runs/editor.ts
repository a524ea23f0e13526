import { splitCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import type { LendTerminal } from '../../workspace/commit/attended.ts';

/** Opens a file in the person's editor, and resolves to the editor's exit code. */
export async function runEditor(path: string, env: NodeJS.ProcessEnv, lendTerminal: LendTerminal): Promise<number> {
  const editor = env.VISUAL || env.EDITOR || 'vi';
  const code = await lendTerminal([...splitCommand(editor), path]);
  if (code === 127) throw new Refusal(`The editor "${editor}" could not be started. Set $EDITOR.`);
  return code;
}
