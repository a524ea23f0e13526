import { setTimeout } from 'node:timers/promises';
import { runHeadless } from '../../app/headless.ts';
import type { ClaudeRequest } from '../../app/launch/request.ts';
import { demoFor } from '../../demo/demo-play.ts';
import { scriptedModel } from '../../demo/scripted-model.ts';
import { demoClaude, setStage } from '../../demo/stage.ts';
import { decideAsStandIn, tellAsStandIn } from '../../demo/stand-in.ts';
import { currentGate } from '../../engine/steps.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { printJson } from '../print.ts';
import type { Invocation } from '../verb.ts';
import { openScreen, printLampChanges } from './app.ts';

/** Long enough to read each move. */
const PAUSE_MS = new Map([
  ['quick', 2000],
  ['standard', 1800],
]);
const PAUSE_IN_LONG_STORIES_MS = 700;

export async function demo({ options }: Invocation): Promise<undefined> {
  const { pipeline = 'standard', headless } = options;
  const pause = headless ? 0 : (PAUSE_MS.get(pipeline) ?? PAUSE_IN_LONG_STORIES_MS);
  const play = demoFor(pipeline, (text) => tellAsStandIn({ root, env }, text));
  const respond = scriptedModel(play);
  const { root, env } = await setStage(demoClaude(), (asked) => setTimeout(pause).then(() => respond(asked)));
  const request: ClaudeRequest = { kind: 'claude', cwd: root, claudeArgs: [], start: { task: play.task, pipeline } };
  if (!headless)
    return openScreen(
      { ...request, farewell: 'That was the demo. In a project of your own, try: steplamp run "TASK"' },
      options,
      env,
    );
  process.stderr.write('steplamp demo: the real Claude Code, with a scripted model and scripted decisions.\n');
  const { exitCode, result } = await runHeadless(request, { env, onLamp: printLampChanges(), standIn: decide });
  printJson({ ...result, dir: undefined, scripted: true });
  return process.exit(exitCode);
}

async function decide(handle: RunHandle): Promise<void> {
  const question = currentGate(handle.run)?.question;
  process.stderr.write(`Gate: ${question} The script answers ${await decideAsStandIn(handle)}.\n`);
}
