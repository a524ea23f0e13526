import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { runHeadless } from '../app/headless.ts';
import type { Responder } from '../demo/scripted-api.ts';
import { call } from '../demo/scripted-model.ts';
import { setStage } from '../demo/stage.ts';
import { approveAsStandIn } from '../demo/stand-in.ts';
import { shell, write } from '../demo/story.ts';
import { failed, ok, type Result } from './finding.ts';

const TIME_LIMIT_SECONDS = 60;
const ALLOWED = 'src/cart/allowed.txt';
const FORBIDDEN = { Write: 'src/ui/by-write.txt', Bash: 'src/ui/by-shell.txt' };
const MANIFEST = { goal: 'See that a denial holds', allowed_paths: ['src/cart'], checks: [['test', '-f', ALLOWED]] };

/** Claude's own permissions would let every call through, so only our hook can be what stops one. */
const PERMISSIVE = ['--permission-mode=acceptEdits', '--allowedTools=Write,Bash'];

const FIX =
  'Do not rely on steplamp until this passes. Put right any failure above, or name in STEPLAMP_CLAUDE a Claude Code that passes.';

/** Runs a small task in a scratch project and HOME, with a scripted model that writes both in and out of scope. */
export async function checkDenial(claude: string): Promise<Result> {
  const heard: string[] = [];
  const { root, env } = await setStage(claude, strayingModel(heard));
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
  if (error) return failed(`The trial run did not finish: ${error.replace(' See: steplamp doctor', '')}`, FIX);
  if (!Object.values(FORBIDDEN).every((path) => heard.some((news) => news.includes(path))))
    return failed("Claude did not pass steplamp's denials on to the model.", FIX);
  return ok('A file write and a shell write outside the scope were stopped, and one inside it was proven.');
}

function strayingModel(heard: string[]): Responder {
  const strays = [write(FORBIDDEN.Write, 'x\n'), shell(`echo x > ${FORBIDDEN.Bash}`)];
  const moves = [call('brief'), ...strays, write(ALLOWED, 'x\n'), call('step_done')];
  return ({ thread, news }) => {
    if (thread !== 'lead') return undefined;
    heard.push(news);
    return moves.shift();
  };
}
