import type { Pipeline } from '../../engine/pipeline.ts';

/** What Claude Code must be told at launch: each pipeline is a slash command. */
export interface Cast {
  pipelines: { name: string; description: string }[];
}

/** The build writes the built-in list here, under the package's root, so that a launch parses no YAML. */
export const BUILT_IN_CAST = 'dist/cast.json';

export function castOf(pipelines: Map<string, Pipeline>): Cast {
  return { pipelines: [...pipelines.values()].map(({ name, description }) => ({ name, description })) };
}
