import { posix } from 'node:path';
import { isKnown, UNKNOWN, UNREAD } from '../marks.ts';
import { isInSibling, noteLimit } from '../paths/change.ts';
import { entryAt, followLinks, isFolder } from '../paths/disk.ts';
import { isGlob } from '../paths/glob.ts';
import { below, placesOf } from '../paths/places.ts';
import { hasBranch } from '../paths/repository.ts';
import { isScratchPath } from '../paths/writes.ts';
import { hasFlag, isFlag, readArguments } from '../pattern.ts';
import { findRule } from '../shell/apply-rule.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { copy } from './files.ts';
import { filesUnder, listing } from './finders.ts';
import { noteConfig } from './git-arguments.ts';
import { noteBranch, notePush, noteSwitch } from './git-branches.ts';
import { isThrowawayRepository } from './git-repository.ts';
import { diffOf, notePatch, noteReversedDiff } from './patches.ts';

/** The paths that git commands touch. git-arguments.ts has read their options, and rules/git.ts has their classes. */
export function git(call: Call): string | undefined {
  const { shell } = call;
  const [verb = '', ...args] = call.args;
  const rule = findRule(call)?.rule;
  if (rule?.prints) return undefined;
  if (rule?.class === 'read_only' || hasFlag(args, '--dry-run')) return inspectRead(shell, verb, args);
  if (verb !== 'clone' && verb !== 'fetch' && !isScratchPath(shell.effects, shell.cwd) && !shell.isElsewhere) {
    noteLimit(shell.effects, '.git');
    if (isKnown(shell.cwd) && !isInScope(shell)) shell.write('.', 'into');
  }
  inspectWrite({ ...call, name: verb, args, shell });
  return undefined;
}

/** Whether git is at work in this project or in a sibling that the scope names. */
function isInScope({ cwd, effects }: Shell): boolean {
  const { root } = placesOf(effects.context);
  const folder = followLinks(cwd);
  const isAround = below(root, folder) !== undefined;
  return (
    isAround || below(folder, root) !== undefined || isInSibling(effects.context.scope, posix.relative(root, folder))
  );
}

function inspectRead(shell: Shell, verb: string, args: string[]): string {
  const { operands, valuesOf } = readArguments(args, '--output');
  for (const path of valuesOf('--output')) shell.write(path);
  if (verb === 'rev-parse' && args.includes('--show-toplevel')) return `${shell.effects.context.root}\n`;
  if (verb === 'grep') return shell.run(['grep', ...args]);
  if (verb === 'show' || verb === 'cat-file') {
    for (const name of operands.filter((operand) => operand.includes(':')))
      shell.read(name.slice(name.indexOf(':') + 1));
  }
  if (
    /^(?:diff|blame|show|log)$/.test(verb) &&
    (verb !== 'log' || hasFlag(args, '-p')) &&
    !hasFlag(args, '--stat|--name-*|--quiet')
  ) {
    for (const path of args.filter((arg) => !isFlag(arg) && entryAt(shell.resolve(arg)))) shell.read(path);
  }
  if (verb === 'diff' && !hasFlag(args, '--stat|--numstat|--shortstat|--name-*')) {
    const paths = args.includes('--')
      ? args.slice(args.indexOf('--') + 1)
      : operands.filter((operand) => entryAt(shell.resolve(operand)));
    const isOfCommits = operands.some((operand) => /\w\.\./.test(operand)) || operands.length - paths.length > 1;
    if (!isOfCommits) return diffOf(paths.length > 0 ? paths : ['.'], args.includes('-R'));
  }
  if (verb !== 'ls-files' || hasFlag(args, '-m|-o|-d|--modified|--others')) return UNKNOWN;
  return listing(operands.length > 0 ? operands.flatMap((path) => pathspec(shell, path)) : ['./**']);
}

function pathspec(shell: Shell, path: string): string[] {
  if (!isGlob(path)) return filesUnder(shell, [path], ['*']);
  return [path.includes('/') ? path : `**/${path}`];
}

function inspectWrite(call: Call): void {
  const { name: verb, args, shell, stdin } = call;
  const { operands, valuesOf } = readArguments(
    args,
    '-b|-B|-s|--source|--branch|--depth|-o|--output|--file|-m|--pathspec-from-file',
  );
  const listed = valuesOf('--pathspec-from-file').flatMap((file) =>
    ((file === '-' ? stdin : shell.textOf(file)) ?? UNKNOWN).split('\n').filter(Boolean),
  );
  if (verb === 'checkout' || verb === 'restore') {
    if (hasFlag(args, '--staged|-S') && !hasFlag(args, '--worktree|-W')) return;
    const isBranch = (word: string): boolean => hasBranch(shell.effects.context.root, word) === true;
    const isPath = (word: string): boolean =>
      verb === 'restore' ||
      isGlob(word) ||
      (!isBranch(word) && (/\.[a-z]{2,4}$/.test(word) || entryAt(shell.resolve(word)) !== undefined));
    const paths = [...listed, ...(args.includes('--') ? args.slice(args.indexOf('--') + 1) : operands.filter(isPath))];
    for (const path of paths) discard(shell, path);
    if (verb === 'checkout' && paths.length === 0) noteSwitch(call);
  } else if (verb === 'switch') {
    noteSwitch(call);
  } else if (verb === 'branch') {
    noteBranch(call);
  } else if (verb === 'remote' && /^(?:add|set-url)$/.test(operands[0] ?? '')) {
    shell.effects.git.remotes.set(`${shell.cwd} ${operands[1]}`, operands[2] ?? '');
  } else if (verb === 'rm' && !hasFlag(args, '--cached')) {
    for (const path of [...listed, ...operands])
      shell.write(path, hasFlag(args, '-f|--force') ? 'remove-tree' : 'entry');
  } else if (verb === 'mv') {
    copy(call);
  } else if (verb === 'apply' || verb === 'am') {
    if (!hasFlag(args, '--cached')) noteReversedDiff(call);
    notePatch(shell, operands[0] && operands[0] !== '-' ? shell.textOf(operands[0]) : stdin, 1);
  } else if (verb === 'clone') {
    const [source = '', folder = source.replace(/.*[/:]|\.git$/g, '')] = operands;
    const isAddress = source.includes(':');
    shell.effects.git.remotes.set(`${shell.folderAt(folder)} origin`, isAddress ? source : shell.folderAt(source));
    shell.unpack(folder, /^(?:https?|ssh|git):|^\w+@/.test(source) ? UNREAD : '');
  } else if (verb === 'submodule' && operands[0] === 'add') {
    shell.write('.gitmodules');
  } else if (verb === 'worktree' && operands[0] === 'add') {
    shell.write(operands[1] ?? '', 'into');
    if (!isThrowawayRepository(shell)) shell.effects.git.worktrees.add(shell.folderAt(operands[1] ?? ''));
  } else if (verb === 'worktree' && operands[0] === 'remove' && hasFlag(args, '-f|--force')) {
    if (![shell.cwd, shell.resolve(operands[1] ?? '')].some((path) => isScratchPath(shell.effects, path)))
      shell.effects.highRisk(
        'git.discard',
        'Deletes a worktree with the uncommitted work in it. Leave out --force, so that git checks first.',
      );
  } else if (verb === 'commit' && skipsHooks(shell)) {
    shell.fork({ variables: new Map() }).run(['git', 'commit', '--no-verify']);
  } else if (verb === 'merge-file' && !hasFlag(args, '-p|--stdout')) {
    shell.write(operands.at(-3) ?? '');
  } else if (verb === 'bundle' && operands[0] === 'create') {
    shell.write(operands[1] ?? '');
  } else if (verb === 'archive' || verb === 'format-patch') {
    for (const path of valuesOf('-o|--output')) shell.write(path, verb === 'archive' ? 'content' : 'into');
  } else if (verb === 'add' && hasFlag(args, '-f|--force')) {
    for (const path of operands) shell.read(path);
  } else if (verb === 'config') {
    noteConfig(call);
  } else if (verb === 'push') {
    notePush(call);
  } else if (verb === 'rebase' || verb === 'submodule' || verb === 'bisect') {
    const isRunner = operands[0] === 'foreach' || operands[0] === 'run';
    const commands = isRunner
      ? [args.slice(args.indexOf(operands[1] ?? '')).join(' ')]
      : readArguments(args, '-x|--exec').valuesOf('-x|--exec');
    for (const command of commands) shell.runText(command);
  }
}

/** Whether a variable turns off a hook manager such as husky, which has the same effect as `--no-verify`. */
function skipsHooks(shell: Shell): boolean {
  const isOff = (name: string): boolean => /^(?:0|false)$/.test(shell.lookUp(name) ?? '');
  return ['HUSKY', 'LEFTHOOK'].some(isOff) || ['SKIP', 'HUSKY_SKIP_HOOKS'].some((name) => shell.lookUp(name));
}

/**
 * Restoring one named file is an ordinary write. Restoring a folder or a pattern may discard the person's edits too.
 */
function discard(shell: Shell, path: string): void {
  if (isScratchPath(shell.effects, isKnown(path) ? shell.resolve(path) : shell.cwd)) return;
  if (path.startsWith(':') || isGlob(path) || !isKnown(path) || isFolder(shell.resolve(path))) {
    shell.effects.highRisk('git.discard', 'Discards uncommitted changes in many files. Name the files to put back.');
  } else {
    shell.write(path);
  }
}
