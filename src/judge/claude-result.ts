import type { Cost } from '../engine/spending.ts';

interface ModelUsage {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadInputTokens?: number;
  cacheCreationInputTokens?: number;
}

/** The fields about cost in a result of `claude -p`. Dollars and tokens are totals since it started. */
export interface ClaudeResult {
  total_cost_usd?: number;
  num_turns?: number;
  modelUsage?: Record<string, ModelUsage>;
}

export function costInResult({
  total_cost_usd: usd = 0,
  num_turns: requests = 1,
  modelUsage = {},
}: ClaudeResult): Cost {
  const sum = (...keys: (keyof ModelUsage)[]): number =>
    Object.values(modelUsage).reduce(
      (total, usage) => total + keys.reduce((part, key) => part + (usage[key] ?? 0), 0),
      0,
    );
  const inputTokens = sum('inputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens');
  return { usd, requests, inputTokens, outputTokens: sum('outputTokens') };
}
