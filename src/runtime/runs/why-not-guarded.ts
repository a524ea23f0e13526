import { describeObstacles } from '../../agents/claude/obstacles.ts';
import type { ProjectSetup } from './project-setup.ts';

const SYMPTOMS = {
  hooks: "Claude has not called steplamp's hooks, so it is not guarded and runs are on hold.",
  hooksInTurn: "Claude never called steplamp's hooks in a whole turn, so it was not guarded.",
  tools: "Claude has not loaded steplamp's tools, so it cannot hand a step in.",
};

/** Says what was not seen to work, with the setting at fault and its fix where one is found. */
export function whyNotGuarded({ claude }: ProjectSetup, missing: keyof typeof SYMPTOMS): string {
  const causes = describeObstacles(claude.obstacles);
  return causes ? `${causes} ${SYMPTOMS[missing]}` : `${SYMPTOMS[missing]} See: steplamp doctor`;
}
