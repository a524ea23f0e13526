import type { Play } from './scripted-model.ts';
import { BUGFIX } from './stories/bugfix.ts';
import { FEATURE, QUICK } from './stories/discount.ts';
import { CODEGEN, ONE_STEP } from './stories/one-step.ts';
import { AUDIT, REVIEW, SCOUT } from './stories/reading.ts';
import { RELEASE } from './stories/release.ts';
import { PLAN, TEAM, WORKFLOW } from './stories/tasks.ts';
import { tour } from './stories/tour.ts';
import { report, type Story } from './story.ts';

const STORIES: ReadonlyMap<string, Story> = new Map([
  ['quick', QUICK],
  ['adversarial-build', ONE_STEP],
  ['build-and-review', ONE_STEP],
  ['codegen-build', CODEGEN],
  ['feature', FEATURE],
  ['bugfix', BUGFIX],
  ['release', RELEASE],
  ['audit', AUDIT],
  ['review', REVIEW],
  ['scout', SCOUT],
  ['team', TEAM],
  ['workflow', WORKFLOW],
  ['execute', { ...WORKFLOW, scenes: { ...WORKFLOW.scenes, manifest: FEATURE.scenes.manifest ?? [] } }],
  ['plan', PLAN],
]);

const OFF_SCRIPT = [report('The demo has no script for this step.', { status: 'BLOCKED' })];

/** The demo's task for a built-in pipeline, and what its model says at each step. `tell` speaks for the person. */
export function demoFor(pipeline: string, tell: (text: string) => void): Play & { task: string } {
  const { task, scenes } = STORIES.get(pipeline.trim().toLowerCase()) ?? tour(tell);
  return {
    task,
    atRest,
    linesFor({ title, take }) {
      const scene = scenes[title] ?? OFF_SCRIPT;
      return typeof scene === 'function' ? scene(take) : scene;
    },
  };
}

function atRest(move: string): string {
  if (move.includes('being asked'))
    return 'Over to you. Type APPROVE here, or move to the sidebar (see the footer) and press a.';
  if (move.includes('Next: the run is over')) {
    const fixed = /Fail without the change, pass with it: (.*)/.exec(move)?.[1]?.replace(/\S+ > /g, '');
    const tests = fixed ? ` These tests fail without the change, and pass with it: ${fixed}.` : '';
    return `The run is over.${tests} The sidebar shows what was proven. Type /exit to leave the demo.`;
  }
  if (move.includes('is parked')) return 'The run is parked. Type /exit to leave the demo.';
  return move.includes('Next:')
    ? 'The run goes on without me. Each worker has a tab above.'
    : 'I am a scripted model, and know only this one task. Type /exit to leave.';
}
