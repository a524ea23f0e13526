import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { UserFlags } from '../../agents/claude/user-flags.ts';
import { Refusal } from '../../engine/errors.ts';
import type { Pipeline, Role } from '../../engine/pipeline.ts';
import { compileProjectRules } from '../../judge/project-rules.ts';
import { actionClassificationSchema } from '../../judge/project-rules-schema.ts';
import type { JudgeContext } from '../../judge/ruling.ts';
import { type Config, loadConfig } from '../../store/formats/config.ts';
import { type TrustCheck, trustedConfig } from '../../store/formats/config-trust.ts';
import { loadPipelines } from '../../store/formats/pipeline-file.ts';
import { loadRoles } from '../../store/formats/role-file.ts';
import { readYamlFile } from '../../store/formats/yaml-file.ts';
import type { Store } from '../../store/store.ts';
import { isTrusted } from '../../store/trust.ts';
import { type FenceSupport, probeFence } from '../../workspace/fence/probe.ts';
import { packItemsNeedingTrust } from './active-pack.ts';
import { type ClaudeSetup, readClaudeSetup } from './claude-setup.ts';

/**
 * A project's own files, each read when first needed and then kept, so that nothing shifts under a running session.
 * Settings that need the person's trust are left out until they have it.
 */
export class ProjectSetup {
  private loaded: {
    config?: Config;
    pipelines?: Map<string, Pipeline>;
    roles?: Map<string, Role>;
    judge?: JudgeContext;
    claude?: ClaudeSetup;
    fence?: FenceSupport;
  } = {};

  constructor(readonly store: Store) {}

  get config(): Config {
    this.loaded.config ??= trustedConfig(loadConfig(this.store.project), this.isTrusted);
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

  get claude(): ClaudeSetup {
    this.loaded.claude ??= readClaudeSetup(this.store, undefined, this.isTrusted);
    return this.loaded.claude;
  }

  /** Call as Claude is launched, since its flags choose and add to its settings. */
  useClaudeFlags(flags: UserFlags): void {
    this.loaded.claude = readClaudeSetup(this.store, flags, this.isTrusted);
    this.loaded.judge = undefined;
  }

  get fenceSupport(): FenceSupport {
    this.loaded.fence ??= probeFence(this.config.fence, this.store.env);
    return this.loaded.fence;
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
      protectedDirs: [
        ...new Set([project.home, dirname(project.runsLink ?? project.runsDir), project.dataDir, stateDir]),
      ],
      addedDirs: this.claude.addedDirs,
      notesDirs: this.claude.notesDirs,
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

  /** The project's settings that are off until `steplamp trust`, as the person is shown them. */
  get untrustedItems(): string[] {
    const { store } = this;
    const items = new Set(packItemsNeedingTrust(store));
    const collect: TrustCheck = (item) => Boolean(items.add(item));
    trustedConfig(loadConfig(store.project), collect);
    readClaudeSetup(store, undefined, collect);
    return [...items].filter((item) => !this.isTrusted(item));
  }

  readonly isTrusted: TrustCheck = (item) => isTrusted(this.store, item);
}
