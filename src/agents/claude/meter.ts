import { setTimeout } from 'node:timers/promises';
import { type Cost, NO_COST } from '../../engine/spending.ts';
import type { AgentEvent, Usage } from '../agent.ts';
import type { Connection } from './endpoint.ts';

// Claude Code reports each request's tokens and price in one place only: its OpenTelemetry log. Hooks carry neither,
// a role keeps no transcript, and the status line is missing under -p. So the log is pointed at steplamp's own server.

type Charged = Extract<AgentEvent, { type: 'charged' }>;

interface LogExport {
  resourceLogs?: { scopeLogs?: { logRecords?: LogRecord[] }[] }[];
}

interface LogRecord {
  body?: { stringValue?: string };
  attributes?: { key: string; value: Record<string, unknown> }[];
}

/** What one Claude has used since it started, as its status line and its results under -p give it. */
export type Totals = NonNullable<Usage['totals']>;

const REQUEST_RECORD = 'claude_code.api_request';
/** A record arrives some 10 ms after its reply, and the status line runs some 300 ms after. */
const RECORD_WAIT_MS = 2000;
/** Claude may fetch a subscription's limits before it answers a question about its totals. */
const ANSWER_WAIT_MS = 15_000;
const SUBSCRIPTIONS = /^(?:pro|max|team|enterprise)/;

/** True if Claude's log already goes to a collector of the person's or their company's, which must keep getting it. */
function hasOwnCollector(variables: NodeJS.ProcessEnv): boolean {
  return isTelemetryOn(variables) && !['', 'none'].includes(variables.OTEL_LOGS_EXPORTER ?? '');
}

/** Sends Claude's log, and nothing else that was not being sent, to `connection`. */
export function meterEnvironment(
  variables: NodeJS.ProcessEnv,
  { url, token }: Pick<Connection, 'url' | 'token'>,
): Record<string, string> {
  if (hasOwnCollector(variables)) return {};
  return {
    // Such variables may be there for another program.
    ...(!isTelemetryOn(variables) && { OTEL_METRICS_EXPORTER: 'none', OTEL_TRACES_EXPORTER: 'none' }),
    CLAUDE_CODE_ENABLE_TELEMETRY: '1',
    OTEL_LOGS_EXPORTER: 'otlp',
    OTEL_LOGS_EXPORT_INTERVAL: '1',
    OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_LOGS_COMPRESSION: 'none',
    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${url}/logs`,
    OTEL_EXPORTER_OTLP_LOGS_HEADERS: `authorization=Bearer ${token}`,
  };
}

/** Turns what one Claude reports into charges. */
export class Meter {
  private hasLog = false;
  private totals: Cost | undefined;
  private isReplyCharged = false;
  private isInBatch = false;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly emit: (event: Charged) => void) {}

  /** Takes an export in OTLP's JSON encoding. */
  readLog(body: Buffer): void {
    this.hasLog = true;
    if (!body.includes(REQUEST_RECORD)) return;
    const { resourceLogs = [] }: LogExport = JSON.parse(body.toString());
    const records = resourceLogs.flatMap(({ scopeLogs = [] }) =>
      scopeLogs.flatMap(({ logRecords = [] }) => logRecords),
    );
    for (const { attributes = [] } of records.filter((record) => record.body?.stringValue === REQUEST_RECORD)) {
      const fields = new Map(attributes.map(({ key, value }) => [key, `${Object.values(value)[0]}`]));
      const sum = (...keys: string[]): number =>
        keys.reduce((total, key) => total + Math.max(0, Number(fields.get(key)) || 0), 0);
      const cost = {
        usd: sum('cost_usd'),
        requests: 1,
        inputTokens: sum('input_tokens', 'cache_read_tokens', 'cache_creation_tokens'),
        outputTokens: sum('output_tokens'),
      };
      this.emit({ type: 'charged', cost, isEstimate: SUBSCRIPTIONS.test(fields.get('anthropic.plan') ?? '') });
      // The others are titles, summaries and subagents.
      if (/^(?:repl_main_thread|sdk)/.test(fields.get('query_source') ?? '')) this.noteReplyCharged();
    }
  }

  /** Where the log goes elsewhere, the growth of Claude's running totals is charged instead. */
  readTotals({ plan = '', ...given }: Totals): void {
    const now = { ...(this.totals ?? NO_COST), ...given };
    // A conversation that is resumed starts with the totals that it had.
    const before = this.totals ?? (now.requests === 0 ? now : NO_COST);
    this.totals = now;
    // `/clear` starts the totals again.
    const growth = (key: Exclude<keyof Cost, 'unpricedRequests'>): number =>
      now[key] - (now.usd < before.usd ? 0 : Math.min(before[key], now[key]));
    const cost = {
      usd: growth('usd'),
      requests: growth('requests'),
      inputTokens: growth('inputTokens'),
      outputTokens: growth('outputTokens'),
    };
    if (this.hasLog || (cost.usd === 0 && cost.requests === 0)) return;
    this.emit({ type: 'charged', cost, isEstimate: SUBSCRIPTIONS.test(plan) });
    if (cost.usd > 0) this.noteReplyCharged();
  }

  /**
   * Holds an event until the reply that led to it is charged: a hand-in, so that the charge goes to that step, and the
   * end of a batch or turn, so that a budget is judged before the next request.
   */
  async holdUntilCharged(event: AgentEvent): Promise<void> {
    const { type } = event;
    const endsBatch = type === 'batch-ended' || type === 'turn-ending';
    if (this.hasLog) {
      if (type === 'tool' || endsBatch) await this.untilReplyCharged();
      if (endsBatch) this.isReplyCharged = false;
    } else if (type === 'prompt' || (type === 'call' && !event.call.helper && !this.isInBatch)) {
      // The status line runs a moment after a reply, so totals that came before its first call are an earlier reply's.
      this.isReplyCharged = false;
    }
    if (type === 'call' || type === 'prompt' || endsBatch) this.isInBatch = type === 'call';
  }

  /** Where the log goes elsewhere, waits for totals that hold the latest reply: by `ask`, or else from the status line. */
  async untilTotalled(ask?: () => Promise<void>): Promise<void> {
    if (this.hasLog) return;
    await (ask
      ? Promise.race([ask(), setTimeout(ANSWER_WAIT_MS, undefined, { ref: false })])
      : this.untilReplyCharged());
    this.isReplyCharged = false;
  }

  private async untilReplyCharged(): Promise<void> {
    if (this.isReplyCharged) return;
    const charged = new Promise<void>((resolve) => this.waiting.push(resolve));
    await Promise.race([charged, setTimeout(RECORD_WAIT_MS, undefined, { ref: false })]);
  }

  private noteReplyCharged(): void {
    this.isReplyCharged = true;
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}

function isTelemetryOn({ CLAUDE_CODE_ENABLE_TELEMETRY: value = '' }: NodeJS.ProcessEnv): boolean {
  return /^(?:1|true|yes|on)$/i.test(value);
}
