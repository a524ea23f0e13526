import { noteTaskName } from '../names.ts';
import { entryAt, isFolder } from '../paths/disk.ts';
import { isGlob } from '../paths/glob.ts';
import { hasFlag, isFlag, mayBeValue, readArguments } from '../pattern.ts';
import type { Call, Shell } from '../shell/shell.ts';
import { noteScriptName } from './scripts.ts';

const FILE_FLAGS =
  '-o|--output|--out|--outfile|--outFile|--out-file|--output-file|--junitxml|--junit-xml|--outputFile|-coverprofile';
const FOLDER_FLAGS = '--outdir|--outDir|--out-dir|--output-dir|--output-path|--dest|--destination';
const REMOVING_VERB = /^(?:delete|destroy|purge|terminate|drop|revoke|erase|wipe)$/;
const SENDING_VERB = /^(?:deploy|publish|upload)$/;
const READING_VERB = /^(?:get|show|view|describe|logs?|search|find|docs?|info|explain)$|\W/;
const MOST_LOOKED_AT = 100;
const REWRITE_FLAGS = '--write|--fix|--in-place|--inplace';

/** An unknown program passes, unless its name or the conventions of its flags say what it does. */
export function inspectUnknown(call: Call): void {
  const { name, args, shell } = call;
  shell.effects.note({
    rule: 'default.unknown',
    class: 'reversible_write',
    reason: 'No rule objects to this program.',
  });
  shell.effects.mayWrite = true;
  if (hasFlag(args, '--dry-run')) return;
  noteScriptName(shell, name, args);
  const [first = '', second = ''] = readArguments(args).operands;
  // As in `tool app deploy`. Words such as `release` and `push` are too often nouns in that place.
  if (SENDING_VERB.test(second) && !READING_VERB.test(first)) noteTaskName(shell.effects, `${first} ${second}`);
  if (REMOVING_VERB.test(first) || REMOVING_VERB.test(second)) {
    shell.effects.external(
      'task.removes',
      `Going by its subcommand, ${name} removes something that may not be in the project.`,
    );
  }
  if (name.startsWith('create-') && args[0] && !isFlag(args[0])) shell.write(args[0], 'into');
  // Such as `expect`, whose script starts another program.
  const [, ...steplamp] = /\bspawn (steplamp) (\w+)/.exec([...args, call.stdin].join(' ')) ?? [];
  if (steplamp.length > 0) shell.run(steplamp);
  noteOutputFlags(call);
  const files = args
    .slice(0, MOST_LOOKED_AT)
    .filter((arg, index) => !isFlag(arg) && !mayBeValue(args, index) && entryAt(shell.resolve(arg)));
  for (const file of files) shell.read(file);
  if (hasFlag(args, REWRITE_FLAGS)) {
    const paths = readArguments(args, '--config|-c').operands.filter(
      (arg) => isGlob(arg) || entryAt(shell.resolve(arg)),
    );
    if (paths.length > 0) noteFormatted(shell, paths, '*');
  }
}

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
