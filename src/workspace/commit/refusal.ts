import { Refusal } from '../../engine/errors.ts';

/** What refused a commit: a hook that checks the files, one that checks the message, signing, or anything else. */
export type Objector = 'files' | 'message' | 'signing' | 'git';

export class CommitRefused extends Refusal {
  constructor(
    readonly by: Objector,
    output: string,
    /** The files that a hook changed on disk before it refused. */
    readonly rewritten: string[] = [],
  ) {
    super(`${EXPLANATIONS[by]}\n${output}`.trim());
  }
}

const EXPLANATIONS: Record<Objector, string> = {
  files: "The project's pre-commit hook refused the changes:",
  message: "The project's commit-msg hook refused the message:",
  signing: 'Git could not sign the commit:',
  git: 'Git could not make the commit:',
};

interface TraceEvent {
  event: string;
  sid: string;
  child_id?: number;
  hook_name?: string;
  argv?: string[];
  code?: number;
}

/** The exit codes by which a shell says that a program is missing. */
const NOT_RUN = [126, 127];

/** Reads git's own trace (GIT_TRACE2_EVENT), which names the hook that failed. Git's error message does not. */
export function objectorIn(trace: string): Objector {
  // A git that a hook runs writes to the same file, under a longer session id.
  const lines = trace.split('\n').filter((line) => /^\{"event":"(?:version|child_start|child_exit)".*\}$/.test(line));
  const all = lines.map((line): TraceEvent => JSON.parse(line));
  const events = all.filter(({ sid }) => sid === all[0]?.sid);
  const exit = events.findLast(({ event, code }) => event === 'child_exit' && code !== 0);
  const { hook_name: hook, argv = [] } = events.find(({ child_id }) => exit && child_id === exit.child_id) ?? {};
  if (NOT_RUN.includes(exit?.code ?? 0)) return 'git';
  if (hook === 'pre-commit') return 'files';
  if (hook === 'commit-msg') return 'message';
  // These are how git asks gpg and ssh-keygen for a signature.
  return argv.includes('-bsau') || argv.includes('-Y') ? 'signing' : 'git';
}
