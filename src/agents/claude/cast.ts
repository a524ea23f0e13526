import type { Pipeline, Role } from '../../engine/pipeline.ts';
import { agentDefinitions } from './agents.ts';
import type { Json } from './json-settings.ts';

/** What Claude Code must be told at launch of the roles and pipelines. */
export interface Cast {
  agents: Json;
  pipelines: { name: string; description: string }[];
}

/** The build writes the built-in cast here, under the package's root, so that a launch parses no YAML. */
export const BUILT_IN_CAST = 'dist/cast.json';

export function castOf(roles: Map<string, Role>, pipelines: Map<string, Pipeline>): Cast {
  const all = [...pipelines.values()];
  return {
    agents: agentDefinitions(
      roles.values(),
      all.flatMap(({ steps, taskSteps }) => [...steps, ...taskSteps]),
    ),
    pipelines: all.map(({ name, description }) => ({ name, description })),
  };
}
