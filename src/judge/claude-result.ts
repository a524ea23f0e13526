import type { Cost } from '../engine/spending.ts';

export interface ModelUsage {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadInputTokens?: number;
  cacheCreationInputTokens?: number;
}

/** The fields about cost in a result of `claude -p`. Dollars and tokens are totals since it started. */
interface ClaudeResult {
  total_cost_usd?: number;
  num_turns?: number;
  modelUsage?: Record<string, ModelUsage>;
}

/** The cost in the JSON that `claude -p` printed. Output that cannot be parsed counts as no cost. */
export function costInResult(printed: string): Cost {
  const { total_cost_usd: usd = 0, num_turns: turns = 1, modelUsage = {} } = parse(printed);
  return { usd, requests: usd > 0 ? turns : 0, ...tokensIn(modelUsage) };
}

export function tokensIn(modelUsage: Record<string, ModelUsage>): Pick<Cost, 'inputTokens' | 'outputTokens'> {
  const sum = (...keys: (keyof ModelUsage)[]): number =>
    Object.values(modelUsage).reduce(
      (total, usage) => total + keys.reduce((part, key) => part + (usage[key] ?? 0), 0),
      0,
    );
  const inputTokens = sum('inputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens');
  return { inputTokens, outputTokens: sum('outputTokens') };
}

function parse(printed: string): ClaudeResult {
  try {
    return JSON.parse(printed) ?? {};
  } catch {
    return {};
  }
}
