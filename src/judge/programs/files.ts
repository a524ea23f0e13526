import { posix } from 'node:path';
import { isKnown, replaceMarks, UNKNOWN } from '../marks.ts';
import { followLinks, isFolder } from '../paths/disk.ts';
import { isGlob } from '../paths/glob.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import type { Call, Program } from '../shell/shell.ts';
import { notePatch, noteReversedDiff } from './patches.ts';

const REMOTE_PATH = /^[^/]*:/;
const COPY_FLAGS: Record<string, string> = {
  install: '-t|--target-directory|-m|-o|-g|--mode',
  rsync: '-e|--rsh|--exclude|--include|--filter|--exclude-from|--files-from',
  scp: '-i|-P|-o|-F|-J',
};

export const FILE_PROGRAMS: Record<string, Program> = {
  'rm|unlink|rmdir|shred|srm|trash|trash-put|rimraf|del': ({ name, args, shell }) => {
    const takesTrees = /^(?:trash|rimraf|del)/.test(name) || hasFlag(args, '-r|-R|--recursive');
    for (const path of readArguments(args, name === 'shred' ? '-n|-s' : '').operands) {
      shell.write(path, takesTrees ? 'remove-tree' : 'remove');
    }
    return '';
  },
  'mkdir|mkdirp': ({ args, shell }) => {
    for (const path of readArguments(args, '-m|--mode').operands) {
      shell.write(path, 'folder');
      shell.effects.contents.set(`${shell.folderAt(path)}/`, '');
    }
    return '';
  },
  'cp|mv|ln|install|rsync|scp|ditto|cpy|ncp': copy,
  'chmod|chown|chgrp|chattr|setfacl': ({ name, args, shell }) => {
    const words = args.filter((arg) => !/^-(?:[RfvhHLPcm]+$|-)/.test(arg));
    const [mode = '', ...paths] = args.some((arg) => arg.startsWith('--reference')) ? ['', ...words] : words;
    const isRecursive = args.includes('-R') || args.includes('--recursive');
    for (const path of paths) shell.write(isRecursive && isFolder(shell.resolve(path)) ? `${path}/**` : path);
    if (
      name === 'chmod' &&
      /^0?(?:777|666|000)$|^[2467]\d{3}$|\+\w*s|[ao]\+\w*w/.test(mode) &&
      (isRecursive || /s|^[2467]\d{3}/.test(mode))
    ) {
      shell.effects.highRisk(
        'files.permissions',
        'Gives every user of the machine rights over these files, or takes all away. Give the owner only the rights that are needed, as with u+x.',
      );
    }
    return '';
  },
  dd: ({ args, stdin, shell }) => {
    const pathOf = (key: string): string | undefined => args.find((arg) => arg.startsWith(key))?.slice(key.length);
    const [source, target] = [pathOf('if='), pathOf('of=')];
    const text = source === undefined ? (stdin ?? '') : shell.read(source);
    if (target === undefined) return text;
    shell.save(target, text);
    return '';
  },
  'tee|sponge': ({ args, stdin = UNKNOWN, shell }) => {
    for (const path of readArguments(args).operands) shell.save(path, stdin, !hasFlag(args, '-a|--append'));
    return stdin;
  },
  patch: ({ name, args, stdin, shell }) => {
    const { operands, valuesOf } = readArguments(args, '-p|-i|-d|-o|--input|--directory');
    if (hasFlag(args, '--dry-run')) return;
    const file = valuesOf('-i|--input')[0] ?? operands[1];
    const inner = shell.fork({ cwd: shell.folderAt(valuesOf('-d|--directory')[0] ?? '.') });
    const target = valuesOf('-o')[0] ?? operands[0];
    noteReversedDiff({ name, args, stdin, shell: inner });
    if (target) inner.write(target);
    else notePatch(inner, file ? shell.textOf(file) : stdin, Number(valuesOf('-p')[0] ?? 0));
  },
};

export function copy({ name, args, shell }: Call): string {
  const { operands, valuesOf } = readArguments(args, COPY_FLAGS[name] ?? '-t|--target-directory|-S|--suffix');
  const { effects } = shell;
  if (name === 'rsync' && hasFlag(args, '-n|--dry-run|--list-only')) return UNKNOWN;
  if (name === 'install' && hasFlag(args, '-d')) return shell.run(['mkdir', ...operands]);
  const [folder] = valuesOf('-t|--target-directory');
  const target = folder ?? (operands.length > 1 ? operands.pop() : '.') ?? '.';
  const isRemote = (path: string): boolean => (name === 'rsync' || name === 'scp') && REMOTE_PATH.test(path);
  const mirrors = hasFlag(args, '--delete*');

  if ([target, ...operands].some(isRemote)) {
    const reason = `Copies files ${isRemote(target) ? 'to' : 'from'} another machine.`;
    effects.note({ rule: 'network.copy', class: mirrors ? 'high_risk' : 'external_facing', reason });
  }
  const isIntoFolder =
    !hasFlag(name === 'ln' ? args : args.filter((arg) => arg !== '-n'), '-T|-n|--no-target-directory') &&
    (folder !== undefined ||
      operands.length > 1 ||
      target.endsWith('/') ||
      isFolder(shell.resolve(target)) ||
      effects.contents.has(`${shell.folderAt(target)}/`));
  for (const source of operands) {
    const isSymlink = name === 'ln' && hasFlag(args, '-s|--symbolic');
    const text = isRemote(source) || isSymlink ? UNKNOWN : shell.read(source);
    if (name === 'mv' || hasFlag(args, '--remove-source-files')) shell.write(source, 'entry');
    if (isRemote(target)) continue;

    const isContents = source.endsWith('/.') || source === '.' || (name === 'rsync' && source.endsWith('/'));
    const base = isGlob(source) ? posix.basename(source).replace(/[*?]+/g, '_') : posix.basename(source);
    const path = isIntoFolder && !isContents ? `${target}/${replaceMarks(base, '_')}` : target;
    if (mirrors) shell.write(path, 'remove-tree');
    else if (isContents || (name !== 'ln' && isFolder(shell.resolve(source)))) shell.write(path, 'into');
    else shell.write(path, name === 'ln' || name === 'mv' ? 'entry' : 'content');

    if (name === 'cp' && !hasFlag(args, '-n|-u|-i|-s|-l|--no-clobber|--update')) shell.noteReplaced(path);
    const full = shell.folderAt(path);
    if (text !== UNKNOWN) effects.contents.set(full, text);
    if (isSymlink && isKnown(full + source))
      effects.links.set(posix.join(followLinks(posix.dirname(full)), posix.basename(full)), source);
  }
  return '';
}
