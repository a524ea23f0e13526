import { holdsSecret, isKnown, UNREAD } from '../marks.ts';
import { hasFlag, readArguments } from '../pattern.ts';
import type { Call, Program } from '../shell/shell.ts';
import { branchOf, repositoryOf } from './git-repository.ts';

const VALUED =
  '-R|--repo|-O|--output|-D|--dir|-b|--body|--body-file|-m|--message|-f|-F|--field|--raw-field|--input|-X|--method|-H|--header|-q|--jq|--hostname';
/** A new comment on a pull request or an issue, or a reply in one of its threads. */
const COMMENT_ADDRESS = /^\/?repos\/([^/]+\/[^/]+)\/(?:pulls|issues)\/(\d+)\/comments(?:\/[^/]+\/replies)?$/;

/** GitHub's and GitLab's clients. Their classes are in rules/forges.ts. */
export const FORGE_CLIENTS: Record<string, Program> = {
  'gh|glab': (call) => {
    const { args, shell } = call;
    const { operands, valuesOf } = readArguments(args, VALUED);
    const uploads = valuesOf('--body-file|--input|-F|--field').map((value) => value.replace(/^[^=]*=@/, ''));
    for (const file of uploads.filter((value) => !value.includes('='))) shell.read(file);
    const thread = threadOf(call);
    if (thread && isKnown(thread) && !holdsSecret(args.join('') + call.stdin))
      shell.effects.markRoutine(`comment on ${thread}`);
    if (operands[1] !== 'download') return undefined;
    const files = valuesOf('-O|--output');
    if (files.length === 0) shell.unpack(valuesOf('-D|--dir')[0] ?? '.', UNREAD);
    for (const file of files) shell.save(file, UNREAD);
    return UNREAD;
  },
};

/** The pull request or issue that a command only adds a comment to. */
function threadOf({ args, shell }: Call): string | undefined {
  if (shell.isElsewhere || hasFlag(args, '--edit-last|--delete-last|--hostname')) return undefined;
  const { operands, valuesOf } = readArguments(args, VALUED);
  const [noun = '', verb = '', number = branchOf(shell)] = operands;
  const here = valuesOf('-R|--repo')[0] ?? shell.lookUp('GH_REPO') ?? repositoryOf(shell);
  if (/^(?:pr|mr|issue)$/.test(noun) && /^(?:comment|note)$/.test(verb)) return `${here}#${number}`;
  const [, repository, id] = COMMENT_ADDRESS.exec(verb) ?? [];
  const isPost = valuesOf('-X|--method').every((method) => /^post$/i.test(method));
  return noun === 'api' && repository && isPost
    ? `${repository === '{owner}/{repo}' ? here : repository}#${id}`
    : undefined;
}
