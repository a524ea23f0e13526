import { readSettings } from '../../agents/claude/json-settings.ts';
import { toolName } from '../../agents/claude/tool-names.ts';
import type { View } from '../../view/model.ts';

const WARN_AT = [60, 70, 80];

interface StatusLineInput {
  context_window?: { used_percentage?: number | null };
  cost?: { total_cost_usd?: number };
}

/** Context use and cost, as Claude Code gives them to its status line. */
export class Usage {
  current: View['usage'];
  private warnedAt = 0;

  constructor(private readonly path: string) {}

  read(): void {
    const { context_window, cost }: StatusLineInput = readSettings(this.path);
    // The file is empty for a moment each time that it is written.
    if (cost)
      this.current = {
        contextPercent: context_window?.used_percentage ?? undefined,
        costUsd: cost.total_cost_usd ?? 0,
      };
  }

  /** Each level is reported once, until the context is compacted or cleared. */
  takeWarning(): string | undefined {
    const used = this.current?.contextPercent ?? 0;
    const level = WARN_AT.findLast((percent) => used >= percent) ?? 0;
    if (level <= this.warnedAt) return undefined;
    this.warnedAt = level;
    return `[steplamp] Your context is over ${level}% full. A run's goal, step and decisions come back after compaction; put anything else worth keeping in ${toolName('note')}.`;
  }

  resetWarnings(): void {
    this.warnedAt = 0;
    this.current &&= { costUsd: this.current.costUsd };
  }
}
