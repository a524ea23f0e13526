import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { filesIn, type NamedFile, YAML_EXTENSION } from './text-file.ts';

/**
 * The pack files, in the order in which sherpa tries them. Separate from packs.ts, so that listing them loads no YAML
 * parser.
 */
export function packFiles(env: NodeJS.ProcessEnv, root: string): (NamedFile & { fromProject: boolean })[] {
  const own = ['.claude', '.codex'].map((folder) => join(root, folder, 'sherpa.yaml')).filter(existsSync);
  const folder = env.WORKFLOW_PACKS_DIR || join(env.HOME || homedir(), '.claude/sherpa/projects');
  return [
    ...own.map((path) => ({ name: basename(root), path, fromProject: true })),
    ...filesIn(folder, YAML_EXTENSION).map((file) => ({ ...file, fromProject: false })),
  ];
}
