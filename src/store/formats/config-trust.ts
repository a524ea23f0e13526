import { formatCommand } from '../../engine/argv.ts';
import type { Config } from './config.ts';

/** Says whether the person has trusted a setting. `item` describes all of it, and is what they are shown. */
export type TrustCheck = (item: string) => boolean;

/** The config without the settings that run code or loosen a check, unless the person has trusted them. */
export function trustedConfig(config: Config, isTrusted: TrustCheck): Config {
  const { notify, allow_mods, fence, memory, judge, worktree_setup } = config;
  return {
    ...config,
    notify: notify && isTrusted(`notify: ${formatCommand(notify)}`) ? notify : undefined,
    allow_mods: allow_mods.filter((id) => isTrusted(`allow the mod ${id}, which can override hooks`)),
    fence: fence === 'off' && !isTrusted('fence: off, so commands can write outside the project') ? 'auto' : fence,
    memory: memory.mem0 && isTrusted(mem0Item(memory.mem0)) ? memory : {},
    worktree_setup: worktree_setup.length > 0 && isTrusted(setupItem(worktree_setup)) ? worktree_setup : [],
    judge: { ...judge, rules: judge.rules.flatMap((rule) => trustedRule(rule, isTrusted)) },
  };
}

function setupItem(commands: Config['worktree_setup']): string {
  return `run in each new worktree: ${commands.map(formatCommand).join(', then ')}`;
}

function mem0Item({ url, scope }: NonNullable<Config['memory']['mem0']>): string {
  return `send this project's memory and MEM0_API_KEY to ${url}${scope ? `, as ${scope}` : ''}`;
}

type Rule = Config['judge']['rules'][number];

/** A rule needs trust unless it is `high_risk`, since any other class may be milder than the built-in one. */
function trustedRule(rule: Rule, isTrusted: TrustCheck): (Rule & { onlyTightens?: boolean })[] {
  const subject = rule.command === undefined ? `the tool ${rule.tool}` : `the command ${rule.command}`;
  if (rule.class === 'high_risk' || isTrusted(`judge ${subject} as ${rule.class}`)) return [rule];
  return rule.class === 'external_facing' ? [{ ...rule, onlyTightens: true }] : [];
}
