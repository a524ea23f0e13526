import { Refusal } from '../../engine/errors.ts';

/** What stopped a commit: a hook's view of the files or of the message, the signing key, or anything else. */
export type Objector = 'files' | 'message' | 'signing' | 'git';

export class CommitRefused extends Refusal {
  constructor(
    readonly by: Objector,
    output: string,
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

/** A program that `git commit` started. */
export interface Child {
  hook?: string;
  argv: string[];
  exitCode?: number;
}

/** The exit codes by which a shell says that a program is missing. */
const NOT_RUN = [126, 127];

/** Reads git's own trace (GIT_TRACE2_EVENT), which names the hook that failed. Its output does not. */
export function childrenIn(trace: string): Child[] {
  // A git that a hook runs writes to the same file, under a session id with a slash in it.
  const lines = trace.split('\n').filter((line) => /^\{"event":"child_(?:start|exit)","sid":"[^/"]+".*\}$/.test(line));
  const events = lines.map((line): TraceEvent => JSON.parse(line));
  return events
    .filter(({ event }) => event === 'child_start')
    .map(({ child_id, hook_name, argv = [] }) => ({
      hook: hook_name,
      argv,
      exitCode: events.find((each) => each.event === 'child_exit' && each.child_id === child_id)?.code,
    }));
}

export function objectorAmong(children: Child[]): Objector {
  const { hook, argv = [], exitCode = 0 } = children.findLast((child) => child.exitCode !== 0) ?? {};
  if (NOT_RUN.includes(exitCode)) return 'git';
  if (hook === 'pre-commit') return 'files';
  if (hook === 'commit-msg') return 'message';
  return argv.includes('-bsau') || argv.includes('-Y') ? 'signing' : 'git';
}
