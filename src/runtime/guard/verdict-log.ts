import type { Verdict } from '../../engine/evidence.ts';
import { VERDICTS_KEPT } from '../../engine/reduce.ts';
import { clip } from '../../engine/text.ts';
import { redact } from '../../judge/redact.ts';
import type { VerdictView, View } from '../../view/model.ts';
import type { Checkout } from '../checkout.ts';
import type { RunHandle } from '../runs/run-handle.ts';

const BATCH_MS = 200;
const LONGEST_ACTION = 2000;

/** A refusal is journalled before Claude hears it. Allowed calls go in batches, so that they never wait for the disk. */
export class VerdictLog {
  /** The verdicts on calls that were made with no run. They are kept only in memory. */
  readonly loose: Pick<View, 'verdicts' | 'verdictCounts'> = {
    verdicts: [],
    verdictCounts: { allow: 0, block: 0, revise: 0, escalate: 0 },
  };
  private batch: { handle?: RunHandle; verdict: VerdictView }[] = [];
  private timer?: NodeJS.Timeout;

  constructor(private readonly checkout: Pick<Checkout, 'store' | 'changes' | 'problems'>) {}

  record(handle: RunHandle | undefined, verdict: Verdict): void {
    this.batch.push({ handle, verdict: { ...verdict, at: Date.now() } });
    if (verdict.verdict === 'allow' && verdict.by === 'rules') this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
    else this.flush();
  }

  flush(): void {
    const { batch, loose } = this;
    this.batch = [];
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const handle of new Set(batch.map((entry) => entry.handle))) {
      const verdicts = batch.flatMap((entry) =>
        entry.handle === handle ? stored(entry.verdict, this.checkout.store.project.root) : [],
      );
      if (handle) {
        this.checkout.problems.attempt('verdicts', () =>
          handle.issue('steplamp', { type: 'record-verdicts', verdicts }),
        );
        continue;
      }
      loose.verdicts = [...loose.verdicts, ...verdicts].slice(-VERDICTS_KEPT);
      loose.verdictCounts = { ...loose.verdictCounts };
      for (const { verdict } of verdicts) loose.verdictCounts[verdict]++;
      this.checkout.changes.notify();
    }
  }
}

function stored(verdict: VerdictView, root: string): VerdictView {
  const action =
    verdict.tool !== 'Bash' && verdict.action.startsWith(`${root}/`)
      ? verdict.action.slice(root.length + 1)
      : verdict.action;
  return {
    ...verdict,
    action: clip(redact(action), LONGEST_ACTION),
    reason: clip(redact(verdict.reason), LONGEST_ACTION),
  };
}
