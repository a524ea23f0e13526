import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, Refusal } from '../../engine/errors.ts';
import { readText } from '../../store/files.ts';

export type Json = Record<string, unknown>;

export function claudeConfigDir(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude');
}

/** A file that does not parse counts for nothing, as it does in Claude Code, which reports it. */
export function readSettings(path: string): Json {
  try {
    return readJsonObject(path) ?? {};
  } catch {
    return {};
  }
}

export function readJsonObject(path: string): Json | undefined {
  const text = readText(path);
  return text === undefined ? undefined : parseJsonObject(text, path);
}

export function parseJsonObject(text: string, label: string): Json {
  try {
    const value: unknown = JSON.parse(text.trim());
    if (!isObject(value)) throw new Error('it is not an object');
    return value;
  } catch (error) {
    throw new Refusal(`${label} is not valid JSON: ${messageOf(error)}`);
  }
}

/** Lists are joined and objects merged; elsewhere `stronger` wins. */
export function mergeJson(weaker: Json, stronger: Json): Json {
  const merged = { ...weaker };
  for (const [key, value] of Object.entries(stronger)) {
    const other = merged[key];
    if (Array.isArray(other) && Array.isArray(value)) merged[key] = [...other, ...value];
    else if (value !== undefined) merged[key] = isObject(other) && isObject(value) ? mergeJson(other, value) : value;
  }
  return merged;
}

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
