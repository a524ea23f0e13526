import { CONFIGURATION, reworked, STORED, UNKNOWN } from '../marks.ts';
import { noteTaskName } from '../names.ts';
import { findUp, isFolder } from '../paths/disk.ts';
import { isScratchPath } from '../paths/writes.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import { hasThrowawayHome, isThrowawayRepository, pushesToThrowaway } from '../programs/git-repository.ts';
import { noteFilled, noteFormatted, noteOutputFlags } from '../programs/outputs.ts';
import { verbOf } from '../rules/command-verb.ts';
import { FAMILIES } from '../rules/index.ts';
import { indexByProgram, type Rule } from '../rules/rule.ts';
import type { Call } from './shell.ts';

interface RuleMatch {
  rule: Rule;
  /** The arguments after the matched subcommands. */
  rest: string[];
}

const DRY_RUN = '--dry-run|--dryrun|--what-if';
const CONFIG_FLAGS = '--config|--ignore-path|--ignore-pattern|--exclude|--plugin|--ext|--rule|--select|--line-length';
/** With these, a package manager edits some member of a workspace, and only the disk check can tell which. */
const OTHER_PACKAGE = '--workspace|--filter|-F|--package|--manifest-path';
const FOLDER_FLAGS = '--prefix|--cwd|--dir|--directory|--project|-C';
const IS_THROWAWAY: Record<NonNullable<Rule['unlessThrowaway']>, (call: Call) => boolean> = {
  folder: (call) =>
    [folderOf(call), call.shell.lookUp('GIT_WORK_TREE') || folderOf(call)].every((path) =>
      isScratchPath(call.shell.effects, call.shell.resolve(path)),
    ),
  repository: ({ shell }) => isThrowawayRepository(shell),
  remote: pushesToThrowaway,
  home: ({ args, shell }) => !args.includes('--system') && hasThrowawayHome(shell),
};
const rulesFor = indexByProgram(FAMILIES.flatMap((family) => family.rules));

/** The first rule that matches decides, so each family lists its exceptions before its general cases. */
export function findRule(call: Call): RuleMatch | undefined {
  const { name, args } = call;
  for (const { entry: rule, pattern } of rulesFor(name)) {
    const end = pattern.match(args);
    if (end < 0 || (rule.unless && hasFlag(args, rule.unless))) continue;
    if (rule.when?.test(args.join(' ')) === false || rule.except?.test(args.join(' '))) continue;
    if (rule.environment?.split('|').some((setting) => isSet(call, setting)) === false) continue;
    if (rule.verb?.test(verbOf(name, args)) === false) continue;
    if (rule.unlessThrowaway && IS_THROWAWAY[rule.unlessThrowaway](call)) continue;
    return { rule, rest: args.slice(end) };
  }
  return undefined;
}

export function hasRules(program: string): boolean {
  return rulesFor(program).length > 0;
}

/** True if a program is high-risk with some subcommands or flags, but not in itself. */
export function hasRiskyUses(program: string): boolean {
  return rulesFor(program).some(({ entry, pattern }) => entry.class === 'high_risk' && pattern.match([]) < 0);
}

export function applyRule(call: Call, { rule, rest }: RuleMatch): string {
  const { shell, args, stdin = '' } = call;
  const { effects } = shell;
  if (!rule.verdict && rule.class !== 'read_only' && hasFlag(args, DRY_RUN)) return UNKNOWN;
  const concern = { rule: rule.id, class: rule.class, reason: rule.reason, verdict: rule.verdict };
  if (rule.prints === 'secret') return effects.fetchSecret(concern, STORED);
  effects.note(concern);
  if (rule.class !== 'read_only') effects.mayWrite = true;
  if (rule.class === 'reversible_write') noteOutputFlags(call);

  const { operands, valuesOf } = readArguments(
    rest,
    [rule.valued, rule.outputs, rule.formats && CONFIG_FLAGS].join('|'),
  );
  const picked = {
    all: operands,
    first: operands.slice(0, 1),
    rest: operands.slice(1),
    last: operands.slice(-1),
    none: [],
  };
  const texts = picked[rule.reads ?? 'none'].map((path) => (rule.prints ? shell.stream(path) : shell.read(path)));
  const input = texts.length > 0 ? texts.join('') + (operands.includes('-') ? stdin : '') : stdin;
  for (const path of [...picked[rule.writes ?? 'none'], ...valuesOf(rule.outputs ?? '')]) {
    shell.write(path);
    if (rule.prints) shell.noteShown(input);
  }
  for (const name of rule.tasks ? operands : []) noteTaskName(effects, name);
  if (rule.formats) noteFormatted(shell, operands, rule.formats);
  const filled = rule.fills ?? rule.usualFolders?.split('|').find((folder) => isFolder(shell.resolve(folder)));
  if (filled)
    effects.withAdvice('This generator writes there. Write the files that you need yourself, inside the scope', () =>
      shell.write(`${filled}/${UNKNOWN}`),
    );
  if (rule.setsUp && !findUp(rule.setsUp, shell.cwd, effects.context.root)) shell.write(rule.setsUp);
  if (rule.fillsOperands) noteFilled(shell, operands);
  // To pnpm, -w is the workspace's root.
  const isForMember = hasFlag(args, OTHER_PACKAGE) || (call.name === 'npm' && args.includes('-w'));
  if (rule.edits && !isForMember && !(rule.needsOperand && operands.length === 0)) {
    const folder = folderOf(call);
    const file = findUp(rule.edits, folder, effects.context.root) ?? `${folder}/${rule.edits}`;
    effects.withAdvice('This command edits that file. Work with what the project already has', () => shell.write(file));
  }

  if (rule.prints === 'configuration') return UNKNOWN + CONFIGURATION;
  if (rule.prints === 'input') return input;
  return rule.prints === 'reworked' ? reworked(input) : UNKNOWN;
}

function isSet({ args, shell }: Call, setting: string): boolean {
  const [name = '', value] = setting.split('=');
  return args.includes(setting) || shell.lookUp(name) === value;
}

function folderOf({ args, shell }: Call): string {
  return shell.folderAt(readArguments(args, FOLDER_FLAGS).valuesOf(FOLDER_FLAGS)[0] ?? '.');
}
