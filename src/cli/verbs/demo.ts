import { setTimeout } from 'node:timers/promises';
import { runHeadless } from '../../app/headless.ts';
import type { ClaudeRequest } from '../../app/launch/request.ts';
import { demoFor } from '../../demo/demo-play.ts';
import { scriptedModel } from '../../demo/scripted-model.ts';
import { demoClaude, setStage } from '../../demo/stage.ts';
import { approveAsStandIn } from '../../demo/stand-in.ts';
import { currentGate } from '../../engine/steps.ts';
import type { RunHandle } from '../../runtime/runs/run-handle.ts';
import { printJson } from '../print.ts';
import type { Invocation } from '../verb.ts';
import { openScreen, printLampChanges } from './app.ts';

/** Long enough to read each move. */
const PAUSE_MS = { quick: 2000, longer: 700 };

export async function demo({ options }: Invocation): Promise<undefined> {
  const { pipeline = 'quick', headless } = options;
  const pause = headless ? 0 : PAUSE_MS[pipeline === 'quick' ? 'quick' : 'longer'];
  const play = demoFor(pipeline);
  const respond = scriptedModel(play);
  const { root, env } = await setStage(demoClaude(), (asked) => setTimeout(pause).then(() => respond(asked)));
  const request: ClaudeRequest = { kind: 'claude', cwd: root, claudeArgs: [], start: { task: play.task, pipeline } };
  if (!headless)
    return openScreen(
      { ...request, farewell: 'That was the demo. In a project of your own, try: steplamp run "TASK"' },
      options,
      env,
    );
  process.stderr.write('steplamp demo: the real Claude Code, with a scripted model and scripted approvals.\n');
  const { exitCode, result } = await runHeadless(request, { env, onLamp: printLampChanges(), standIn: approve });
  printJson({ ...result, dir: undefined, scripted: true });
  return process.exit(exitCode);
}

function approve(handle: RunHandle): Promise<void> {
  process.stderr.write(`Gate, for the script to approve: ${currentGate(handle.run)?.question}\n`);
  return approveAsStandIn(handle);
}
