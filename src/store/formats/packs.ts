import { resolve } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../engine/errors.ts';
import type { Argv } from '../../engine/manifest.ts';
import { hints } from './conform.ts';
import { prose, word } from './fields.ts';
import { packFiles } from './pack-files.ts';
import { expandHome } from './scope-path.ts';
import { readYamlFile } from './yaml-file.ts';

/** One of sherpa's project packs. Its commands expect the project's root in `$CWD`. */
export interface Pack {
  name: string;
  file: string;
  /** It came with the repository, so its commands need a person's trust. */
  fromProject: boolean;
  /** Exits 0 if the pack applies. A repository's own pack may have none, and then applies. */
  detect?: Argv;
  sessionInstructions?: string;
  /** The skill that loads project knowledge. */
  initialize?: string;
  reviewers: string[];
  codeStyleRules?: Argv;
  architectureRules?: Argv;
  codeStyleAudit?: Argv;
  /** Absolute. */
  projectStatePath?: string;
}

/**
 * Every pack, in the order in which to try them; the first that applies wins. Runs nothing.
 * A pack that cannot be read is passed to `onProblem` and skipped, or without that, thrown.
 */
export function findPacks(env: NodeJS.ProcessEnv, root: string, onProblem?: (problem: Refusal) => void): Pack[] {
  return packFiles(env, root).flatMap(({ name, path, fromProject }) => {
    try {
      const pack = readYamlFile(path, packSchema);
      if (!pack.detect && !fromProject) {
        throw new Refusal(`${path}:1: detect is missing. Give a shell command that exits 0 where the pack applies.`);
      }
      const state = pack.projectStatePath && { projectStatePath: resolve(root, expandHome(pack.projectStatePath)) };
      return { name, file: path, fromProject, ...pack, ...state };
    } catch (error) {
      if (!onProblem || !(error instanceof Refusal)) throw error;
      onProblem(error);
      return [];
    }
  });
}

const shellCommand = z
  .string()
  .trim()
  .transform((text): Argv => ['sh', '-c', text]);

const packSchema = z
  .object({
    name: z.string().trim().optional(),
    detect: shellCommand.optional(),
    sessionInstructions: prose.optional(),
    initialize: word.optional(),
    reviewers: z
      .array(word)
      .default([])
      .transform((names) => names.flatMap((name) => name.split(/\s+/))),
    codeStyleRules: shellCommand.optional(),
    architectureRules: shellCommand.optional(),
    codeStyleAudit: shellCommand.optional(),
    projectStatePath: z.string().trim().optional(),
  })
  .register(hints, { wrapper: 'pack' });
