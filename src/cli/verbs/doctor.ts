import { delimiter } from 'node:path';
import { claudeConfigDir } from '../../agents/claude/json-settings.ts';
import { findMods } from '../../agents/claude/mods.ts';
import { findObstacles } from '../../agents/claude/obstacles.ts';
import { settingsLayers } from '../../agents/claude/settings-layers.ts';
import { checkClaude } from '../../agents/claude/version.ts';
import { checkDenial } from '../../doctor/denial.ts';
import { checkFence } from '../../doctor/fence.ts';
import { examine, type Finding, ok, type Result, warning } from '../../doctor/finding.ts';
import { checkFrozen, checkGit, checkPty, checkTerminal } from '../../doctor/machine.ts';
import { checkKeybindings, checkMods, checkSettings } from '../../doctor/settings.ts';
import { oneLine, plural } from '../../engine/text.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { describeHoldings, holdingsOf } from '../../runtime/runs/prune.ts';
import { requirePerson } from '../../runtime/runs/who-is-asking.ts';
import { ownWorktrees } from '../../runtime/worktrees/remove.ts';
import { findProject } from '../../store/project.ts';
import { Store } from '../../store/store.ts';
import { userStateDir } from '../../store/user-state.ts';
import { bindingsFile } from '../../terminal/input/claude-keys.ts';
import { chooseKeys } from '../../terminal/input/key-choice.ts';
import { probeFence } from '../../workspace/fence/probe.ts';
import { describeUnreadable, findChecks } from '../../workspace/survey/checks.ts';
import { print } from '../print.ts';
import type { Invocation } from '../verb.ts';
import { validate } from './review.ts';

const GLYPHS: Record<Finding['status'], string> = { ok: '✓', warning: '!', failed: '×', skipped: '–' };

export async function doctor({ options: { json, thaw = false } }: Invocation): Promise<undefined> {
  if (thaw) requirePerson(new Store(process.cwd()));
  const checks = await examineAll(thaw);
  const failures = new Set(checks.flatMap(({ check, status }) => (status === 'failed' ? check : [])));
  const error =
    failures.size > 0 ? `${plural(failures.size, 'check')} failed: ${[...failures].join(', ')}.` : undefined;
  print({ fields: { checks }, text: checks.map(describe).join('\n'), error }, json || !process.stdout.isTTY);
  // Exit explicitly: the scripted API is still listening, and a hung Claude would keep this process alive.
  return process.exit();
}

async function examineAll(thaw: boolean): Promise<Finding[]> {
  const { env, stdout } = process;
  const { root } = findProject(process.cwd());
  const pluginDirs = env.CLAUDE_CODE_PLUGIN_DIRS?.split(delimiter).filter(Boolean) ?? [];
  const mods = findMods({ root, configDir: claudeConfigDir(env), pluginDirs });
  const layers = settingsLayers(root, env);
  const programs = [
    ...(await examine('claude', async () => ok(`Claude Code ${await checkClaude(env)}`))),
    ...(await examine('git', checkGit)),
  ];
  const project = await examine('project', checkProject);
  // A broken config has been reported by the `project` check. The other checks then use the default settings.
  const setup = project.some(isFailure) ? undefined : new ProjectSetup(new Store(process.cwd()));
  const window = { columns: stdout.columns, rows: stdout.rows, sidebarWidth: setup?.config.sidebar_width };
  const unproven: Result = { status: 'skipped', detail: 'This test needs both Claude Code and git to work.' };
  return [
    ...programs,
    ...(await examine('pty', checkPty)),
    ...(await examine('terminal', () =>
      checkTerminal(env, chooseKeys(setup?.config.keys), stdout.isTTY ? window : undefined),
    )),
    ...(await examine('settings', () => checkSettings(layers, findObstacles(layers, env), mods))),
    ...(await examine('settings', () => checkKeybindings(bindingsFile(env)))),
    ...(await examine('mods', () => checkMods(mods, setup?.config.allow_mods ?? []))),
    ...(await examine('fence', () => checkFence(setup?.fenceSupport ?? probeFence('auto', env)))),
    ...(await examine('processes', () => checkFrozen(userStateDir(), thaw))),
    ...project,
    ...(await examine('snapshots', checkSnapshots)),
    ...(await examine('denial', () => (programs.some(isFailure) ? unproven : checkDenial(env, layers)))),
  ];
}

async function checkProject(): Promise<Result[]> {
  const { text } = await validate({ args: [], passedOn: [], options: {} });
  const store = new Store(process.cwd());
  const { halt } = store.state();
  return [
    ok(text),
    ...findChecks(store.project.root, process.env).unreadable.map((file) =>
      warning(describeUnreadable(file), 'Repair the file, or list your checks in .steplamp/config.yaml.'),
    ),
    ...new ProjectSetup(store).untrustedItems.map((item) =>
      warning(`Off until you trust it: ${item}`, 'Run "steplamp trust".'),
    ),
    ...(halt ? [warning(`The project is halted: ${halt.reason}`, 'Run "steplamp release".')] : []),
  ];
}

async function checkSnapshots(): Promise<Result> {
  const store = new Store(process.cwd());
  const holdings = await holdingsOf(store);
  const idle = ownWorktrees(store).filter(({ isInUse }) => !isInUse).length;
  const worktrees = idle > 0 ? ` No run needs ${plural(idle, 'worktree')} any more.` : '';
  const advice = holdings.finished.length + idle > 0 ? ' "steplamp prune" frees what it can.' : '';
  return ok(describeHoldings(holdings) + worktrees + advice);
}

function isFailure({ status }: Finding): boolean {
  return status === 'failed';
}

function describe({ check, status, detail, fix }: Finding): string {
  const lines = [...detail.split('\n'), ...(fix ? [`Fix: ${fix}`] : [])].map(oneLine);
  return `${GLYPHS[status]} ${check.padEnd(11)}${lines.join(`\n${' '.repeat(13)}`)}`;
}
