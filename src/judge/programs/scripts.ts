import { posix } from 'node:path';
import { UNKNOWN, UNREAD } from '../marks.ts';
import { changesData, noteTaskName } from '../names.ts';
import { isScratchPath } from '../paths/writes.ts';
import { hasFlag } from '../pattern.ts';
import type { Shell } from '../shell/shell.ts';

const SHELL_SHEBANG = /^#!.*\b(?:ba|z|da|k)?sh\b/;
const STAGE_SETTINGS = ['NODE_ENV', 'RAILS_ENV', 'APP_ENV', 'MIX_ENV', 'ENV', 'ENVIRONMENT', 'STAGE'];
const MIGRATION_FOLDER = /(?:^|\/)migrat(?:e|ions?)\/[^/]+$/;
const PRODUCTION = /(?:^|^--|[=: ])prod(?:uction)?$/;

/** Reads a shell script as it would run. Undefined when the file is no shell script that can be read. */
export function followScript(shell: Shell, path: string, args: string[], isShell: boolean): string | undefined {
  const text = path.includes(UNREAD) ? UNREAD : shell.textOf(path);
  if (text?.includes(UNREAD)) {
    shell.noteUnreadCode();
    return UNKNOWN;
  }
  const mayBeShell = isShell || path.endsWith('.sh') || SHELL_SHEBANG.test(text?.slice(0, 100) ?? '');
  if (!mayBeShell) return undefined;
  shell.effects.mayWrite = true;
  if (hasFlag(args, '--dry-run|--help') && text?.includes(args.includes('--help') ? '--help' : '--dry-run'))
    return UNKNOWN;
  noteScriptName(shell, path, args);
  if (text === undefined) return UNKNOWN;
  const inner = shell.fork({ parameters: [path, ...args] });
  return isOwnScript(shell, path) ? inner.runText(text) : inner.runScript(shell.folderAt(path), text);
}

/**
 * True for a script that the agent wrote in this call or keeps in a temp folder. It is judged as strictly as a
 * command.
 */
export function isOwnScript(shell: Shell, path: string): boolean {
  return shell.effects.contents.has(shell.folderAt(path)) || isScratchPath(shell.effects, shell.resolve(path));
}

export function noteScriptName(shell: Shell, path: string, args: string[]): void {
  if (/(?:^|\/)(?:tests?|__tests__|spec)\//.test(path) || hasFlag(args, '--dry-run|--help')) return;
  const subcommand = /^[\w:-]+$/.test(args[0] ?? '') && !args[0]?.startsWith('-') ? ` ${args[0]}` : '';
  noteJob(shell, posix.basename(path) + subcommand, args);
  // In `migrations/run.js` and `apply.js migrations/001.sql`, the folder says what is run or applied.
  const name = posix.basename(path).replace(/\.\w+$/, '');
  if (MIGRATION_FOLDER.test(path)) noteTaskName(shell.effects, `migrations/${/^\d+[_-]/.test(name) ? 'run' : name}`);
  else if (args.some((arg) => MIGRATION_FOLDER.test(arg) && arg.endsWith('.sql')))
    noteTaskName(shell.effects, `${name} migration`);
}

export function isAimedAtProduction(shell: Shell, args: string[]): boolean {
  const targets = [...args, ...STAGE_SETTINGS.map((setting) => shell.lookUp(setting) ?? '')];
  return targets.some((target) => PRODUCTION.test(target));
}

/** A job such as seeding is harmless on local data, but counts as `external_facing` when it targets production. */
export function noteJob(shell: Shell, name: string, args: string[]): void {
  noteTaskName(shell.effects, name);
  if (changesData(name) && isAimedAtProduction(shell, [name, ...args]))
    shell.effects.external('task.production', `Judging by its name, "${name}" changes data in production.`);
}
