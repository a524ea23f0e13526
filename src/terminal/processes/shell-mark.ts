// A second way to recognise a process, for when its environment is cleared or hidden. macOS hides that of its own
// programs, such as /bin/sh. Claude runs a script of ours before each shell command, and the script holds itself open
// on a descriptor that everything started from that shell inherits.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../engine/text.ts';

export const MARK_DESCRIPTOR = 7;

/** The folder of a session's scripts, beside its ledger. */
export function scriptsDir(ledgerDir: string, marker: string): string {
  return join(ledgerDir, `${encodeURIComponent(marker)}.shells`);
}

/** True for the script of the pane with this marker, and for any script of the session with it. */
export function isScriptOf(path: string, marker: string): boolean {
  return path.includes(`/${encodeURIComponent(marker)}.sh`);
}

/** Writes a pane's script, which also runs the person's own. Returns the value for `CLAUDE_ENV_FILE`. */
export function writeShellScript(dir: string, paneMarker: string, theirs: string | undefined): string | undefined {
  const path = join(dir, `${encodeURIComponent(paneMarker)}.sh`);
  const lines = [
    `if [ -r ${shellQuote(path)} ]; then exec ${MARK_DESCRIPTOR}<${shellQuote(path)}; fi`,
    theirs
      ? `CLAUDE_ENV_FILE=${shellQuote(theirs)}; if [ -r "$CLAUDE_ENV_FILE" ]; then . "$CLAUDE_ENV_FILE"; fi`
      : 'unset CLAUDE_ENV_FILE',
  ];
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeFileSync(path, `${lines.join('\n')}\n`, { mode: 0o400 });
    return path;
  } catch {
    // On a full or read-only disk there is no script, so processes are recognised only by their environment.
    return theirs;
  }
}
