import { posix } from 'node:path';
import { UNKNOWN } from '../marks.ts';
import { entryAt, isFolder } from '../paths/disk.ts';
import { readArguments } from '../pattern.ts';
import type { Call, Shell } from '../shell/shell.ts';

const FILE_FLAGS =
  '-o|--output|--out|--outfile|--outFile|--out-file|--output-file|--junitxml|--junit-xml|--outputFile|-coverprofile';
const FOLDER_FLAGS = '--outdir|--outDir|--out-dir|--output-dir|--output-path|--dest|--destination';

export function noteOutputFlags({ args, shell }: Call): void {
  const { valuesOf } = readArguments(
    args.filter((arg) => !/^-[a-z]{2,}$/.test(arg) || arg === '-coverprofile'),
    `${FILE_FLAGS}|${FOLDER_FLAGS}`,
  );
  for (const path of valuesOf(FILE_FLAGS)) {
    // `-o json` names a format, and `-o a=b` an option.
    if (/\/|\.[a-z]\w*$/i.test(path) && !path.includes('='))
      shell.write(path, /\.\w+$/.test(path) ? 'content' : 'into');
  }
  // As in protoc's `--go_out=options:folder`.
  const generated = args
    .flatMap((arg) => /^--[\w-]+_out=(?:.*:)?(.+)/.exec(arg)?.[1] ?? [])
    .filter((path) => path !== '.');
  for (const path of [...valuesOf(FOLDER_FLAGS), ...generated]) shell.write(path, 'into');
}

/** Only the folder is known, so this objects only where nothing in it may be written. */
export function noteFilled(shell: Shell, operands: string[]): void {
  // A package script is trusted with what cannot be worked out, but these folders can.
  const named = shell.fork({ isInScript: false });
  for (const path of operands.map((operand) => operand.replace(/\/\.\.\.$|::.*|:\d+$/, ''))) {
    const entry = entryAt(shell.resolve(path));
    if (entry) named.write(`${entry.isDirectory() ? path : posix.dirname(path)}/${UNKNOWN}`);
  }
}

/** A formatter given a folder, or nothing, rewrites the files of its kind below it. */
export function noteFormatted(shell: Shell, operands: string[], extensions: string): void {
  const paths = operands
    .map((operand) => operand.replace(/\/\.\.\.$/, ''))
    .filter((path) => /[./*\ufdd0]/.test(path) || entryAt(shell.resolve(path)));
  const { scope, limit } = shell.effects.context;
  const name = extensions.includes(',') ? `*.{${extensions}}` : `*.${extensions}`;
  for (const path of paths.length > 0 ? paths : ['.']) {
    if (!isFolder(shell.resolve(path))) shell.write(path);
    else if (scope || limit) shell.write(`${path}/**/${name}`);
    else shell.write(path, 'into');
  }
}
