import { posix } from 'node:path';
import { isKnown, UNKNOWN, UNREAD } from '../marks.ts';
import { isInSibling, noteLimit } from '../paths/change.ts';
import { entryAt, followLinks, isFolder } from '../paths/disk.ts';
import { isGlob } from '../paths/glob.ts';
import { below, placesOf } from '../paths/places.ts';
import { currentBranch, hasBranch } from '../paths/repository.ts';
import { isScratchPath } from '../paths/writes.ts';
import { hasFlag, isFlag, readArguments } from '../pattern.ts';
import { findRule } from '../shell/apply-rule.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { copy } from './files.ts';
import { filesUnder, listing } from './finders.ts';
import { diffOf, notePatch, noteUndoing } from './patches.ts';

const GLOBAL_FLAGS = '-C|-c|--git-dir|--work-tree|--namespace';
/** Settings whose value git runs, or that send it somewhere else. */
const RUNS_CODE =
  /^(?:core\.(?:hookspath|fsmonitor|sshcommand|editor|pager|askpass|excludesfile|worktree)|alias\.|credential\.|filter\.|include|url\.|remote\..*\.(?:push)?url|diff\.(?:external|.*\.(?:command|textconv))|merge\..*\.driver|sequence\.editor|gpg\.program)/i;
const MAIN_BRANCH = /(?:^|[:/])(?:main|master|trunk|production|prod)$/;

/** The paths that git commands touch. Their classes are in rules/git.ts. */
export function git(call: Call): string | undefined {
  const start = readArguments(call.args, GLOBAL_FLAGS).firstOperand;
  const { valuesOf } = readArguments(call.args.slice(0, start), GLOBAL_FLAGS);
  const [verb = '', ...args] = call.args.slice(start);
  const shell = call.shell.fork();
  for (const folder of valuesOf('-C')) shell.cwd = shell.folderAt(folder);
  for (const setting of valuesOf('-c')) {
    if (!/=(?:cat|true|:|less)?$/.test(setting)) noteSetting(shell, setting);
  }

  const rule = findRule(call)?.rule;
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
  const { operands, valuesOf } = readArguments(args, '-b|-B|-s|--source|--branch|--depth|-o|--output|--file|-m');
  if (verb === 'checkout' || verb === 'restore') {
    if (hasFlag(args, '--staged|-S') && !hasFlag(args, '--worktree|-W')) return;
    const isBranch = (word: string): boolean => hasBranch(shell.effects.context.root, word) === true;
    const isPath = (word: string): boolean =>
      verb === 'restore' ||
      isGlob(word) ||
      (!isBranch(word) && (/\.[a-z]{2,4}$/.test(word) || entryAt(shell.resolve(word)) !== undefined));
    for (const path of args.includes('--') ? args.slice(args.indexOf('--') + 1) : operands.filter(isPath))
      discard(shell, path);
  } else if (verb === 'rm' && !hasFlag(args, '--cached')) {
    for (const path of operands) shell.write(path, hasFlag(args, '-f|--force') ? 'remove-tree' : 'entry');
  } else if (verb === 'mv') {
    copy(call);
  } else if (verb === 'apply' || verb === 'am') {
    if (!hasFlag(args, '--cached')) noteUndoing(call);
    notePatch(shell, operands[0] && operands[0] !== '-' ? shell.textOf(operands[0]) : stdin, 1);
  } else if (verb === 'clone') {
    const [source = '', folder = source.replace(/.*[/:]|\.git$/g, '')] = operands;
    shell.unpack(folder, /^(?:https?|ssh|git):|^\w+@/.test(source) ? UNREAD : '');
  } else if (verb === 'submodule' && operands[0] === 'add') {
    shell.write('.gitmodules');
  } else if (verb === 'worktree' && operands[0] === 'add') {
    shell.write(operands[1] ?? '', 'into');
  } else if (verb === 'worktree' && operands[0] === 'remove' && hasFlag(args, '-f|--force')) {
    if (![shell.cwd, shell.resolve(operands[1] ?? '')].some((path) => isScratchPath(shell.effects, path)))
      shell.effects.highRisk('git.discard', 'Deletes a worktree with the uncommitted work in it.');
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
    for (const name of operands.slice(0, 2)) noteSetting(shell, name);
  } else if (verb === 'push') {
    notePush(shell, operands.slice(1));
  } else if (verb === 'rebase' || verb === 'submodule' || verb === 'bisect') {
    const isRunner = operands[0] === 'foreach' || operands[0] === 'run';
    const commands = isRunner
      ? [args.slice(args.indexOf(operands[1] ?? '')).join(' ')]
      : readArguments(args, '-x|--exec').valuesOf('-x|--exec');
    for (const command of commands) shell.runText(command);
  }
}

/** The hook managers' own ways of saying `--no-verify`. */
function skipsHooks(shell: Shell): boolean {
  const isOff = (name: string): boolean => /^(?:0|false)$/.test(shell.lookUp(name) ?? '');
  return ['HUSKY', 'LEFTHOOK'].some(isOff) || ['SKIP', 'HUSKY_SKIP_HOOKS'].some((name) => shell.lookUp(name));
}

/** Putting back one named file is everyday undoing. A folder or a pattern takes other people's edits with it. */
function discard(shell: Shell, path: string): void {
  if (isScratchPath(shell.effects, shell.resolve(path))) return;
  if (path.startsWith(':') || isGlob(path) || !isKnown(path) || isFolder(shell.resolve(path))) {
    shell.effects.highRisk('git.discard', 'Discards uncommitted changes in many files. Name the files to put back.');
  } else {
    shell.write(path);
  }
}

function noteSetting(shell: Shell, name: string): void {
  if (!RUNS_CODE.test(name)) return;
  const reason = `The git setting ${name.split('=')[0]} decides what git runs or sees. A person has to agree to that.`;
  shell.effects.note({ rule: 'guard.git-config', class: 'high_risk', verdict: 'escalate', reason });
}

function notePush({ effects }: Shell, refspecs: string[]): void {
  const { root, branch } = effects.context;
  const current = currentBranch(root) ?? branch ?? '';
  const targets = (refspecs.length > 0 ? refspecs : ['HEAD']).map((refspec) =>
    refspec === 'HEAD' ? current : refspec,
  );
  if (targets.some((target) => MAIN_BRANCH.test(target)))
    effects.highRisk('git.push-main', 'Pushes straight to the main branch.');
}
