import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { PACKAGE_ROOT } from '../store/package-root.ts';
import { createSampleProject } from './sample-project.ts';
import { scratchEnvironment } from './scratch-claude.ts';
import { type Responder, startScriptedApi } from './scripted-api.ts';

export interface Stage {
  root: string;
  env: Record<string, string>;
}

const LOOK_AND_FEEL = ['COLORTERM', 'NO_COLOR', 'EDITOR', 'VISUAL'];

/** A sample project, a scratch HOME and a scripted API, all gone when this process ends. */
export async function setStage(claude: string, respond: Responder): Promise<Stage> {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'steplamp-demo-')));
  process.once('exit', () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  const [root, home] = [join(dir, 'shop'), join(dir, 'home')];
  await createSampleProject(root);
  // No tokens, so that the footer shows no cost that was never spent.
  const api = await startScriptedApi(respond, () => 0);
  const kept = LOOK_AND_FEEL.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  const env = {
    ...Object.fromEntries(kept),
    ...scratchEnvironment({ home, project: root, apiUrl: api.url }),
    STEPLAMP_CLAUDE: claude.includes('/') ? resolve(claude) : claude,
  };
  const label = { type: 'command', command: 'echo "steplamp demo: real Claude Code, scripted model"' };
  writeFileSync(
    join(home, '.claude/settings.json'),
    JSON.stringify({ statusLine: label, permissions: { defaultMode: 'default' } }),
  );
  return { root, env };
}

/** In a checkout, the pinned `claude` that the tests use, so that the demo needs nothing installed. */
export function demoClaude(): string {
  const pinned = join(PACKAGE_ROOT, 'node_modules/.bin/claude');
  return process.env.STEPLAMP_CLAUDE || (existsSync(pinned) ? pinned : 'claude');
}
