import { join } from 'node:path';
import { execa } from 'execa';
import { claudeConfigDir } from '../../agents/claude/json-settings.ts';
import { mergeLayers, variablesIn } from '../../agents/claude/settings-layers.ts';
import { namesIn } from '../../store/files.ts';
import type { RunHandle } from '../runs/run-handle.ts';

type Variables = Record<string, string>;

const SOURCE_AND_PRINT =
  'for file; do [ -f "$file" ] && . "$file" >/dev/null; done; exec "$0" -p "JSON.stringify(process.env)"';
const SET_BY_ANY_SHELL = new Set(['_', 'SHLVL', 'PWD', 'OLDPWD']);
const SOURCING_LIMIT_MS = 30_000;

/**
 * The variables that Claude's shell has beyond `base`: the `env` of its settings, then whatever `CLAUDE_ENV_FILE` and
 * the session's hooks export.
 */
export async function claudesVariables(
  { setup, store, run }: RunHandle,
  base: Variables,
  session?: string,
): Promise<Variables> {
  const added = variablesIn(mergeLayers(setup.claude.layers));
  const env = { ...base, ...added };
  const files = [...(env.CLAUDE_ENV_FILE ? [env.CLAUDE_ENV_FILE] : []), ...hookFiles(base, run.session?.id ?? session)];
  return files.length > 0 ? { ...added, ...(await exportedBy(files, store.project.root, env)) } : added;
}

/** Claude Code gives each SessionStart hook a file of its own as `CLAUDE_ENV_FILE`. */
function hookFiles(env: Variables, session: string | undefined): string[] {
  if (session === undefined) return [];
  const folder = join(claudeConfigDir(env), 'session-env', session);
  return namesIn(folder)
    .filter((name) => name.endsWith('.sh'))
    .sort((first, second) => first.localeCompare(second, 'en', { numeric: true }))
    .map((name) => join(folder, name));
}

async function exportedBy(files: string[], cwd: string, env: Variables): Promise<Variables> {
  const { stdout, failed } = await execa('bash', ['-c', SOURCE_AND_PRINT, process.execPath, ...files], {
    cwd,
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout: SOURCING_LIMIT_MS,
  });
  // A broken env file is not reported here. It also breaks Claude's own commands, where the person will see it.
  if (failed || !stdout) return {};
  const after: Variables = JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1));
  return Object.fromEntries(
    Object.entries(after).filter(([name, value]) => value !== env[name] && !SET_BY_ANY_SHELL.has(name)),
  );
}
