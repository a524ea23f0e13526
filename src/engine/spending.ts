/** What requests to a model used. Input counts cached tokens too. */
export interface Cost {
  usd: number;
  requests: number;
  inputTokens: number;
  outputTokens: number;
  /** Those of the requests whose price is not known, and so is not in `usd`. */
  unpricedRequests?: number;
}

export interface Charge {
  cost: Cost;
  /** Absent for the lead's requests between steps. */
  step?: string;
  isJudge?: boolean;
  /** The login is a subscription, so the dollars are what the API would have charged. */
  isEstimate?: boolean;
}

/** A run's cost. The steps' and the judge's are parts of the total. */
export interface Spending extends Cost {
  steps: Record<string, Cost>;
  judge: Cost;
  isEstimate: boolean;
}

export const NO_COST: Cost = { usd: 0, requests: 0, inputTokens: 0, outputTokens: 0 };
export const NO_SPENDING: Spending = { ...NO_COST, steps: {}, judge: NO_COST, isEstimate: false };

export function withCharge(spending: Spending, { cost, step, isJudge, isEstimate = false }: Charge): Spending {
  const { steps, judge } = spending;
  return {
    ...add(spending, cost),
    steps: step === undefined ? steps : { ...steps, [step]: add(costOfStep(spending, step) ?? NO_COST, cost) },
    judge: isJudge ? add(judge, cost) : judge,
    isEstimate: spending.isEstimate || isEstimate,
  };
}

export function costOfStep({ steps }: Spending, id: string): Cost | undefined {
  return Object.hasOwn(steps, id) ? steps[id] : undefined;
}

function add(first: Cost, second: Cost): Cost {
  const unpricedRequests = (first.unpricedRequests ?? 0) + (second.unpricedRequests ?? 0);
  return {
    // Whole millionths, so that sums do not drift.
    usd: Math.round((first.usd + second.usd) * 1e6) / 1e6,
    requests: first.requests + second.requests,
    inputTokens: first.inputTokens + second.inputTokens,
    outputTokens: first.outputTokens + second.outputTokens,
    ...(unpricedRequests > 0 && { unpricedRequests }),
  };
}
