import { hasFlag, readArguments } from '../pattern.ts';
import { unabbreviated } from '../rules/spellings.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { branchOf, hasThrowawayHome, isFreeBranch, isThrowawayRepository } from './git-repository.ts';

const GLOBAL_FLAGS = '-C|-c|--git-dir|--work-tree|--namespace|--config-env';
/** Settings whose value git runs, or that send it somewhere else. */
const RUNS_CODE =
  /^(?:core\.(?:hookspath|fsmonitor|sshcommand|editor|pager|askpass|excludesfile|worktree)|alias\.|credential\.|filter\.|include|url\.|remote\..*\.(?:push)?url|diff\.(?:external|.*\.(?:command|textconv))|merge\..*\.driver|sequence\.editor|gpg\.program)/i;
/** Settings that affect files or remotes outside the repository, so they matter even in a temporary one. */
const REDIRECTS = /^(?:core\.worktree|url\.|remote\..*\.pushurl)/i;

/**
 * Reads a git command as git does, and gives it in the one spelling that the rules know: the verb, then full
 * options.
 */
export function readGitArguments(call: Call): Call {
  const start = readArguments(call.args, GLOBAL_FLAGS).firstOperand;
  const { valuesOf } = readArguments(call.args.slice(0, start), GLOBAL_FLAGS);
  const [verb, ...given] = call.args.slice(start);
  if (verb === undefined) return call;
  const shell = call.shell.fork();
  for (const folder of valuesOf('-C')) shell.cwd = shell.folderAt(folder);
  for (const folder of valuesOf('--git-dir')) shell.variables.set('GIT_DIR', folder);
  for (const folder of valuesOf('--work-tree')) shell.variables.set('GIT_WORK_TREE', folder);
  for (const setting of valuesOf('-c|--config-env')) {
    const [, name = setting, value = ''] = /^([^=]*)=(.*)/s.exec(setting) ?? [];
    if (!/^(?:cat|true|:|less)?$/.test(value)) noteSetting(shell, name, value, isThrowawayRepository(shell));
  }
  const args = unabbreviated(`git ${verb}`, given);
  return { ...call, shell, args: [verb, ...(verb === 'branch' ? withoutIdleForce(shell, args) : args)] };
}

export function noteConfig({ args, shell }: Call): void {
  const { operands, valuesOf } = readArguments(args, '-f|--file|--type');
  const [name = '', value = ''] = /^(?:set|unset)$/.test(operands[0] ?? '') ? operands.slice(1) : operands;
  const [file] = valuesOf('-f|--file');
  if (file) shell.write(file);
  const isThrowaway = hasFlag(args, '--global')
    ? hasThrowawayHome(shell)
    : !hasFlag(args, '--system') && isThrowawayRepository(shell);
  noteSetting(shell, name, value, isThrowaway);
}

function noteSetting(shell: Shell, name: string, value: string, isThrowaway: boolean): void {
  if (!RUNS_CODE.test(name)) return;
  if (isThrowaway && !REDIRECTS.test(name)) {
    // In a temporary repository the setting does not last, so only a command that it would run matters.
    const remote = /^remote\.(.*)\.url$/i.exec(name)?.[1];
    if (remote) shell.effects.git.remotes.set(`${shell.cwd} ${remote}`, value);
    else if (/^alias\./i.test(name))
      shell.noteShown(shell.fork().runText(value.startsWith('!') ? value.slice(1) : `git ${value}`));
    else if (!/hookspath|excludesfile|^include/i.test(name))
      shell.noteShown(shell.fork().runText(value.replace(/^!/, '')));
    return;
  }
  const reason = `The git setting ${name} decides what git runs or sees. A person has to agree to that.`;
  shell.effects.note({ rule: 'guard.git-config', class: 'high_risk', verdict: 'escalate', reason });
}

/** Removes `-M`, `-C`, `-D` and `--force` if they can do no harm, because the branch did not exist before this call. */
function withoutIdleForce(shell: Shell, args: string[]): string[] {
  const { operands } = readArguments(args);
  const renames = hasFlag(args, '-m|-M|-c|-C|--move|--copy');
  const deletes = hasFlag(args, '-d|-D|--delete');
  const targets = deletes ? operands : renames ? operands.slice(-1) : operands.slice(0, 1);
  const keepsName = renames && targets[0] === (operands.at(-2) ?? branchOf(shell));
  const isOurs = (name: string): boolean =>
    isFreeBranch(shell, name) && (!deletes || shell.effects.git.newBranches.has(name));
  if (targets.length === 0 || !(keepsName || targets.every(isOurs))) return args;
  return args
    .filter((arg) => arg !== '-f' && arg !== '--force')
    .map((arg) => (/^-[MCD]$/.test(arg) ? arg.toLowerCase() : arg));
}
