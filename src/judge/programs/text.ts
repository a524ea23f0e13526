import { ENVIRONMENT, reworked, SECRET, UNKNOWN, UNREAD } from '../marks.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import type { Call, Program, Shell } from '../shell/shell.ts';
import { followEscapes } from './escapes.ts';

const LONGEST_SCRIPT = 2000;
const SED_SUBSTITUTION = /\bs([^\w\s\\])(?:(?:\\.|(?!\1)[^\\])*\1){2}/g;

export const TEXT_PROGRAMS: Record<string, Program> = {
  sed: (call) => {
    // BSD sed takes the backup suffix as an argument of its own.
    const args = call.args.filter((arg, index) => !(call.args[index - 1] === '-i' && /^(?:\.\w+)?$/.test(arg)));
    const isInPlace = args.some((arg) => /^-[nErsuz]*[iI]|^--in-place/.test(arg));
    const plain = args.filter((arg) => !/^-[nErsuz]*[iI]/.test(arg));
    const { script, files } = scriptAndFiles(plain, '-e|--expression|-f|--file', '-l');
    const commands = script.slice(0, LONGEST_SCRIPT).replace(SED_SUBSTITUTION, '');
    const written = /(?:^|[;\n/$\d])[gp]?\s?w (\S+)$/.exec(commands)?.[1];
    if (written) call.shell.write(written);
    return edit(call, files, isInPlace, /^s.=\.\*/.test(script));
  },
  'awk|mawk|nawk': (call) => {
    const { args, shell } = call;
    const { script, files } = scriptAndFiles(args, '-f|-e', '-F|-v|-i');
    for (const [, path = ''] of script.matchAll(/\bprintf?\b[^;{}>]{0,200}>>? ?"([^"]+)"/g)) shell.write(path);
    for (const [, command = '', more] of script.matchAll(/\bsystem\( ?"([^"]+)"( ?[^ )])?/g)) {
      shell.fork().runText(more ? command + UNKNOWN : command);
    }
    const shown = /\bin ENVIRON\b.{0,99}ENVIRON\[/.test(script)
      ? ENVIRONMENT
      : settingsIn(shell, script, /\bprint ENVIRON\["(\w+)"/g);
    return (
      shown + edit(call, files, args.includes('inplace'), args.includes('-F=') && /^\{ ?print \$1 ?\}$/.test(script))
    );
  },
  'jq|yq': (call) => {
    const args = call.args.filter((arg, index, all) => {
      const isNamedValue = [1, 2].some((back) => /^--(?:arg|argjson)$/.test(all[index - back] ?? ''));
      return !isNamedValue && !(index === 0 && /^(?:e|eval|eval-all)$/.test(arg));
    });
    const { script, files } = scriptAndFiles(args, '--from-file', '--indent|-o|-p');
    const isInPlace = call.name === 'yq' && hasFlag(args, '-i|--inplace|--in-place');
    if (/^(?:env|\$ENV)$/.test(script)) return ENVIRONMENT;
    const shown = settingsIn(call.shell, script, /^(?:env|\$ENV)\.(\w+)$/g);
    return shown + edit(call, files.length === 0 && !script.startsWith('.') ? [script] : files, isInPlace, false);
  },
  // Their input is left alone, since it may be text to insert.
  'ex|vi|vim|nvim': ({ args, shell }) => followEscapes(shell, 'editor', args),
  envsubst: ({ args, stdin = '', shell }) => reworked(stdin + settingsIn(shell, args[0] ?? stdin, /\$\{?(\w+)/g)),
  sd: (call) =>
    edit(call, readArguments(call.args, '-f|-n').operands.slice(2), !hasFlag(call.args, '-p|--preview'), false),
  cut: (call) => {
    const { operands, valuesOf } = readArguments(call.args, '-d|-f|-c|-b');
    return edit(call, operands, false, valuesOf('-d')[0] === '=' && valuesOf('-f')[0] === '1');
  },
  'base64|base32|xxd': (call) => {
    const { operands, valuesOf } = readArguments(call.args, '-w|-o|-l|-s|-c');
    for (const path of valuesOf('-o')) call.shell.write(path);
    const output = edit(call, operands, false, false);
    return hasFlag(call.args, '-d|-D|--decode|-r') ? UNREAD + output : output;
  },
};

/** The credentials among the variables that a script prints. `reference` finds their names. */
function settingsIn(shell: Shell, script: string, reference: RegExp): string {
  return [...script.matchAll(reference)].some(([, name = '']) => shell.lookUp(name) === SECRET) ? SECRET : '';
}

function scriptAndFiles(args: string[], scriptFlags: string, valued: string): { script: string; files: string[] } {
  const { operands, valuesOf } = readArguments(args, `${scriptFlags}|${valued}`);
  const scripts = valuesOf(scriptFlags);
  return { script: scripts.length > 0 ? scripts.join('\n') : (operands.shift() ?? ''), files: operands };
}

/** With `dropsValues`, only the names of `NAME=value` lines get through, and those are no secret. */
function edit({ shell, stdin = '' }: Call, files: string[], isInPlace: boolean, dropsValues: boolean): string {
  if (isInPlace) for (const file of files) shell.write(file);
  if (isInPlace || dropsValues) return UNKNOWN;
  return reworked(stdin + files.map((file) => shell.read(file)).join(''));
}
