import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Argv } from '../../engine/manifest.ts';
import { clip, listSome, oneLine } from '../../engine/text.ts';
import { prepareRunsDir } from '../../store/project.ts';
import { MARKER_VARIABLE } from '../../terminal/processes/table.ts';
import { runCommand } from '../../workspace/run-command.ts';
import { applyUndo, planUndo, prepareUndo } from '../../workspace/undo.ts';
import type { ProjectSetup } from '../runs/project-setup.ts';
import { projectFence } from '../runs/run-fence.ts';
import { workspaceOf } from '../runs/run-handle.ts';
import { withOwnProcesses } from './own-processes.ts';

export interface Trial {
  command: Argv;
  /** False if the command cannot serve as a check. One that runs and merely fails is still usable. */
  isUsable: boolean;
  /** What happened, as a clause. */
  result: string;
}

export interface TrialListener {
  onStart(command: Argv): void;
  /** Only the person knows whether they saved one of these files themselves while the command ran. */
  shouldRestore(paths: string[]): Promise<boolean>;
}

/** Runs each command once, fenced as a proof is, to learn what reading it cannot show. */
export function tryChecks(setup: ProjectSetup, commands: Argv[], listener: TrialListener): Promise<Trial[]> {
  const { store, config } = setup;
  prepareRunsDir(store.project);
  const workspace = workspaceOf(store);
  const logPath = join(store.project.runsDir, '.trial.log');
  return withOwnProcesses(store, async (processes, marker) => {
    async function tryOne(command: Argv): Promise<Omit<Trial, 'command'>> {
      const before = await workspace.snapshot();
      const { outcome, exitCode, tail } = await runCommand(command, {
        cwd: store.project.root,
        env: { ...store.env, [MARKER_VARIABLE]: marker },
        logPath,
        timeoutMs: config.proof_timeout_seconds * 1000,
        onSpawn: processes.add,
        fence: { ...projectFence(setup), closed: await workspace.uncopied() },
      });
      rmSync(logPath, { force: true });
      const after = await workspace.snapshot();
      const overwritten = (await workspace.withIgnored.changes(before, after)).filter(({ kind }) => kind !== 'added');
      const paths = overwritten.map(({ path }) => path);
      if (paths.length > 0 && (await listener.shouldRestore(paths))) {
        const plan = await planUndo(workspace, [{ from: before, to: after, paths }]);
        await applyUndo(workspace, await prepareUndo(workspace, plan));
      }
      const rewritten = overwritten.flatMap(({ path, isIgnored }) => (isIgnored ? [] : path));
      if (rewritten.length > 0) return { isUsable: false, result: `it changed ${listSome(rewritten)}` };
      if (outcome === 'not-run') return { isUsable: false, result: `it could not run: ${clip(oneLine(tail), 200)}` };
      if (outcome === 'timeout') return { isUsable: false, result: 'it did not end in time' };
      return { isUsable: true, result: outcome === 'passed' ? 'it passed' : `it failed, with exit code ${exitCode}` };
    }

    const trials: Trial[] = [];
    for (const command of commands) {
      listener.onStart(command);
      trials.push({ command, ...(await tryOne(command)) });
    }
    return trials;
  });
}
