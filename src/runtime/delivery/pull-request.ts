import { execa } from 'execa';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import { redact } from '../../judge/redact.ts';
import { runAttended } from '../../workspace/commit/attended.ts';
import { branchNameOf, defaultRefs } from '../../workspace/commit/branches.ts';
import { askGit } from '../../workspace/git.ts';
import { replaceReceiptIn } from '../receipt/envelope.ts';
import { writeReceipt } from '../receipt/receipt.ts';
import type { RunHandle } from '../runs/run-handle.ts';
import { titleOf } from './commit-message.ts';
import type { AttendedSetting } from './commit-proven.ts';
import { baseBranchOf } from './merge.ts';

export interface PullRequestPlan {
  remote: string;
  branch: string;
  /** Absent for the repository's default. */
  base?: string;
  /** The pull request that an earlier `finish` opened. */
  url?: string;
}

/** GitHub refuses a description of more than 65,536 characters. The rest is room for what people add. */
const LONGEST_DESCRIPTION = 60_000;
const GH_TIMEOUT_MS = 120_000;
const PULL_REQUEST_URL = /https?:\/\/([^/\s]+)\/([^/\s]+\/[^/\s]+)\/pull\/(\d+)/;

/** Refuses what could not work, before anything is committed. */
export async function planPullRequest(handle: RunHandle, branch: string): Promise<PullRequestPlan> {
  const cwd = handle.workspace.root;
  const [remotes, defaults, ...configured] = await Promise.all([
    askGit(['remote'], { cwd }).then((names) => names?.split('\n').filter(Boolean) ?? []),
    defaultRefs(cwd).then((refs) => refs.map(branchNameOf)),
    ...[`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`].map((key) =>
      askGit(['config', key], { cwd }),
    ),
  ]);
  const remote = [...configured, 'origin', remotes[0]].find((name) => name && remotes.includes(name));
  if (!remote) throw new Refusal('This repository has no remote to push to. Add one with: git remote add origin URL');
  if (defaults.includes(branch))
    throw new Refusal(
      `A pull request needs a branch of its own, and ${branch} is the default. Name one with --branch.`,
    );
  await gh(handle, ['--version']);
  const base = await baseBranchOf(handle);
  return { remote, branch, base: base && !defaults.includes(base) ? base : undefined, url: handle.run.pullRequest };
}

/** Pushes the branch, and opens its pull request or updates the receipt in it. Resolves to its address. */
export async function openPullRequest(
  handle: RunHandle,
  plan: PullRequestPlan,
  setting: AttendedSetting,
): Promise<string> {
  const { remote, branch, base } = plan;
  const ref = `refs/heads/${branch}`;
  const pushed = await runAttended(
    ['git', 'push', '--set-upstream', '--', remote, `${ref}:${ref}`],
    handle.workspace.root,
    setting,
  );
  if (!pushed.isOk) {
    const advice = /^ ! \[rejected\]/m.test(pushed.output)
      ? `${remote} has commits on ${branch} that you lack. Pull them or, if you rebased or amended them, run:\n  ${formatCommand(['git', 'push', '--force-with-lease', remote, branch])}\nThen try`
      : 'Try';
    throw new Refusal(
      `The work is committed, but git could not push it:\n${pushed.output}\n${advice} again with: steplamp finish --pr`,
    );
  }
  const receipt = await writeReceipt(handle, { isOfCommits: true, hasTitle: false, longest: LONGEST_DESCRIPTION });
  try {
    if (plan.url && (await updateReceipt(handle, plan.url, receipt))) return plan.url;
    const fields = [`--title=${redact(titleOf(handle.run))}`, '--body-file=-', ...(base ? [`--base=${base}`] : [])];
    const url = await gh(handle, ['pr', 'create', ...fields], receipt).catch(async (error: unknown) => {
      const existing =
        error instanceof Refusal && /already exists/.test(error.message) && PULL_REQUEST_URL.exec(error.message)?.[0];
      if (existing && (await updateReceipt(handle, existing, receipt))) return existing;
      throw error;
    });
    handle.issue('steplamp', { type: 'record-pull-request', url: url.split('\n').at(-1) ?? url });
    return handle.run.pullRequest ?? url;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(`${branch} is pushed. ${error.message}\nTry again with: steplamp finish --pr`);
  }
}

/** Keeps what people wrote around the receipt. Resolves to false if the pull request is closed or merged. */
async function updateReceipt(handle: RunHandle, url: string, receipt: string): Promise<boolean> {
  const [, host, repository, number] = PULL_REQUEST_URL.exec(url) ?? [];
  const api = ['api', `--hostname=${host}`, `repos/${repository}/pulls/${number}`];
  const { state, body }: { state: string; body: string | null } = JSON.parse(await gh(handle, api));
  if (state !== 'open') return false;
  await gh(
    handle,
    [...api, '--method=PATCH', '--input=-'],
    JSON.stringify({ body: replaceReceiptIn(body ?? '', receipt) }),
  );
  return true;
}

async function gh({ workspace, store }: RunHandle, args: string[], input = ''): Promise<string> {
  const env = {
    ...store.env,
    GH_PROMPT_DISABLED: '1',
    GH_NO_UPDATE_NOTIFIER: '1',
    NO_COLOR: '1',
    GH_FORCE_TTY: undefined,
    CLICOLOR_FORCE: undefined,
  };
  const result = await execa('gh', args, {
    cwd: workspace.root,
    env,
    extendEnv: false,
    input,
    timeout: GH_TIMEOUT_MS,
    reject: false,
  });
  if (result.code === 'ENOENT')
    throw new Refusal('--pr needs the GitHub CLI. Install it from https://cli.github.com, then run: gh auth login');
  if (result.failed) throw new Refusal(`gh said:\n${result.stderr || result.shortMessage}`);
  return result.stdout.trim();
}
