import { isKnown } from '../marks.ts';
import { hasFlag, isFlag, readArguments } from '../pattern.ts';
import type { Call } from '../shell/shell.ts';
import { branchOf, PUSH_FLAGS, pushesToThrowaway, repositoryOf, urlOf } from './git-repository.ts';

const MAIN_BRANCH = /(?:^|[:/])(?:main|master|trunk|production|prod)$/;
const ROUTINE_FLAG = /^(?:-[uqv]+|--(?:set-upstream|quiet|verbose|porcelain|progress))$/;
const NEW_BRANCH_FLAGS = '-b|-B|-c|-C|--create|--force-create|--orphan';

/** For `git checkout` with no paths, and `git switch`. A later push in the same call goes to this branch. */
export function noteSwitch({ args, shell }: Call): void {
  const { git } = shell.effects;
  const { operands, valuesOf } = readArguments(args, NEW_BRANCH_FLAGS);
  const [created] = valuesOf(NEW_BRANCH_FLAGS);
  const branch = created ?? operands[0];
  if (created) git.newBranches.add(created);
  if (branch === '-') git.checkedOut.delete(repositoryOf(shell));
  else if (branch) git.checkedOut.set(repositoryOf(shell), branch);
}

export function noteBranch({ args, shell }: Call): void {
  const { git } = shell.effects;
  const { operands } = readArguments(args);
  const name = operands.at(-1) ?? '';
  if (!args.some(isFlag)) git.newBranches.add(operands[0] ?? '');
  if (!hasFlag(args, '-m|-M|--move')) return;
  git.renamedTo.add(name);
  if (operands.length === 1 || operands[0] === branchOf(shell)) git.checkedOut.set(repositoryOf(shell), name);
}

export function notePush(call: Call): void {
  const { args, shell } = call;
  if (pushesToThrowaway({ ...call, args: ['push', ...args] })) return;
  const [remote = 'origin', ...refspecs] = readArguments(args, PUSH_FLAGS).operands;
  const onlyTags = refspecs.length === 0 && hasFlag(args, '--tags');
  const branches = (refspecs.length > 0 || onlyTags ? refspecs : ['HEAD']).map((refspec) =>
    /^(?:HEAD|@)$/.test(refspec) ? branchOf(shell) : refspec.replace(/.*:(?:refs\/heads\/)?/, ''),
  );
  if (branches.some((branch) => MAIN_BRANCH.test(branch)) || hasFlag(args, '--all|--branches')) {
    shell.effects.highRisk('git.push-main', 'Pushes straight to the main branch. Push a branch of your own instead.');
  }
  const target = `push ${branches.join(' ')} from ${repositoryOf(shell)} to ${urlOf(shell, remote)}`;
  const isPlain = args.filter(isFlag).every((flag) => ROUTINE_FLAG.test(flag)) && branches.every(Boolean);
  if (isPlain && isKnown(target) && !shell.isElsewhere) shell.effects.markRoutine(target);
}
