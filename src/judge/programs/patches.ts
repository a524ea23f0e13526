import { UNKNOWN } from '../marks.ts';
import { hasFlag } from '../pattern.ts';
import type { Call, Shell } from '../shell/shell.ts';

const OWN_CHANGES = new RegExp(`^${UNKNOWN}diff([+-])(.+)`, 'gm');

/** A stand-in for the output of `git diff`, so that a later `git apply -R` knows which paths it would undo. */
export function diffOf(paths: string[], isReversed: boolean): string {
  return paths.map((path) => `${UNKNOWN}diff${isReversed ? '-' : '+'}${path}\n`).join('');
}

/** A diff of the working tree that is piped back in reverse discards that work, and leaves no copy. */
export function noteReversedDiff({ args, stdin = '', shell }: Call): void {
  for (const [, direction, path = ''] of stdin.matchAll(OWN_CHANGES)) {
    if ((direction === '-') !== hasFlag(args, '-R|--reverse')) shell.run(['git', 'restore', '--', path]);
  }
}

export function notePatch(shell: Shell, patch: string | undefined, strip: number): void {
  shell.effects.mayWrite = true;
  for (const [, before = '', after = ''] of (patch ?? '').matchAll(/^--- ([^\t\n]+)(?:\t.*)?\n\+\+\+ ([^\t\n]+)/gm)) {
    shell.write((after === '/dev/null' ? before : after).split('/').slice(strip).join('/'));
  }
}
