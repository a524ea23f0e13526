import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { formatCommand } from '../../engine/argv.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Pipeline, Role } from '../../engine/pipeline.ts';
import { compileProjectRules } from '../../judge/project-rules.ts';
import { actionClassificationSchema } from '../../judge/project-rules-schema.ts';
import type { JudgeContext } from '../../judge/ruling.ts';
import { type Config, loadConfig } from '../../store/formats/config.ts';
import { loadPipelines } from '../../store/formats/pipeline-file.ts';
import { loadRoles } from '../../store/formats/role-file.ts';
import { readYamlFile } from '../../store/formats/yaml-file.ts';
import type { Store } from '../../store/store.ts';
import { isTrusted } from '../../store/trust.ts';

/** A project's own files, each read when first needed and then kept, so that nothing shifts under a running session. */
export class ProjectSetup {
  private loaded: {
    config?: Config;
    pipelines?: Map<string, Pipeline>;
    roles?: Map<string, Role>;
    judge?: JudgeContext;
  } = {};

  constructor(readonly store: Store) {}

  get config(): Config {
    this.loaded.config ??= loadConfig(this.store.project);
    return this.loaded.config;
  }

  get pipelines(): Map<string, Pipeline> {
    this.loaded.pipelines ??= loadPipelines(this.store.project);
    return this.loaded.pipelines;
  }

  get roles(): Map<string, Role> {
    this.loaded.roles ??= loadRoles(this.store.project);
    return this.loaded.roles;
  }

  /** What the judge knows with no run. */
  get judgeContext(): JudgeContext {
    const { project, stateDir, env } = this.store;
    if (this.loaded.judge) return this.loaded.judge;
    const classes = join(project.root, '.pipelines/action-classification.yaml');
    const classification = existsSync(classes) ? readYamlFile(classes, actionClassificationSchema) : undefined;
    this.loaded.judge = {
      root: project.root,
      home: env.HOME || homedir(),
      protectedDirs: [project.home, stateDir],
      madeFiles: new Set(),
      rules: compileProjectRules({ rules: this.config.judge.rules, classification }),
    };
    return this.loaded.judge;
  }

  findPipeline(name: string | undefined): Pipeline | undefined {
    const wanted = name?.trim().toLowerCase() ?? '';
    return this.pipelines.get(wanted) ?? (wanted === 'module-release' ? this.pipelines.get('release') : undefined);
  }

  pipeline(name: string): Pipeline {
    const pipeline = this.findPipeline(name);
    if (!pipeline)
      throw new Refusal(`There is no pipeline "${name}". Use one of: ${[...this.pipelines.keys()].join(', ')}.`);
    return pipeline;
  }

  get notifyCommand(): string[] | undefined {
    const { notify } = this.config;
    return notify && isTrusted(this.store, notifyItem(notify)) ? notify : undefined;
  }

  get allowedMods(): string[] {
    return this.config.allow_mods.filter((id) => isTrusted(this.store, modItem(id)));
  }

  /** The settings that run code with no gate before them, as a person is shown them. */
  get itemsNeedingTrust(): string[] {
    const { notify, allow_mods } = this.config;
    return [...(notify ? [notifyItem(notify)] : []), ...allow_mods.map(modItem)];
  }
}

function notifyItem(argv: string[]): string {
  return `notify: ${formatCommand(argv)}`;
}

function modItem(id: string): string {
  return `allow the mod ${id}, which can override hooks`;
}
