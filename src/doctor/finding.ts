import { describeError } from '../engine/errors.ts';

export interface Finding {
  /** What was looked at, such as `git`. */
  check: string;
  /** steplamp works in spite of a warning. */
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  /** Absent where the detail already names the way out. */
  fix?: string;
}

export type Result = Omit<Finding, 'check'>;

export const ok = (detail: string): Result => ({ status: 'ok', detail });
export const warning = (detail: string, fix: string): Result => ({ status: 'warning', detail, fix });
export const failed = (detail: string, fix?: string): Result => ({ status: 'failed', detail, fix });

/** A check that throws has failed, and the other checks go on. */
export async function examine(
  check: string,
  look: () => Result | Result[] | Promise<Result | Result[]>,
): Promise<Finding[]> {
  try {
    return [await look()].flat().map((result) => ({ check, ...result }));
  } catch (error) {
    return [{ check, ...failed(describeError(error)) }];
  }
}
