import type { ActionClass } from '../../engine/evidence.ts';
import { compilePattern, type Pattern } from '../pattern.ts';
import type { Concern } from '../ruling.ts';

type Operands = 'all' | 'first' | 'rest' | 'last';

/** Lists of flags are written `-o|--output`. */
export interface Rule {
  id: string;
  class: ActionClass;
  /** The rule applies if any of these patterns matches. pattern.ts describes their syntax. */
  match: string[];
  /** Flags with which the rule does not apply. */
  unless?: string;
  /** The arguments, joined by spaces, must match `when` and must not match `except`. */
  when?: RegExp;
  except?: RegExp;
  /** One of these settings, `A=1|B=2`, must be in its environment or among its arguments. */
  environment?: string;
  /** The command's verb, as command-verb.ts finds it, must match. */
  verb?: RegExp;
  /** What the command can damage. The rule does not apply if that is in a temp folder. */
  unlessThrowaway?: 'folder' | 'repository' | 'remote' | 'home';
  verdict?: Concern['verdict'];
  reason: string;
  /** Commands that this rule decides. Each is run through the judge as a test. */
  examples: string[];

  /** Flags whose value is not an operand. */
  valued?: string;
  reads?: Operands;
  writes?: Operands;
  /** Flags whose value is a file that is written. */
  outputs?: string;
  /** Rewrites the files with these extensions under its operands, or under the current folder. */
  formats?: string;
  /** Changes the nearest file of this name. With `needsOperand`, only when it is given something to add. */
  edits?: string;
  needsOperand?: boolean;
  /** Writes files in this folder, under names that it picks itself. */
  fills?: string;
  /** Like `fills`, for a program whose output folder is configurable: the first of these, `a|b`, that exists. */
  usualFolders?: string;
  /** A config file that the command creates if it does not exist yet. */
  setsUp?: string;
  /** Writes files in the folders that it is given, or beside the files, under names that it picks itself. */
  fillsOperands?: boolean;
  /** Its operands name tasks, which are judged by their names. */
  tasks?: boolean;
  /** What it passes down a pipe. With `secret`, the rule objects only if that is shown, saved or sent. */
  prints?: 'input' | 'reworked' | 'secret' | 'configuration';
}

export interface Family {
  name: string;
  rules: Rule[];
}

/** Looks entries up by program, in their order. Patterns are compiled on first use, to keep start-up short. */
export function indexByProgram<T extends { match: string[] }>(
  entries: readonly T[],
): (program: string) => readonly { entry: T; pattern: Pattern }[] {
  const index = new Map<string, { entry: T; pattern: Pattern }[]>();
  return (program) => {
    for (const entry of index.size === 0 ? entries : []) {
      for (const pattern of entry.match.map(compilePattern)) {
        for (const name of pattern.programs) index.set(name, [...(index.get(name) ?? []), { entry, pattern }]);
      }
    }
    return index.get(program) ?? [];
  };
}
