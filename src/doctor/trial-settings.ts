import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { claudeConfigDir, type Json } from '../agents/claude/json-settings.ts';
import { type SettingsLayer, variablesIn } from '../agents/claude/settings-layers.ts';
import type { Stage } from '../demo/stage.ts';
import { makeDir } from '../store/files.ts';

/** These would take the trial's requests to a real model, or sign in to one. */
const PROVIDER_VARIABLE = /^(?:ANTHROPIC_|CLAUDE_CODE_(?:USE_|OAUTH_)|CLAUDE_CONFIG_DIR$)/;
const PAID_ROUTE =
  /^(?:ANTHROPIC_(?:\w+_)?BASE_URL|CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC\w+))$/;
const PROVIDER_SETTING = /Helper$|AuthRefresh$|CredentialExport$|^forceLogin|^model/;
/** These would run the user's own programs, which may act on anything. None of them can switch off a hook of ours. */
const RUNS_PROGRAMS = ['hooks', 'statusLine', 'fileSuggestion', 'enabledPlugins', 'extraKnownMarketplaces'];

/** Copies the user's settings and proxy into the trial's scratch folders. Managed settings apply there as they are. */
export function copySettings(layers: SettingsLayer[], userEnv: NodeJS.ProcessEnv, { root, env }: Stage): void {
  const targets: Partial<Record<SettingsLayer['source'], string>> = {
    user: join(claudeConfigDir(env), 'settings.json'),
    project: join(root, '.claude/settings.json'),
    local: join(root, '.claude/settings.local.json'),
  };
  for (const { source, settings } of layers) {
    const path = targets[source];
    if (path === undefined) continue;
    makeDir(dirname(path));
    writeFileSync(path, JSON.stringify(harmless(settings)));
  }
  for (const [name, value = ''] of Object.entries(userEnv)) if (/_proxy$/i.test(name)) env[name] = value;
}

/** A managed setting that would stop the trial from using its scripted model, worded as "FILE sets NAME". */
export function managedProvider(layers: SettingsLayer[]): string | undefined {
  return layers
    .filter(({ source }) => source === 'managed')
    .flatMap(({ path, settings }) =>
      [
        ...Object.keys(variablesIn(settings)).filter((name) => PAID_ROUTE.test(name)),
        ...Object.keys(settings).filter((key) => /^forceLogin|^allowedProviders$/.test(key)),
      ].map((name) => `${path} sets ${name}`),
    )[0];
}

function harmless(settings: Json): Json {
  const kept = Object.entries(settings).filter(([key]) => !PROVIDER_SETTING.test(key) && !RUNS_PROGRAMS.includes(key));
  const env = Object.entries(variablesIn(settings)).filter(([name]) => !PROVIDER_VARIABLE.test(name));
  return { ...Object.fromEntries(kept), env: Object.fromEntries(env) };
}
