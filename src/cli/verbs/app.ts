import { resolve } from 'node:path';
import type { AppRequest, ClaudeRequest } from '../../app/launch/request.ts';
import { Refusal } from '../../engine/errors.ts';
import { userStateDir } from '../../store/user-state.ts';
import { runTerminal } from '../../terminal/run-terminal.ts';
import { printAside, printJson } from '../print.ts';
import type { Invocation, Options } from '../verb.ts';
import { folderForNewRun, folderOfRun } from '../worktree-launch.ts';

export function open(invocation: Invocation): Promise<undefined> {
  return withClaude(invocation, {});
}

export async function run(invocation: Invocation): Promise<undefined> {
  const { pipeline, manifest, directive, planOnly, worktree = false, headless } = invocation.options;
  const task = invocation.args.join(' ');
  const [manifestPath, directivePath] = [manifest, directive].map((path) =>
    path === undefined ? path : resolve(path),
  );
  const hasScreen = !headless && process.stdout.isTTY;
  const cwd = headless || hasScreen ? await folderForNewRun(task, { worktree, mayAsk: hasScreen }) : process.cwd();
  return withClaude(invocation, {
    cwd,
    start: { task, pipeline, manifestPath, directivePath, planOnly },
  });
}

export function resume(invocation: Invocation): Promise<undefined> {
  const { run, cwd } = folderOfRun(invocation.args[0]);
  return withClaude(invocation, { cwd, resume: { run } });
}

export function watch(): Promise<undefined> {
  return openScreen({ kind: 'watch', cwd: process.cwd() }, {});
}

export function wrap({ passedOn, options }: Invocation): Promise<undefined> {
  if (passedOn.length === 0) throw new Refusal('Name the program after "--", as in: steplamp wrap -- bash');
  return openScreen({ kind: 'wrap', cwd: process.cwd(), program: passedOn }, options);
}

export function openScreen(
  request: AppRequest,
  { sidebarWidth }: Options,
  env?: Record<string, string>,
): Promise<never> {
  return runTerminal({
    worker: new URL('worker.js', import.meta.url),
    request,
    hasPane: request.kind !== 'watch',
    sidebarWidth,
    ledgerDir: userStateDir(env),
    env,
  });
}

async function withClaude(
  { passedOn, options }: Invocation,
  order: Partial<Pick<ClaudeRequest, 'cwd' | 'start' | 'resume'>>,
): Promise<undefined> {
  const request: ClaudeRequest = {
    kind: 'claude',
    cwd: process.cwd(),
    claudeArgs: passedOn,
    fork: options.fork,
    budgetUsd: options.budget,
    ...order,
  };
  if (!options.headless && process.stdout.isTTY) return openScreen(request, options);
  const { checkLaunch, runHeadless } = await import('../../app/headless.ts');
  if (!options.headless) {
    await checkLaunch(request, process.env);
    throw new Refusal('The screen needs a terminal. For a script or CI, use: steplamp run TASK --headless');
  }
  const { exitCode, result } = await runHeadless(request, { onLamp: printLampChanges() });
  printJson(result);
  return process.exit(exitCode);
}

export function printLampChanges(): (lamp: string) => void {
  let last = '';
  return (lamp) => {
    if (lamp !== last) printAside(lamp);
    last = lamp;
  };
}
