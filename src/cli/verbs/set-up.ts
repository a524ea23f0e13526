import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import { oneLine } from '../../engine/text.ts';
import { ProjectSetup } from '../../runtime/runs/project-setup.ts';
import { formatYaml } from '../../store/formats/yaml-file.ts';
import { Store } from '../../store/store.ts';
import { trust } from '../../store/trust.ts';
import { surveyProject } from '../../workspace/survey.ts';
import { findSetupCommands } from '../../workspace/worktree/setup-commands.ts';
import { confirm } from '../confirm.ts';
import type { Outcome } from '../verb.ts';

export function init(): Outcome {
  const { root, home } = new Store(process.cwd()).project;
  const found = surveyProject(root);
  const fields = {
    sources: found.sources,
    checks: found.checks.map(formatCommand),
    left_out: found.leftOut.map(({ command, why }) => ({ command: formatCommand(command), why })),
    worktree_setup: findSetupCommands(root).map(formatCommand),
  };
  const existing = ['config.yaml', 'config.yml'].map((name) => join(home, name)).find((path) => existsSync(path));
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
  if (existing)
    return {
      fields: { ...fields, path, written: false },
      text: `${path} exists, and was left as it is. This is what was found:\n\n${text}`,
    };
  const hint = found.checks.length > 0 ? '' : '\nNo checks were found. Add yours under checks.';
  mkdirSync(home, { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
  return { fields: { ...fields, path, written: true }, text: `Wrote ${path}:\n\n${text}${hint}` };
}

export async function trustProject(): Promise<Outcome> {
  const store = new Store(process.cwd());
  const items = new ProjectSetup(store).untrustedItems;
  if (items.length === 0)
    return { fields: { trusted: [] }, text: 'Nothing in this project is waiting for your trust.' };
  await confirm(
    store,
    `${items.map((item) => `  ${oneLine(item)}`).join('\n')}\nThese settings of the project run commands as you, or loosen a check. Trust them?`,
  );
  trust(store, items);
  return { fields: { trusted: items }, text: 'Trusted. They apply from the next start.' };
}
