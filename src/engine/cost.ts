import type { Run } from './run.ts';
import type { Cost, Spending } from './spending.ts';
import { plural } from './text.ts';

export function isOverBudget(run: Run | undefined): boolean {
  return run?.budgetUsd !== undefined && run.cost.usd >= run.budgetUsd;
}

/** Such as `$5`, `$0.42` or `$0.003`. */
export function formatDollars(usd: number): string {
  return `$${Number.isInteger(usd) ? usd : usd.toFixed(usd < 0.01 ? 3 : 2)}`;
}

/** Such as `$0.42 of $5`. A `~` marks an estimate, and a `+` that some requests have no price. */
export function describeSpent(
  { usd, isEstimate, unpricedRequests }: Pick<Cost, 'usd' | 'unpricedRequests'> & { isEstimate?: boolean },
  budgetUsd?: number,
): string {
  const spent = `${isEstimate ? '~' : ''}${formatDollars(usd)}${unpricedRequests ? '+' : ''}`;
  if (budgetUsd !== undefined) return `${spent} of ${formatDollars(budgetUsd)}`;
  return usd === 0 && unpricedRequests ? 'price unknown' : spent;
}

/** Such as `$0.42 for 12 requests, with 240k tokens in and 3.1k out`. */
export function describeUse(cost: Cost, dollars = describeSpent(cost)): string {
  const { requests, inputTokens, outputTokens } = cost;
  const tokens = (count: number): string => {
    const rounded = Number(count.toPrecision(3));
    return rounded < 1e3 ? `${rounded}` : rounded < 1e6 ? `${rounded / 1e3}k` : `${rounded / 1e6}M`;
  };
  const used = inputTokens > 0 ? `, with ${tokens(inputTokens)} tokens in and ${tokens(outputTokens)} out` : '';
  return `${dollars} for ${plural(requests, 'request')}${used}`;
}

export function describeCost({ cost, budgetUsd }: Run): string {
  return [
    `${describeUse(cost, describeSpent(cost, budgetUsd))}.`,
    ...(cost.judge.requests > 0 ? [`The model judge took ${formatDollars(cost.judge.usd)} of that.`] : []),
    ...(cost.unpricedRequests
      ? [`The dollars leave out ${plural(cost.unpricedRequests, 'request')} by Codex, which reports no price.`]
      : []),
    ...(cost.isEstimate ? ['On a subscription, dollars are an estimate at API prices.'] : []),
  ].join(' ');
}

/** Reads an amount such as `5`, `$2.50` or `0.5`. */
export function parseDollars(text: string): number | undefined {
  const usd = Number(/^\$?\s*(\d{1,7}(?:\.\d*)?|\.\d+)$/.exec(text.trim())?.[1]);
  return usd > 0 ? usd : undefined;
}

/** Says that a run is waiting for a usage limit to reset, if it is. */
export function describeLimit({ limitResetsAt, ended, parked }: Run, now: number): string | undefined {
  // Claude gives the reset time only to the minute, so the message stays for 90 seconds after it.
  if (limitResetsAt === undefined || ended || parked || limitResetsAt + 90_000 < now) return undefined;
  const day = limitResetsAt - now > 20 * 3_600_000 ? ({ weekday: 'long' } as const) : {};
  const time = new Date(limitResetsAt).toLocaleString('en-GB', { ...day, hour: '2-digit', minute: '2-digit' });
  return `A usage limit was reached. It resets at ${time}, and the run then goes on by itself.`;
}

/** A run's cost as `show`, `list` and `--headless` give it. */
export function costFields({
  cost: { steps: _, ...cost },
  budgetUsd,
}: Run): Omit<Spending, 'steps'> & { budgetUsd?: number } {
  return { ...cost, budgetUsd };
}
