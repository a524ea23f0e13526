import { posix } from 'node:path';
import { UNKNOWN } from '../marks.ts';
import { entryAt, isFolder } from '../paths/disk.ts';
import { isGlob } from '../paths/glob.ts';
import { noteProjectFormatter } from '../paths/writes.ts';
import { readArguments } from '../pattern.ts';
import type { Call, Shell } from '../shell/shell.ts';

const FILE_FLAGS = '-o|--output|--out|--junitxml|--junit-xml|-coverprofile';
const FOLDER_FLAGS = '--output-path|--dest|--destination';
/** The first half of flags that name where output goes, such as `--outFile` and `--declaration-dir`. */
const OUTPUT_WORD = '^--(?:[\\w.-]{1,40}[.-])?(?:out|output|dest|destination|declaration|emit|export|save)[_-]?';
const FILE_FLAG = new RegExp(`${OUTPUT_WORD}file(?:name)?$`, 'i');
const FOLDER_FLAG = new RegExp(`${OUTPUT_WORD}(?:dir|directory|folder)$`, 'i');
const MOST_FLAGS = 20;

export function noteOutputFlags(call: Call): void {
  call.shell.effects.withAdvice('Send the output to a temp folder', () => noteOutputs(call));
}

function noteOutputs({ args, shell }: Call): void {
  const names = [...new Set(args.map((arg) => arg.split('=', 1)[0] ?? ''))];
  const withNamed = (flags: string, shape: RegExp): string =>
    [flags, ...names.filter((name) => shape.test(name)).slice(0, MOST_FLAGS)].join('|');
  const [fileFlags, folderFlags] = [withNamed(FILE_FLAGS, FILE_FLAG), withNamed(FOLDER_FLAGS, FOLDER_FLAG)];
  const { valuesOf } = readArguments(
    args.filter((arg) => !/^-[a-z]{2,}$/.test(arg) || arg === '-coverprofile'),
    `${fileFlags}|${folderFlags}`,
  );
  for (const path of valuesOf(fileFlags)) {
    // `-o json` names a format, and `-o a=b` an option.
    if (/\/|\.[a-z]\w*$/i.test(path) && !path.includes('='))
      shell.write(path, /\.\w+$/.test(path) ? 'content' : 'into');
  }
  // As in protoc's `--go_out=options:folder`.
  const generated = args
    .flatMap((arg) => /^--[\w-]+_out=(?:.*:)?(.+)/.exec(arg)?.[1] ?? [])
    .filter((path) => path !== '.');
  for (const path of [...valuesOf(folderFlags), ...generated]) shell.write(path, 'into');
}

/** For a program that picks its own file names. It is stopped only if nothing in the folder may be written. */
export function noteFilled(shell: Shell, operands: string[]): void {
  // Unknown paths in a package script normally pass. Here the folder is known, so it is still checked.
  const named = shell.fork({ isInScript: false });
  for (const path of operands.map((operand) => operand.replace(/\/\.\.\.$|::.*|:\d+$/, ''))) {
    const entry = entryAt(shell.resolve(path));
    if (entry) named.write(`${entry.isDirectory() ? path : posix.dirname(path)}/${UNKNOWN}`);
  }
}

/**
 * A formatter that is given a folder, or nothing, may rewrite every file of its kind below it. The project's own script
 * is allowed anyway: other files are usually formatted already, and the disk check catches any that change.
 */
export function noteFormatted(shell: Shell, operands: string[], extensions: string): void {
  const paths = operands
    .map((operand) => operand.replace(/\/\.\.\.$/, ''))
    .filter((path) => /[./*\ufdd0]/.test(path) || entryAt(shell.resolve(path)));
  const { scope, limit } = shell.effects.context;
  const name = extensions.includes(',') ? `*.{${extensions}}` : `*.${extensions}`;
  shell.effects.withAdvice('Format only your own files, by naming them', () => {
    for (const path of paths.length > 0 ? paths : ['.']) {
      const isWhole = isFolder(shell.resolve(path));
      if (shell.isInScript && !shell.isMadeToRewrite && (isWhole || isGlob(path)))
        noteProjectFormatter(shell.effects, shell.resolve(isWhole ? `${path}/**/${name}` : path));
      else if (!isWhole) shell.write(path);
      else if (scope || limit) shell.write(`${path}/**/${name}`);
      else shell.write(path, 'into');
    }
  });
}
