import { reworked, UNKNOWN, UNREAD } from '../marks.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import type { Call, Program } from '../shell/shell.ts';

export const ARCHIVES: Record<string, Program> = {
  'tar|bsdtar': tar,
  unzip: ({ args, shell }) => {
    if (hasFlag(args, '-l|-t|-p|-v|-Z|-c')) return;
    const { operands, valuesOf } = readArguments(args, '-d');
    shell.unpack(valuesOf('-d')[0] ?? '.', shell.read(operands[0] ?? ''));
  },
  zip: ({ args, shell }) => {
    const end = args.findIndex((arg) => arg === '-x' || arg === '--exclude');
    const [archive = '', ...files] = readArguments(end < 0 ? args : args.slice(0, end), '-P').operands;
    shell.write(archive);
    for (const file of files) shell.read(file);
  },
  '7z|7za|7zz': ({ args, shell }) => {
    const { operands, valuesOf } = readArguments(args, '-o');
    const [verb = '', archive = '', ...files] = operands;
    if (verb === 'x' || verb === 'e') shell.unpack(valuesOf('-o')[0] ?? '.', shell.read(archive));
    else if (/^[aud]$/.test(verb)) shell.write(archive);
    for (const file of files) shell.read(file);
  },
  'gzip|gunzip|bzip2|bunzip2|xz|unxz|zstd|unzstd|pigz|brotli': ({ name, args, stdin = '', shell }) => {
    const { operands, valuesOf } = readArguments(args, '-o|-S');
    const onlyReads = hasFlag(args, '-c|--stdout|-l|-t|--list|--test');
    const input = stdin + operands.map((file) => shell.read(file)).join('');
    const [output] = valuesOf('-o');
    const keeps = hasFlag(args, '-k|--keep') && !name.includes('un') && !hasFlag(args, '-d');
    for (const file of output ? [output] : onlyReads ? [] : operands)
      shell.write(keeps && !output ? `${file}.gz` : file);
    if (input.includes(UNREAD) && !onlyReads)
      for (const file of operands) shell.save(output ?? file.replace(/\.\w+$/, ''), UNREAD);
    return reworked(input);
  },
};

function tar({ args: given, stdin = '', shell }: Call): string {
  const args = given.map((arg, index) => (index === 0 && !arg.startsWith('-') ? `-${arg}` : arg));
  const { operands, valuesOf } = readArguments(args, '-f|--file|-C|--directory|--exclude|-X|-T|--strip-components');
  const inner = shell.fork({ cwd: shell.folderAt(valuesOf('-C|--directory')[0] ?? '.') });
  if (hasFlag(args, '-x|--extract') && !hasFlag(args, '-O|--to-stdout'))
    inner.unpack('.', stdin + shell.read(valuesOf('-f|--file')[0] ?? ''));
  if (hasFlag(args, '-c|-r|-u|--create|--append')) {
    for (const archive of valuesOf('-f|--file')) shell.write(archive);
    for (const file of operands) {
      inner.read(file);
      if (hasFlag(args, '--remove-files')) inner.write(file, 'remove-tree');
    }
  }
  return UNKNOWN;
}
