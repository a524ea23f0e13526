import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import type { Argv } from '../../engine/manifest.ts';
import { listSome, oneLine } from '../../engine/text.ts';
import { type Trial, tryChecks } from '../../runtime/checks/try-checks.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { actorAt } from '../../runtime/runs/who-is-asking.ts';
import { formatYaml } from '../../store/formats/yaml-file.ts';
import { Store } from '../../store/store.ts';
import { trust } from '../../store/trust.ts';
import { describeUnreadable } from '../../workspace/survey/checks.ts';
import { surveyProject } from '../../workspace/survey.ts';
import { findSetupCommands } from '../../workspace/worktree/setup-commands.ts';
import { choose, confirm, hasTerminal } from '../confirm.ts';
import { printAside } from '../print.ts';
import type { Outcome } from '../verb.ts';

export async function init(): Promise<Outcome> {
  const store = new Store(process.cwd());
  const { root, home } = store.project;
  const existing = ['config.yaml', 'config.yml'].map((name) => join(home, name)).find((path) => existsSync(path));
  const found = surveyProject(root);
  const trials = existing ? [] : await offerTrials(store, found.checks);
  const unusable = trials.flatMap(({ command, isUsable, result }) => (isUsable ? [] : { command, why: result }));
  const fields = {
    sources: found.sources,
    checks: found.checks.filter((argv) => !unusable.some(({ command }) => command === argv)).map(formatCommand),
    left_out: [...found.leftOut, ...unusable].map(({ command, why }) => ({ command: formatCommand(command), why })),
    unreadable: found.unreadable,
    worktree_setup: findSetupCommands(root).map(formatCommand),
  };
  const path = existing ?? join(home, 'config.yaml');
  const leftOut = fields.left_out.map(({ command, why }) => `# ${oneLine(`Left out \`${command}\`: ${why}.`)}\n`);
  const text = [
    `# The specs and plans that the drafter reads and cites.\n${formatYaml({ sources: fields.sources })}`,
    `# The commands that the drafter proposes as proof. You approve them in each run.\n${formatYaml({ checks: fields.checks })}${leftOut.join('')}`,
    ...(fields.worktree_setup.length > 0
      ? [
          `# The commands that make a new worktree ready to work in. They run after "steplamp trust".\n${formatYaml({ worktree_setup: fields.worktree_setup })}`,
        ]
      : []),
  ].join('\n');
  const faults = found.unreadable.map((file) => `\n${describeUnreadable(file)}`).join('');
  if (existing)
    return {
      fields: { ...fields, path, written: false },
      text: `${path} exists, and was left as it is. This is what was found:\n\n${text}${faults}`,
    };
  const tried = trials.map(({ command, result }) => `\nTried \`${formatCommand(command)}\`: ${result}.`).join('');
  const hint = fields.checks.length > 0 ? '' : '\nNo checks were found. Add yours under checks.';
  mkdirSync(home, { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
  return { fields: { ...fields, path, written: true }, text: `Wrote ${path}:\n\n${text}${tried}${faults}${hint}` };
}

/** The commands are the project's own code, which may be a stranger's, so they run only if a person says so. */
async function offerTrials(store: Store, checks: Argv[]): Promise<Trial[]> {
  if (checks.length === 0 || !hasTerminal() || actorAt(store) !== 'person') return [];
  const list = checks.map((argv) => `  ${oneLine(formatCommand(argv))}`).join('\n');
  const key = await choose(
    store,
    `${list}\nThese look like the project's checks. Run each once, to see that it works?`,
  );
  if (key !== 'y') return [];
  return tryChecks(new ProjectSetup(store), checks, {
    onStart: (argv) => printAside(`Running ${oneLine(formatCommand(argv))}`),
    shouldRestore: async (paths) =>
      (await choose(store, `Changed or deleted while it ran: ${oneLine(listSome(paths))}. Put them back?`)) === 'y',
  });
}

export async function trustProject(): Promise<Outcome> {
  const store = new Store(process.cwd());
  const items = new ProjectSetup(store).untrustedItems;
  if (items.length === 0)
    return { fields: { trusted: [] }, text: 'Nothing in this project is waiting for your trust.' };
  await confirm(
    store,
    `${items.map((item) => `  ${oneLine(item)}`).join('\n')}\nThese project settings run commands with your permissions, or relax a safety check. Trust them?`,
  );
  trust(store, items);
  return { fields: { trusted: items }, text: 'Trusted. They apply the next time steplamp starts.' };
}
