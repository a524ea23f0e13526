import { noteTaskName, wordsOf } from '../names.ts';
import { entryAt } from '../paths/disk.ts';
import { isGlob } from '../paths/glob.ts';
import { hasFlag, isFlag, mayBeValue, readArguments } from '../pattern.ts';
import { hasRules } from '../shell/apply-rule.ts';
import type { Call } from '../shell/shell.ts';
import { CHANGES, DESTROYS, READS, REMOVES, REWRITES } from '../verbs.ts';
import { isLocalUrl } from './http.ts';
import { noteFormatted, noteOutputFlags } from './outputs.ts';
import { isAimedAtProduction, noteScriptName } from './scripts.ts';
import { followWrappedCommand } from './wrapped-commands.ts';

const SENDING_VERB = /^(?:deploy|publish|upload)$/;
/** Subcommands whose arguments are only names: `tool help deploy` deploys nothing. */
const NAMING_WORD = /^(?:docs?|help|ls|test|lint|why|generate|g|new|init|build)$/;
const MOST_LOOKED_AT = 100;
const DEEPEST_VERB = 4;
const REWRITE_FLAGS = '--write|--fix|--in-place|--inplace';
/** These mean "in place" only to a program whose name says that it edits. */
const SHORT_REWRITE_FLAG = /^-[wI]$/;
const EDITOR_NAME =
  /fmt|format|tidy|beautif|imports|^(?:json|ya?ml|toml|xml|ini)$|(?:json|ya?ml|toml)-?sort|sort-?(?:json|ya?ml|toml)/;
const KEY_VERB = /^(?:put|set|unset|del|delete|insert|append)$/;
const DATA_FILE = /^[^=\s]+\.(?:json[c5]?|ya?ml|toml|ini|cfg|xml|plist|properties)$/;
const TARGET_FLAG = /^-f$|^--(?:file|path|(?:json|yaml|toml|xml|ini)-(?:file|path))$/;
const PREVIEW_FLAGS = '--check*|--dry*|--diff|--stdout|--list*|--verify*';
const HOST_FLAGS = '--host|--server|--url|--endpoint|--endpoint-url|--api-url|--address|--addr';
const BUCKET = /^(?:s3a?|gs|az|abfss?|r2|b2|oss|hdfs):\/\//;
const SERVICE_CLIENT = /.(?:ctl|cli|adm|admin)$/;
/** Things that a tool keeps on this machine: `toolctl cache clear` reaches no service. */
const LOCAL_NOUN = /^(?:cache|config|plugins?|migrations?|versions?|version-manager|self|deps|libs?|core)$/;
const PACKAGE_VERB = /^(?:add|install|uninstall|update|upgrade|remove|prune)$/;

/** Allows an unknown program, unless its name, subcommands or flags suggest something risky. */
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
  const subcommands = subcommandsOf(args);
  const [first = ''] = readArguments(args).operands;
  if (!takesNames(first)) followWrappedCommand(call);
  noteSubcommands(call, subcommands);
  if (name.startsWith('create-') && args[0] && !isFlag(args[0])) shell.write(args[0], 'into');
  noteOutputFlags(call);
  noteOperands(call, subcommands[0] ?? '');
  if (KEY_VERB.test(subcommands[0] ?? '')) noteDataFiles(call);
}

/** `tool put -f app.yaml a.b 3` edits that file. A service's client would only read it, so those are left out. */
function noteDataFiles({ name, args, shell }: Call): void {
  if (hasRules(name) || SERVICE_CLIENT.test(name) || hasFlag(args, `${PREVIEW_FLAGS}|-o|--out|--output`)) return;
  const words = args.slice(0, MOST_LOOKED_AT).flatMap((arg) => (isFlag(arg) ? arg.split('=', 2) : arg));
  const isTarget = (at: number): boolean => !mayBeValue(words, at) || TARGET_FLAG.test(words[at - 1] ?? '');
  shell.write(words.find((word, at) => DATA_FILE.test(word) && isTarget(at)) ?? '');
}

function takesNames(word: string): boolean {
  return READS.has(word) || NAMING_WORD.test(word);
}

/** The subcommands at the start of the arguments, stopping at one such as `help` whose arguments are only names. */
function subcommandsOf(args: string[]): string[] {
  const words = args
    .slice(0, MOST_LOOKED_AT)
    .filter(
      (arg, index) => !isFlag(arg) && !(mayBeValue(args, index) && !/^-(?:y|-yes|-force)$/.test(args[index - 1] ?? '')),
    )
    .flatMap((arg) => (/^[\w:-]+$/.test(arg) ? arg.split(':') : arg))
    .slice(0, DEEPEST_VERB);
  const end = words.findIndex((word) => takesNames(word) || !/^[\w-]+$/.test(word));
  return end < 0 ? words : words.slice(0, end);
}

function noteSubcommands(call: Call, subcommands: string[]): void {
  const { name, args, shell } = call;
  const [first = '', second = ''] = subcommands;
  // As in `tool app deploy`. Words such as `release` and `push` are too often nouns in that place.
  if (SENDING_VERB.test(second)) noteTaskName(shell.effects, `${first} ${second}`);
  const isForced = hasFlag(args, '--force|--yes|-y');
  const removes = (word: string, at: number): boolean =>
    REMOVES.has(word) || (isForced && at > 0 && /^(?:rm|remove)$/.test(word));
  if (subcommands.some(removes)) {
    const reason = `Judging by its subcommand, ${name} removes something that may not be in the project.`;
    shell.effects.external('task.removes', reason);
  } else if (changesService(call, subcommands)) {
    shell.effects.external('task.remote', `Judging by its arguments, ${name} changes something on another machine.`);
  }
}

function changesService({ name, args, shell }: Call, subcommands: string[]): boolean {
  const { operands, valuesOf } = readArguments(args, HOST_FLAGS);
  if (args.some(isLocalUrl)) return false;
  const copies = subcommands.some((word) => /^(?:cp|copy|mv|sync|mirror)$/.test(word));
  const verbAt = subcommands.findIndex((word) => CHANGES.has(word) || DESTROYS.has(word));
  if (BUCKET.test(operands.at(-1) ?? '')) return copies || verbAt >= 0;
  if (verbAt < 0) return false;
  const namesHost = valuesOf(HOST_FLAGS).some((host) => host.includes('.') && !isLocalUrl(host));
  if (namesHost) return true;
  const isLocal =
    verbAt === 0 ? PACKAGE_VERB.test(subcommands[0] ?? '') : LOCAL_NOUN.test(subcommands[verbAt - 1] ?? '');
  if (isLocal) return false;
  // `toolctl flags update` acts on a service's resource, while `toolctl create app` may well be local.
  return (verbAt > 0 && SERVICE_CLIENT.test(name) && !hasRules(name)) || isAimedAtProduction(shell, args);
}

function noteOperands({ name, args, shell }: Call, verb: string): void {
  const exists = (arg: string): boolean => entryAt(shell.resolve(arg)) !== undefined;
  const looked = args.slice(0, MOST_LOOKED_AT);
  const files = looked.filter((arg, index) => !isFlag(arg) && !mayBeValue(args, index) && exists(arg));
  for (const file of files) shell.read(file);
  if (/^(?:trash|rm)$/.test(verb)) for (const file of files) shell.write(file, 'remove-tree');
  // If a program has rules of its own, they already list its ways of rewriting files.
  const isNamedRewriter =
    !hasRules(name) &&
    !hasFlag(args, PREVIEW_FLAGS) &&
    (REWRITES.has(verb) || args[0] === '--set' || wordsOf(name).some((word) => /^(?:replace|codemod)$/.test(word)));
  // `-w 80` sets a width.
  const isSwitch = (arg: string, at: number): boolean =>
    SHORT_REWRITE_FLAG.test(arg) && !/^\d+$/.test(args[at + 1] ?? '');
  const isInPlace = !hasRules(name) && EDITOR_NAME.test(name) && looked.some(isSwitch);
  if (!isNamedRewriter && !isInPlace && !hasFlag(args, REWRITE_FLAGS)) return;
  const { operands } = readArguments(looked, '--config|-c|-t|--transform');
  // In `replace 'a*' b`, the pattern is text to search for. It counts as files only if it has a folder in it.
  const isPattern = (arg: string): boolean => isGlob(arg) && (!isNamedRewriter || arg.includes('/*'));
  const paths = operands.filter((arg) => isPattern(arg) || exists(arg) || arg.startsWith(`${shell.lookUp('HOME')}/.`));
  if (paths.length > 0) noteFormatted(shell, paths, '*');
}
