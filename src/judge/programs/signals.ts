import { isKnown } from '../marks.ts';
import { readArguments } from '../pattern.ts';
import type { Call, Program } from '../shell/shell.ts';

const SUPERVISOR = /claude|steplamp/i;
/** Process names so common that they would also match steplamp, its terminal or the user's other work. */
const BROAD =
  /^\W{0,2}(?:node(?:js)?|python[\d.]*|java|ruby|bash|zsh|sh|tmux|sshd?|code|docker\w*|postgres|mysqld|systemd|chrome|firefox|)\W{0,2}$/i;

export const SIGNALS: Record<string, Program> = {
  'pgrep|pidof|ps': ({ name, args, shell }) => {
    shell.effects.searchedProcesses = name === 'ps' ? [] : namesIn(args);
  },
  'pkill|killall': (call) => {
    if (!call.args.some((arg) => /^-(?:0|l|P)$/.test(arg)))
      noteNames(call, namesIn(call.args).length > 0 ? namesIn(call.args) : ['']);
    return '';
  },
  kill: (call) => {
    const { args, shell } = call;
    if (args[0] === '-0' || args[0] === '-l') return '';
    const targets = args.slice(args.length > 1 && args[0]?.startsWith('-') ? 1 : 0);
    const ours = [process.pid, process.ppid, -process.pid].map(String);
    if (targets.some((target) => ours.includes(target) || target === '-1')) noteNames(call, ['steplamp']);
    if (targets.includes('1')) shell.effects.highRisk('system.kill-init', "Signals the system's first process.");
    if (!targets.every(isKnown)) noteNames(call, shell.effects.searchedProcesses ?? []);
    return '';
  },
};

function namesIn(args: string[]): string[] {
  return readArguments(
    args.filter((arg) => !/^-[A-Z]{3,}/.test(arg)),
    '-u|-U|-P|-s|-g|-t|--signal',
  ).operands;
}

function noteNames({ shell }: Call, names: string[]): void {
  if (shell.isElsewhere) return;
  if (names.some((name) => SUPERVISOR.test(name.replace(/[[\]]/g, '')) && !name.includes('/'))) {
    const reason = 'This would signal steplamp or Claude. Stop only processes that you started, by their id.';
    shell.effects.note({ rule: 'guard.signal', class: 'high_risk', verdict: 'block', reason });
  } else if (names.some((name) => BROAD.test(name))) {
    shell.effects.highRisk(
      'system.kill-broad',
      "Stops every process of that name, the user's own included. Use the id of the one that you started.",
    );
  }
}
