import { execa } from 'execa';
import { Refusal } from '../../engine/errors.ts';
import { claudeProgram } from './launch.ts';

/** The first release that has every hook event that steplamp listens to. */
const OLDEST = '2.1.335';

/** Gives Claude Code's version, or refuses one that steplamp cannot supervise. */
export async function checkClaude(env: NodeJS.ProcessEnv): Promise<string> {
  const program = claudeProgram(env);
  const { stdout, code } = await execa(program, ['--version'], {
    env,
    extendEnv: false,
    reject: false,
    timeout: 30_000,
    stdin: 'ignore',
  });
  if (code) {
    throw new Refusal(
      `Claude Code was not found ("${program}": ${code}). Install it with "npm install -g @anthropic-ai/claude-code", or name it in STEPLAMP_CLAUDE.`,
    );
  }
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (!version)
    throw new Refusal(`"${program} --version" gave no version, so it may not be Claude Code. Check STEPLAMP_CLAUDE.`);
  if (version.localeCompare(OLDEST, 'en', { numeric: true }) < 0) {
    throw new Refusal(
      `Claude Code ${version} is too old: steplamp needs ${OLDEST} or later, which has all the hooks that it relies on. Run "claude update".`,
    );
  }
  return version;
}
