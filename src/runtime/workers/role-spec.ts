import type { AgentSpec } from '../../agents/agent.ts';
import type { Risk } from '../../engine/manifest.ts';
import { EFFORTS, type Effort } from '../../engine/pipeline.ts';
import type { Step } from '../../engine/run.ts';
import { writes } from '../../engine/steps.ts';
import { clip, oneLine } from '../../engine/text.ts';
import { ROLE_OPENING, workerId } from '../../engine/workers.ts';
import type { RunHandle } from '../runs/run-handle.ts';

/** What to start for a role's step. A worker that is no role of steplamp's is one of the user's own agents. */
export function specFor(
  { run, setup, store }: RunHandle,
  step: Step,
  forks: boolean,
): Required<Omit<AgentSpec, 'resume'>> {
  const role = setup.roles.get(step.worker);
  const title = clip(oneLine(step.title), 60);
  return {
    id: workerId(run, step),
    label: title,
    run: run.id,
    cwd: store.project.root,
    role: {
      name: step.worker,
      prompt: role?.prompt,
      tools: [...(step.tools ?? role?.tools ?? []), ...(run.pack?.initialize ? ['Skill'] : [])],
      model: step.model ?? role?.model,
      effort: effortFor(step.effort ?? role?.effort, run.manifest?.value?.risk),
      report: step.report ?? 'notes',
      writes: writes(step),
      isFork: forks && writes(step) && role !== undefined,
      // In a prompt, `@` would attach a file.
      opening: ROLE_OPENING + title.replaceAll('@', ' '),
    },
  };
}

function effortFor(effort: Effort | undefined, risk: Risk | undefined): Effort | undefined {
  const isAboveRaised = effort && EFFORTS.indexOf(effort) > EFFORTS.indexOf('xhigh');
  return risk === 'high' && !isAboveRaised ? 'xhigh' : effort;
}
