import { holdsFetchedSecret, holdsSecret, reworked, UNKNOWN } from '../marks.ts';
import { isFolder } from '../paths/disk.ts';
import { isAllowedFolder } from '../paths/writes.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import { filtered, matchFilter, searched } from '../secrets/filters.ts';
import type { Call, Program, Shell } from '../shell/shell.ts';

const GREP_VALUED =
  '-e|--regexp|-f|--file|-A|-B|-C|-m|-g|--glob|--iglob|--include|--exclude|--exclude-dir|--type|--type-not|--max-count|--context|--max-depth';

/**
 * Programs that list files. Each returns a glob pattern in place of the list, so that later uses of it can be judged.
 */
export const FINDERS: Record<string, Program> = {
  find,
  'fd|fdfind': ({ args, shell }) => {
    const start = args.findIndex((arg) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(arg));
    const { operands, valuesOf } = readArguments(
      start < 0 ? args : args.slice(0, start),
      '-e|--extension|-t|--type|-E|-d',
    );
    const [pattern = '.', ...folders] = operands;
    const name = `${/^[\w-]+$/.test(pattern) ? `*${pattern}` : ''}*${valuesOf('-e|--extension').map((end) => `.${end}`)[0] ?? ''}`;
    const found = filesUnder(shell, folders, [name]);
    return start < 0 ? listing(found) : runOn(shell, args.slice(start + 1), found, '{}');
  },
  'grep|egrep|fgrep|zgrep|rg|ag|ack': grep,
  ls: ({ args, shell }) => {
    const paths = readArguments(args).operands;
    if (hasFlag(args, '-l') || paths.length === 0) return UNKNOWN;
    return listing(paths.map((path) => (!hasFlag(args, '-d') && isFolder(shell.resolve(path)) ? UNKNOWN : path)));
  },
  'xargs|parallel': ({ args, stdin = UNKNOWN, shell }) => {
    const valued = '-I|-J|-n|-P|-L|-d|-s|-E|-a|-j|--max-args|--max-procs|--delimiter|--jobs';
    const start = readArguments(args, valued).firstOperand;
    const placeholder = readArguments(args.slice(0, start), valued).valuesOf('-I|-J')[0] || '{}';
    const end = args.includes(':::') ? args.indexOf(':::') : args.length;
    const items = end < args.length ? args.slice(end + 1) : stdin.split(/\s+/).filter(Boolean);
    const command = start < end ? args.slice(start, end) : ['echo'];
    return runOn(shell, command[0]?.includes(' ') ? ['sh', '-c', command.join(' ')] : command, items, placeholder);
  },
};

export function filesUnder(shell: Shell, folders: string[], names: string[]): string[] {
  return (folders.length > 0 ? folders : ['.']).flatMap((folder) =>
    /\.\w+$/.test(folder) && !isFolder(shell.resolve(folder))
      ? [folder]
      : names.map((name) => `${folder}/${name === '*' ? '**' : name === UNKNOWN ? name : `**/${name}`}`),
  );
}

export function listing(paths: string[]): string {
  return paths.map((path) => `${path}\n`).join('');
}

function runOn(shell: Shell, command: string[], items: string[], placeholder: string): string {
  if (!command.some((arg) => arg.includes(placeholder))) return shell.fork().run([...command, ...items]);
  const runOne = (item: string): string => {
    shell.effects.countCommand();
    return shell.fork().run(command.map((arg) => arg.replaceAll(placeholder, () => item)));
  };
  return reworked(items.map(runOne).join(''));
}

function find({ args: given, shell }: Call): string {
  const args = given.filter((arg, index) => index > 0 || !/^-[HLPE]$/.test(arg));
  const firstTest = args.findIndex((arg) => /^[-(!]/.test(arg));
  const folders = firstTest < 0 ? args : args.slice(0, firstTest);
  const names = args.filter((_, index) => /^-i?name$/.test(args[index - 1] ?? '') && !isExcluded(args, index));
  // Dependencies are skipped anyway when a pattern is expanded. With any other `-path` test, the files are unknown.
  const isNarrowed = args.some(
    (arg, index) => /^-i?(?:path|regex)$/.test(args[index - 1] ?? '') && !/node_modules|\.git|venv/.test(arg),
  );
  const isShallow = args.join(' ').includes('-maxdepth 1');
  const takesOnlyEmptyFolders = args.includes('-empty') && args.join(' ').includes('-type d');
  const found = (takesOnlyEmptyFolders ? [] : filesUnder(shell, folders, names.length > 0 ? names : ['*'])).map(
    (path) => {
      if (isShallow) return path.replace('/**/', '/').replace('/**', '/*');
      return isNarrowed ? path.replace('**', UNKNOWN) : path;
    },
  );

  let output = '';
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] ?? '';
    if (arg === '-delete') output += runOn(shell, ['rm'], found, '{}');
    else if (/^-f(?:print|printf|ls)$/.test(arg)) shell.write(args[index + 1] ?? '');
    else if (/^-(?:exec|ok)(?:dir)?$/.test(arg)) {
      const length = args.slice(index).findIndex((word) => word === ';' || word === '+');
      const end = length < 0 ? args.length : index + length;
      output += runOn(shell, args.slice(index + 1, end), found, '{}');
      index = end;
    }
  }
  return listing(found) + output.replaceAll(UNKNOWN, '');
}

function isExcluded(args: string[], index: number): boolean {
  return (
    args[index - 2] === '!' || args[index - 2] === '-not' || (args[index + 1] === '-prune' && args[index + 2] === '-o')
  );
}

function grep({ name, args, stdin, shell }: Call): string {
  const isGrep = name.endsWith('grep');
  const { operands, valuesOf } = readArguments(args, isGrep ? GREP_VALUED : `${GREP_VALUED}|-t|-T|-r`);
  const given = valuesOf('-e|--regexp|-f|--file');
  const pattern = given.length > 0 || hasFlag(args, '--files') ? given.join('|') : (operands.shift() ?? '');
  const globs = valuesOf('--include|-g|--glob').filter((glob) => !glob.startsWith('!'));

  if (hasFlag(args, '-l|--files-with-matches|--files') || (isGrep && hasFlag(args, '-L'))) {
    const spares = hasFlag(args, '--exclude|--exclude-dir') && !args.some((arg) => /node_modules|\.git/.test(arg));
    // Which files match depends on their content. Inside the scope, that is left for the disk check to see.
    const isInScope =
      operands.length > 0 && operands.every((path) => isAllowedFolder(shell.effects, shell.resolve(path)));
    const isSpared = spares || isInScope || valuesOf('-g|--glob').length > globs.length;
    return listing(filesUnder(shell, operands, isSpared ? [UNKNOWN] : globs.length > 0 ? globs : ['*']));
  }
  if (hasFlag(args, '-q|-c|--quiet|--count')) return UNKNOWN;
  const files = [...operands, ...globs.filter((glob) => glob.includes('env'))].map((path) => shell.stream(path));
  const readsInput = stdin !== undefined && (operands.length === 0 || operands.includes('-'));
  const input = [readsInput ? stdin.replaceAll('**', UNKNOWN) : UNKNOWN, ...files.filter(holdsSecret)].join('\n');
  if (hasFlag(args, '-v|--invert-match')) return input;
  if (readsInput) shell.effects.searchedProcesses?.push(pattern);
  const showsContext = valuesOf('-A|-B|-C|--context').length > 0 && holdsFetchedSecret(input);
  const lines = showsContext ? input : searched(input, pattern);
  if (!holdsSecret(lines)) return lines;
  if (!hasFlag(args, '-o|--only-matching')) return hasFlag(args, '-n') ? lines.replace(/^(?=\w+=)/gm, '1:') : lines;
  return filtered(lines, matchFilter(pattern, !isGrep || name === 'egrep' || hasFlag(args, '-E|-P')));
}
