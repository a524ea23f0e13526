import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import type { LendTerminal } from '../../workspace/commit/attended.ts';
import { readProjectText, withTempDir } from '../../workspace/disk.ts';
import { runEditor } from '../runs/editor.ts';

/** Opens a commit message in the person's editor. Resolves to what they saved. */
export function editMessage(message: string, env: NodeJS.ProcessEnv, lendTerminal: LendTerminal): Promise<string> {
  return withTempDir(async (dir) => {
    // Editors know this name, and wrap and colour the text as a commit message.
    const path = join(dir, 'COMMIT_EDITMSG');
    writeFileSync(path, `${message.trim()}\n`);
    const code = await runEditor(path, { ...env, VISUAL: env.GIT_EDITOR || env.VISUAL }, lendTerminal);
    if (code !== 0) throw new Refusal(`The editor exited with ${code}, so nothing was committed.`);
    return (readProjectText(path) ?? '').replaceAll('\r\n', '\n');
  });
}
