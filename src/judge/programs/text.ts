import { CONFIGURATION, ENVIRONMENT, holdsSecret, reworked, SECRET, UNKNOWN, UNREAD } from '../marks.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import { awkFilter, cutFilter, filtered, jqFilter, searched, sedFilter } from '../secrets/filters.ts';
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
    if (isInPlace) return editInPlace(call, files);
    const input = inputOf(call, files);
    if (written) call.shell.noteShown(input);
    const picked = hasFlag(args, '-n') && /^s?\/\^?(\w{3,})=[^;\n]*p$/.exec(script)?.[1];
    const lines = picked ? searched(input, picked) : input;
    return filtered(
      lines,
      holdsSecret(lines)
        ? sedFilter(
            hasFlag(args, '-n') ? script.replace(/^\/[^/]*\/(?=s.*p$)/, '') : script,
            hasFlag(args, '-E|-r|--regexp-extended'),
          )
        : undefined,
    );
  },
  'awk|mawk|nawk': (call) => {
    const { args, shell } = call;
    const { script, files } = scriptAndFiles(args, '-f|-e', '-F|-v|-i');
    for (const [, path = ''] of script.matchAll(/\bprintf?\b[^;{}>]{0,200}>>? ?"([^"]+)"/g)) shell.write(path);
    for (const [, command = '', more] of script.matchAll(/\bsystem\( ?"([^"]+)"( ?[^ )])?/g)) {
      shell.noteShown(shell.fork().runText(more ? command + UNKNOWN : command));
    }
    const shown = /\bin ENVIRON\b.{0,99}ENVIRON\[/.test(script)
      ? ENVIRONMENT
      : settingsIn(shell, script, /\bprint ENVIRON\["(\w+)"/g);
    if (args.includes('inplace')) return editInPlace(call, files);
    const input = inputOf(call, files);
    if (/system\(|\bprint.*[>|] ?"/.test(script.slice(0, LONGEST_SCRIPT)) || script.length > LONGEST_SCRIPT)
      shell.noteShown(input);
    const picked = /^ ?(?:\/\^?|\$1 ?== ?")(\w{3,})=?[/"] ?\{[^{}]*\} ?$/.exec(script)?.[1];
    const [separator] = readArguments(args, '-F|-v').valuesOf('-F');
    return (
      shown + filtered(picked ? searched(input, picked) : input, awkFilter(script.slice(0, LONGEST_SCRIPT), separator))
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
    const paths = files.length === 0 && !/^(?:\.|keys|length)/.test(script) ? [script] : files;
    if (isInPlace) return editInPlace(call, paths);
    const input = inputOf(call, paths);
    return (
      shown +
      filtered(
        /\.env\b/i.test(script) ? input.replaceAll(CONFIGURATION, ENVIRONMENT) : input,
        jqFilter(script.slice(0, LONGEST_SCRIPT)),
      )
    );
  },
  // Only an editor's arguments are searched for `:!command`, since its input may be text to insert.
  'ex|vi|vim|nvim': ({ args, shell }) => followEscapes(shell, 'editor', args),
  envsubst: ({ args, stdin = '', shell }) => reworked(stdin + settingsIn(shell, args[0] ?? stdin, /\$\{?(\w+)/g)),
  sd: (call) => {
    const files = readArguments(call.args, '-f|-n').operands.slice(2);
    return hasFlag(call.args, '-p|--preview') ? reworked(inputOf(call, files)) : editInPlace(call, files);
  },
  cut: (call) => {
    const { operands, valuesOf } = readArguments(call.args, '-d|-f|-c|-b|--delimiter|--fields');
    const [fields] = valuesOf('-f|--fields');
    const filter = cutFilter(fields ?? valuesOf('-c|-b')[0] ?? '', fields && (valuesOf('-d|--delimiter')[0] ?? '\t'));
    return filtered(inputOf(call, operands), hasFlag(call.args, '--complement') ? undefined : filter);
  },
  'base64|base32|xxd': (call) => {
    const { operands, valuesOf } = readArguments(call.args, '-w|-o|-l|-s|-c');
    const output = reworked(inputOf(call, operands));
    for (const path of valuesOf('-o')) call.shell.save(path, output);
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

function editInPlace({ shell }: Call, files: string[]): string {
  for (const file of files) shell.write(file);
  return UNKNOWN;
}

function inputOf({ shell, stdin = '' }: Call, files: string[]): string {
  return [stdin, ...files.map((file) => shell.stream(file))].join('\n');
}
