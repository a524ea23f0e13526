import { linesOf, timeOf } from '../scan.ts';

export interface StageEvent {
  kind: 'started' | 'done' | 'approved' | 'skipped' | 'failed' | 'blocked';
  /** Its line number, which orders events, since many lines have no timestamp. */
  line: number;
  at?: number;
  /** The rest of the line. */
  note: string;
}

export interface RunLog {
  /** The last event of each stage. */
  stages: Map<string, StageEvent>;
  pipeline?: string;
  /** Set once the run is complete, and cleared if it is taken up again. */
  outcome?: string;
}

const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?/;
const STAGE_LINE = /^[\s\]*|:-]*STAGE_(START|DONE|COMPLETE|SKIP|FAIL|BLOCK)[A-Z]*[\s:*|]+(?:stage=)?(\w[\w.-]*)(.*)/;
const TABLE_LINE = /^[\s\]]*\| *(\w[\w.-]*) *\| *(START|DONE|COMPLETE|SKIP|FAIL|BLOCK|APPROVE)[A-Z]* *(?:\|(.*))?$/;
const APPROVAL_LINE = /^[\s\]*|:-]*([A-Z][A-Z0-9_]*?)(?:_GATE)?_APPROVED\b(.*)/;
const RUN_LINE = /^[\s\]*|:-]*RUN_(START|RESUME|COMPLETE)[A-Z]*\b(.*)/;

const KINDS: Record<string, StageEvent['kind']> = {
  START: 'started',
  DONE: 'done',
  COMPLETE: 'done',
  SKIP: 'skipped',
  FAIL: 'failed',
  BLOCK: 'blocked',
  APPROVE: 'approved',
};

/** Reads all four dialects of run.log, mixed in any way. Any other line is passed over. */
export function readRunLog(text: string): RunLog {
  const log: RunLog = { stages: new Map() };
  for (const [line, whole] of linesOf(text).entries()) {
    const time = TIME.exec(whole.slice(0, 40));
    const isStamped = time !== null && time.index <= 3;
    const rest = isStamped ? whole.slice(time.index + time[0].length) : whole;
    const [, word, note = ''] = RUN_LINE.exec(rest) ?? [];
    if (word) {
      log.pipeline ??= /\b(?:pipeline|type)=([\w-]+)/.exec(note)?.[1];
      const disposition = /\b(?:PROMOTED|BLOCKED|NEEDS_REPLAN)\b/.exec(note)?.[0] ?? 'complete';
      log.outcome = word === 'COMPLETE' ? disposition : undefined;
      continue;
    }
    const found = stageEvent(rest);
    if (!found) continue;
    const stage = found.stage.toLowerCase();
    const before = log.stages.get(stage)?.kind;
    // A resumed run logs a stage as done again, which must not cancel its approval.
    const kind = before === 'approved' && found.kind === 'done' ? before : found.kind;
    log.stages.set(stage, { kind, line, at: isStamped ? timeOf(time[0]) : undefined, note: found.note.trim() });
    if (kind === 'started') log.outcome = undefined;
  }
  return log;
}

function stageEvent(text: string): { stage: string; kind: StageEvent['kind']; note: string } | undefined {
  const [, word = '', stage, note = ''] = STAGE_LINE.exec(text) ?? [];
  if (stage) return { stage, kind: refine(KINDS[word] ?? 'done', note), note };
  const [, column, result = '', remark = ''] = TABLE_LINE.exec(text) ?? [];
  // In this dialect, a stage with a gate is logged only once the gate is passed.
  if (column)
    return { stage: column, kind: KINDS[result] === 'done' ? 'approved' : (KINDS[result] ?? 'done'), note: remark };
  const [, approved, how = ''] = APPROVAL_LINE.exec(text) ?? [];
  return approved ? { stage: approved.replaceAll('_', '-'), kind: 'approved', note: how } : undefined;
}

function refine(kind: StageEvent['kind'], note: string): StageEvent['kind'] {
  if (kind === 'skipped' && /artifact exists/i.test(note)) return 'done';
  if (kind !== 'done') return kind;
  if (/\bverdict=FAIL/i.test(note)) return 'failed';
  return /\bverdict=(?:\w+-)?APPROVE|\(approved|auto-promoted/i.test(note) ? 'approved' : kind;
}
