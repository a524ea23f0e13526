import { resolve } from 'node:path';
import { Refusal } from '../../engine/errors.ts';
import { type Json, mergeJson, parseJsonObject, readJsonObject } from './json-settings.ts';

export interface UserFlags {
  /** Passed on as they are. */
  args: string[];
  /** A second `--settings` or `--agents` would replace ours, so these are merged in. */
  settings: Json;
  agents: Json;
  pluginDirs: string[];
  addedDirs: string[];
  /** Which of `user`, `project` and `local` Claude Code reads, where a flag limits that. */
  settingSources?: string[];
  choosesConversation: boolean;
}

const HOOKS_OFF = 'switches off the hooks that steplamp holds Claude with';
const ELSEWHERE = 'moves the session to where steplamp cannot supervise it';

const REFUSED: ReadonlyMap<string, string> = new Map([
  ['--bare', HOOKS_OFF],
  ['--safe-mode', HOOKS_OFF],
  ...['--bg', '--background', '--cloud', '--desktop', '--environment', '--tmux'].map(
    (flag) => [flag, ELSEWHERE] as const,
  ),
]);

const OWN_WORKTREE =
  "Claude's --worktree would move it out of the tree that steplamp checks. Use steplamp's own: steplamp run TASK --worktree";

const UNSEEN_PLUGIN =
  '--plugin-url loads a plugin that steplamp cannot check for mods, which can overrule a denial. Download the .zip, and pass it with --plugin-dir.';

const CONVERSATION_FLAGS = ['-c', '--continue', '-r', '--resume', '--session-id', '--from-pr', '--teleport'];

export function readUserFlags(given: string[], cwd: string): UserFlags {
  const flags: UserFlags = {
    args: [],
    settings: {},
    agents: {},
    pluginDirs: [],
    addedDirs: [],
    choosesConversation: false,
  };
  const rest = [...given];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [name = '', attached] = arg.split(/=(.*)/s);
    const fault = REFUSED.get(name);
    if (fault) throw new Refusal(`${name} ${fault}. Leave it out, or run claude by itself.`);
    if (name === '-w' || name === '--worktree') throw new Refusal(OWN_WORKTREE);
    if (name === '--plugin-url') throw new Refusal(UNSEEN_PLUGIN);
    if (name === '--settings' || name === '--agents') {
      const key = name === '--settings' ? 'settings' : 'agents';
      flags[key] = mergeJson(flags[key], readFlagValue(name, attached ?? rest.shift(), cwd));
      continue;
    }
    if (name === '--plugin-dir') flags.pluginDirs.push(resolve(cwd, attached ?? rest[0] ?? ''));
    if (name === '--setting-sources') flags.settingSources = (attached ?? rest[0] ?? '').split(/[\s,]+/);
    if (name === '--restricted') flags.settingSources = [];
    if (name === '--add-dir')
      flags.addedDirs.push(...(attached ? [attached] : valuesAtStart(rest)).map((dir) => resolve(cwd, dir)));
    flags.choosesConversation ||= CONVERSATION_FLAGS.includes(name);
    flags.args.push(arg);
  }
  return flags;
}

function valuesAtStart(args: string[]): string[] {
  const nextFlag = args.findIndex((arg) => arg.startsWith('-'));
  return nextFlag < 0 ? args : args.slice(0, nextFlag);
}

function readFlagValue(flag: string, value: string | undefined, cwd: string): Json {
  if (value === undefined) throw new Refusal(`${flag} needs JSON, or a file's name.`);
  if (value.trimStart().startsWith('{')) return parseJsonObject(value, flag);
  const content = readJsonObject(resolve(cwd, value));
  if (!content) throw new Refusal(`${flag} names ${value}, which does not exist.`);
  return content;
}
