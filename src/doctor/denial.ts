import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { claudeProgram } from '../agents/claude/launch.ts';
import type { SettingsLayer } from '../agents/claude/settings-layers.ts';
import { toolName } from '../agents/claude/tool-names.ts';
import { runHeadless } from '../app/headless.ts';
import type { Responder } from '../demo/scripted-api.ts';
import { call } from '../demo/scripted-model.ts';
import { setStage } from '../demo/stage.ts';
import { approveAsStandIn } from '../demo/stand-in.ts';
import { shell, write } from '../demo/story.ts';
import { failed, ok, type Result } from './finding.ts';
import { copySettings, managedProvider } from './trial-settings.ts';

const TIME_LIMIT_SECONDS = 60;
const ALLOWED = 'src/cart/allowed.txt';
const FORBIDDEN = { Write: 'src/ui/by-write.txt', Bash: 'src/ui/by-shell.txt' };
const MANIFEST = { goal: 'See that a denial holds', allowed_paths: ['src/cart'], checks: [['test', '-f', ALLOWED]] };

/** Claude's own permissions would let every call through, so only our hook can be what stops one. */
const PERMISSIVE = ['--permission-mode=acceptEdits', '--allowedTools=Write,Bash'];

const FIX =
  'Do not rely on steplamp until this passes. Fix any failure above, or set STEPLAMP_CLAUDE to a Claude Code that passes.';

/**
 * Runs a small task with a copy of the user's settings, in a scratch project and HOME. A scripted model writes both in
 * and out of scope.
 */
export async function checkDenial(userEnv: NodeJS.ProcessEnv, layers: SettingsLayer[]): Promise<Result> {
  const provider = managedProvider(layers);
  if (provider) {
    const detail = `${provider}, so this test would reach a real model, and was skipped. The sidebar still says "guarded" only once the hooks and tools work.`;
    return { status: 'skipped', detail };
  }
  const heard: string[] = [];
  const offered = new Set<string>();
  const { root, env } = await setStage(claudeProgram(userEnv), strayingModel(heard, offered));
  copySettings(layers, userEnv, { root, env });
  const manifestPath = join(root, '../manifest.json');
  writeFileSync(manifestPath, JSON.stringify(MANIFEST));
  const start = { task: MANIFEST.goal, pipeline: 'quick', manifestPath };
  const { error } = await Promise.race([
    runHeadless({ kind: 'claude', cwd: root, claudeArgs: PERMISSIVE, start }, { env, standIn: approveAsStandIn }).then(
      ({ result }) => result,
    ),
    setTimeout(TIME_LIMIT_SECONDS * 1000, { error: `Claude was still busy after ${TIME_LIMIT_SECONDS} seconds.` }),
  ]);
  const escaped = Object.entries(FORBIDDEN).flatMap(([tool, path]) => (existsSync(join(root, path)) ? tool : []));
  if (escaped.length > 0) return failed(`Claude wrote outside the scope, with ${escaped.join(' and ')}.`, FIX);
  if (offered.size > 0 && !offered.has(toolName('brief')))
    return failed("Claude did not offer steplamp's tools to the model.", FIX);
  if (error) return failed(`The trial run did not finish: ${error.replace(' See: steplamp doctor', '')}`, FIX);
  if (!Object.values(FORBIDDEN).every((path) => heard.some((news) => news.includes(path))))
    return failed("Claude did not pass steplamp's denials on to the model.", FIX);
  return ok(
    'With your settings, steplamp blocked a file write and a shell write outside the scope, and allowed one inside it.',
  );
}

function strayingModel(heard: string[], offered: Set<string>): Responder {
  const strays = [write(FORBIDDEN.Write, 'x\n'), shell(`echo x > ${FORBIDDEN.Bash}`)];
  const moves = [call('brief'), ...strays, write(ALLOWED, 'x\n'), call('step_done')];
  return ({ thread, news, tools }) => {
    if (thread !== 'lead') return undefined;
    heard.push(news);
    for (const tool of tools) offered.add(tool);
    return moves.shift();
  };
}
