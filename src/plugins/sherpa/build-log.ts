import { basename, dirname, join } from 'node:path';
import type { StepStatus } from '../../view/model.ts';
import { entriesIn, type Files, infoOf, type Row, readRows } from '../disk.ts';
import { type Candidate, type Reading, reportedStep } from '../reading.ts';
import { textOf, timeOf } from '../scan.ts';

// sherpa's telemetry is one log for all projects. A row belongs to the run whose files carry its build id.

export function buildNotes(logPath: string, files: Files): string[] {
  const builds = new Set([...files.keys()].flatMap(buildIdIn));
  if (builds.size === 0) return [];
  return notesOf(readRows(logPath).filter((row) => builds.has(textOf(row.build_id))));
}

/** Builds that were started outside any plan, from a log that the person pointed at. */
export function loggedBuilds(logPath: string | undefined, states: Candidate[]): Candidate[] {
  if (!logPath) return [];
  const folders = states.flatMap(({ dir }) => ['discovery', 'briefings', 'handoffs'].map((name) => join(dir, name)));
  const owned = new Set(folders.flatMap(entriesIn).flatMap(({ name }) => buildIdIn(name)));
  const builds = new Map<string, Row[]>();
  for (const row of readRows(logPath)) {
    const id = textOf(row.build_id);
    if (id && !owned.has(id)) builds.set(id, [...(builds.get(id) ?? []), row]);
  }
  return [...builds].map(([id, rows]) => ({
    source: 'sherpa',
    name: `build-${id}`,
    dir: dirname(logPath),
    activityFiles: [basename(logPath)],
    elsewhere: true,
    read: () => readBuild(rows, logPath),
  }));
}

function buildIdIn(name: string): string[] {
  return /\b[0-9a-f]{16}\b/.exec(name) ?? [];
}

function readBuild(rows: Row[], logPath: string): Reading {
  const log = infoOf(logPath);
  const latest = new Map(rows.map((row) => [placeOf(row), row]));
  const last = rows.at(-1) ?? {};
  return {
    pipeline: textOf(rows[0]?.coord) || 'build',
    steps: () =>
      [...latest].map(([id, row]) =>
        reportedStep(id, textOf(row.coord), statusOf(row), {
          detail: resultOf(row) || undefined,
          endedAt: timeOf(row.ts),
        }),
      ),
    updatedAt: timeOf(last.ts) ?? log?.changedAt ?? 0,
    outcome: last.event === 'end' && last.coord === rows[0]?.coord ? textOf(last.verdict) || 'ended' : undefined,
    details: () => ({ artifacts: new Map(log ? [[basename(logPath), log]] : []), notes: notesOf(rows) }),
  };
}

function statusOf({ event, verdict }: Row): StepStatus {
  if (event === 'start') return 'active';
  return /HOLES|FIX|BLOCK|FAILED|UNMET/.test(textOf(verdict)) ? 'failed' : 'reported';
}

function placeOf({ phase, subtask }: Row): string {
  return `${textOf(phase)} ${textOf(subtask)}`.trim();
}

function resultOf({ verdict, tier, hole_classes, cap_hit }: Row): string {
  return [verdict ?? tier, hole_classes, cap_hit === true && 'cap reached']
    .flat()
    .filter(Boolean)
    .map(textOf)
    .join(', ');
}

function notesOf(rows: Row[]): string[] {
  return rows.filter(resultOf).map((row) => `${placeOf(row)}: ${resultOf(row)}`);
}
